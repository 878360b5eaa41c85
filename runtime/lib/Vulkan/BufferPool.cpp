#include "Vulkan/BufferPool.h"

namespace graft::runtime::vulkan {

const Range *BufferPool::reuse(uint64_t bytes) {
  std::vector<Entry *> &list = idle[getSizeClass(bytes)];
  if (list.empty())
    return nullptr;
  Entry *entry = list.back();
  list.pop_back();
  entry->bytes = bytes;
  entry->live = entry->usedInCall = true;
  liveBytes += getCapacity(entry->sizeClass);
  peakLiveBytes = std::max(peakLiveBytes, liveBytes);
  return entry;
}

const Range *BufferPool::grow(uint64_t bytes) {
  auto entry = std::make_unique<Entry>();
  entry->sizeClass = getSizeClass(bytes);
  uint64_t capacity = getCapacity(entry->sizeClass);
  Range &range = *entry;
  if (capacity <= Slabs::slabBytes / 8) {
    range = slabs.take(capacity);
  } else {
    range = entry->dedicated.emplace(device, Placement::Device, capacity)
                .getRange(0, capacity);
    dedicatedBytes += capacity;
    ++statistics.system_allocations;
  }
  idle[entry->sizeClass].push_back(entry.get());
  entries.push_back(std::move(entry));
  return reuse(bytes);
}

void BufferPool::release(const Range *range) {
  auto *entry = static_cast<Entry *>(const_cast<Range *>(range));
  entry->live = false;
  liveBytes -= getCapacity(entry->sizeClass);
  idle[entry->sizeClass].push_back(entry);
}

bool BufferPool::resize(const Range *range, uint64_t bytes) {
  auto *entry = static_cast<Entry *>(const_cast<Range *>(range));
  if (bytes > getCapacity(entry->sizeClass))
    return false;
  entry->bytes = bytes;
  return true;
}

/// Frees the chosen entries, and lists the rest that are not live as idle.
template <typename Predicate>
void BufferPool::freeEntriesIf(Predicate shouldFree) {
  for (const std::unique_ptr<Entry> &entry : entries)
    idle[entry->sizeClass].clear();
  std::erase_if(entries, [&](const auto &entry) { return shouldFree(*entry); });
  dedicatedBytes = 0;
  for (const std::unique_ptr<Entry> &entry : entries) {
    if (entry->dedicated)
      dedicatedBytes += getCapacity(entry->sizeClass);
    if (!entry->live)
      idle[entry->sizeClass].push_back(entry.get());
  }
}

void BufferPool::dropIdle() {
  freeEntriesIf(
      [](const Entry &entry) { return entry.dedicated && !entry.live; });
}

void BufferPool::endCall() {
  uint64_t unusedSlabBytes = 0;
  for (const std::unique_ptr<Entry> &entry : entries) {
    entry->live = false;
    if (!entry->dedicated && !entry->usedInCall)
      unusedSlabBytes += getCapacity(entry->sizeClass);
  }
  // Slabs go together or not at all.
  bool dropSlabs = unusedSlabBytes > retainedBytes;
  bool dropUnused = dedicatedBytes > retainedBytes;
  freeEntriesIf([&](const Entry &entry) {
    return entry.dedicated ? dropUnused && !entry.usedInCall : dropSlabs;
  });
  if (dropSlabs)
    slabs.clear();
  for (const std::unique_ptr<Entry> &entry : entries)
    entry->usedInCall = false;
  liveBytes = 0;
  peakLiveBytes = std::min(peakLiveBytes, dedicatedBytes);
}

} // namespace graft::runtime::vulkan
