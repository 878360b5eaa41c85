#include "Vulkan/BufferPool.h"

namespace graft::runtime::vulkan {

BufferPool::~BufferPool() {
  entries.clear();
  memory.trim();
}

const Range *BufferPool::reuse(uint64_t bytes) {
  std::vector<Entry *> &list = idle[getSizeClass(bytes)];
  if (list.empty())
    return nullptr;
  Entry *entry = list.back();
  list.pop_back();
  entry->bytes = bytes;
  entry->live = entry->usedInCall = true;
  liveBytes += entry->getCapacity();
  peakLiveBytes = std::max(peakLiveBytes, liveBytes);
  return entry;
}

const Range *BufferPool::grow(uint64_t bytes) {
  unsigned sizeClass = getSizeClass(bytes);
  Allocation allocation = memory.allocate(
      Placement::Device, std::min(getCapacity(sizeClass), memory.getMaxBytes()),
      statistics);
  Range range = allocation.getRange();
  // `release` must not fail.
  idle[sizeClass].reserve(std::bit_ceil(++counts[sizeClass]));
  entries.push_back(
      std::make_unique<Entry>(Entry{range, std::move(allocation), sizeClass}));
  idle[sizeClass].push_back(entries.back().get());
  heldBytes += range.bytes;
  return reuse(bytes);
}

void BufferPool::release(const Range *range) {
  Entry &entry = getEntry(range);
  entry.live = false;
  liveBytes -= entry.getCapacity();
  idle[entry.sizeClass].push_back(&entry);
}

bool BufferPool::resize(const Range *range, uint64_t bytes) {
  Entry &entry = getEntry(range);
  if (bytes > entry.getCapacity())
    return false;
  entry.bytes = bytes;
  return true;
}

Allocation BufferPool::detach(const Range *range) {
  Entry &entry = getEntry(range);
  entry.detached = true;
  return std::move(entry.allocation);
}

/// Frees the chosen entries, and lists the rest that are not live as idle, so
/// that they come out in the order in which they were first needed.
template <typename Predicate>
void BufferPool::freeEntriesIf(Predicate shouldFree) {
  for (const std::unique_ptr<Entry> &entry : entries) {
    idle[entry->sizeClass].clear();
    counts[entry->sizeClass] = 0;
  }
  std::erase_if(entries, [&](const auto &entry) { return shouldFree(*entry); });
  heldBytes = 0;
  for (auto next = entries.rbegin(); next != entries.rend(); ++next) {
    Entry &entry = **next;
    heldBytes += entry.getCapacity();
    ++counts[entry.sizeClass];
    if (!entry.live)
      idle[entry.sizeClass].push_back(&entry);
  }
}

void BufferPool::dropIdle() {
  freeEntriesIf([](const Entry &entry) { return !entry.live; });
  memory.trim();
}

void BufferPool::endCall() {
  bool trim = false;
  for (const std::unique_ptr<Entry> &entry : entries) {
    entry->live = false;
    trim |= heldBytes > retainedBytes && !entry->usedInCall;
  }
  freeEntriesIf([&](const Entry &entry) {
    return entry.detached || (trim && !entry.usedInCall);
  });
  if (trim)
    memory.trim();
  for (const std::unique_ptr<Entry> &entry : entries)
    entry->usedInCall = false;
  liveBytes = 0;
  peakLiveBytes = std::min(peakLiveBytes, heldBytes);
}

} // namespace graft::runtime::vulkan
