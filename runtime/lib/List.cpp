#include "List.h"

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
  list.slots.clear();
  list.shape.isRanked = false;
  list.limit = -1;
  list.flags = 0;
  list.lastLayout = nullptr;
  list.gradients.clear();
  ++statistics.allocations;
  return list;
}

void ListPool::resize(List &list, size_t length) {
  size_t capacity = list.slots.capacity();
  if (length > capacity) {
    list.slots.reserve(std::max(length, 2 * capacity));
    heldBytes += (list.slots.capacity() - capacity) * sizeof(Slot);
    ++statistics.system_allocations;
  }
  list.slots.resize(length);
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
  // The next call gets the lists in the same order, and so with room enough.
  used = 0;
  idle = nullptr;
  if (heldBytes <= retainedBytes)
    return;
  lists.clear();
  layouts.clear();
  heldBytes = 0;
}

} // namespace graft::runtime
