#include "List.h"

#include <memory>
#include <utility>

namespace graft::runtime {

std::string formatShape(Sizes sizes) {
  std::string text;
  for (int64_t size : sizes)
    text.append(text.empty() ? "" : ", ")
        .append(size < 0 ? "?" : std::to_string(size));
  return "[" + text + "]";
}

bool PartialShape::admits(Sizes other) const {
  return !isRanked ||
         std::ranges::equal(sizes, other, [](int64_t lhs, int64_t rhs) {
           return lhs == rhs || lhs < 0 || rhs < 0;
         });
}

bool PartialShape::isComplete() const {
  return isRanked &&
         std::ranges::all_of(sizes, [](int64_t size) { return size >= 0; });
}

void PartialShape::merge(Sizes other) {
  if (!isRanked)
    sizes.assign(other.size(), -1);
  isRanked = true;
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    sizes[axis] = std::max(sizes[axis], other[axis]);
}

List &ListPool::create() {
  if (!idle && used == lists.size()) {
    lists.emplace_back().sizeClass = Buffer::list;
    heldBytes += sizeof(List);
    ++statistics.system_allocations;
  }
  List &list = idle ? pop(idle) : lists[used++];
  list.references = 1;
  list.slots = {};
  list.storage = nullptr;
  list.shape.isRanked = false;
  list.limit = -1;
  list.flags = 0;
  list.lastLayout = nullptr;
  list.gradients.clear();
  ++statistics.allocations;
  return list;
}

void ListPool::resize(List &list, size_t length) {
  Slot *slots = list.slots.data();
  size_t kept = std::min(length, list.slots.size());
  uint64_t room = list.storage ? list.storage->bytes : 0;
  if (length * sizeof(Slot) > room) {
    uint64_t bytes = std::max(length * sizeof(Slot), 2 * room);
    Buffer *larger = arena.allocate(getSizeClass(bytes), bytes);
    larger->resize(getCapacity(larger->sizeClass));
    slots = static_cast<Slot *>(larger->data);
    std::uninitialized_copy_n(list.slots.data(), kept, slots);
    if (Buffer *old = std::exchange(list.storage, larger)) {
      old->references = 0;
      arena.recycle(old);
    }
  }
  std::uninitialized_fill(slots + kept, slots + length, Slot());
  list.slots = {slots, length};
}

const Layout &ListPool::getLayout(int64_t numberBytes, Sizes sizes) {
  if (auto found = layouts.find(LayoutKey{numberBytes, sizes});
      found != layouts.end())
    return *found;
  int64_t bytes = numberBytes;
  for (int64_t size : sizes)
    if (__builtin_mul_overflow(bytes, size, &bytes))
      bytes = INT64_MAX;
  heldBytes += 2 * sizeof(Layout) + sizes.size_bytes();
  return *layouts
              .insert({numberBytes,
                       {sizes.begin(), sizes.end()},
                       static_cast<uint64_t>(bytes)})
              .first;
}

void ListPool::endCall() {
  used = 0;
  idle = nullptr;
  if (heldBytes <= retainedBytes)
    return;
  lists.clear();
  layouts.clear();
  heldBytes = 0;
}

} // namespace graft::runtime
