// Lists of tensors, and the memory that they take.

#ifndef GRAFT_RUNTIME_LIST_H
#define GRAFT_RUNTIME_LIST_H

#include "Arena.h"

#include <deque>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace graft::runtime {

using Sizes = std::span<const int64_t>;

/// A shape as users write it: "[2, ?]".
std::string formatShape(Sizes sizes);

/// A shape in which a size of -1 is unknown, and the rank may be.
struct PartialShape {
  bool admits(Sizes other) const;
  bool isComplete() const;
  /// Adds what `other` says, which this must admit.
  void merge(Sizes other);

  bool isRanked = false;
  std::vector<int64_t> sizes;
};

/// The form of an element, which all elements of that form share.
struct Layout {
  /// The bytes of one number, or 0 for an element that is a list.
  int64_t numberBytes;
  std::vector<int64_t> sizes;
  /// INT64_MAX where the true size overflows.
  uint64_t bytes;
};

struct Slot {
  /// Holds a reference. Null for zeros, and for an unset element.
  Buffer *buffer = nullptr;
  /// Null for an unset element.
  const Layout *layout = nullptr;
  /// Whether the element is a part of the buffer, which starts at `offset`.
  bool isView = false;
  bool wasRead = false;
  uint64_t offset = 0;
};

struct List : Buffer {
  std::span<Slot> slots;
  /// The memory of the slots, with room for more. Null until there is one.
  Buffer *storage = nullptr;
  /// What every element must fit.
  PartialShape shape;
  int64_t limit = -1;
  /// From list_abi.h.
  int64_t flags = 0;
  /// The layout of the last write, which the next is likely to have.
  const Layout *lastLayout = nullptr;
  /// A reference to the gradients for each source.
  std::vector<std::pair<int64_t, List *>> gradients;
};

/// Owns the lists of one context, and keeps their memory for the next call.
class ListPool {
public:
  ListPool(Arena &arena, GraftStatistics &statistics)
      : arena(arena), statistics(statistics) {}

  /// An empty list with one reference.
  List &create();
  /// The caller releases the elements that this drops.
  void resize(List &list, size_t length);
  const Layout &getLayout(int64_t numberBytes, Sizes sizes);

  /// Takes back a list that has no references, and passes each that it held to
  /// `release`, which may call this again.
  template <typename Release>
  void recycle(Buffer *list, Release release);

  /// Takes back every list, without releasing what it holds.
  void endCall();

private:
  using LayoutKey = std::pair<int64_t, Sizes>;
  struct LayoutOrder {
    using is_transparent = void;
    static LayoutKey getKey(const LayoutKey &key) { return key; }
    static LayoutKey getKey(const Layout &layout) {
      return {layout.numberBytes, layout.sizes};
    }
    bool operator()(const auto &lhs, const auto &rhs) const {
      auto [leftBytes, left] = getKey(lhs);
      auto [rightBytes, right] = getKey(rhs);
      return leftBytes != rightBytes
                 ? leftBytes < rightBytes
                 : std::ranges::lexicographical_compare(left, right);
    }
  };

  static void push(Buffer *&stack, Buffer *list) {
    list->nextFree = stack;
    stack = list;
  }
  static List &pop(Buffer *&stack) {
    Buffer *list = stack;
    stack = list->nextFree;
    return *static_cast<List *>(list);
  }

  Arena &arena;
  GraftStatistics &statistics;
  std::deque<List> lists;
  /// How many of them this call has used.
  size_t used = 0;
  Buffer *idle = nullptr;
  /// Lists nest without bound, so they wait here rather than on the stack.
  Buffer *dying = nullptr;
  bool isRecycling = false;
  std::set<Layout, LayoutOrder> layouts;
  /// Roughly what all these take.
  uint64_t heldBytes = 0;
};

template <typename Release>
void ListPool::recycle(Buffer *list, Release release) {
  push(dying, list);
  if (isRecycling)
    return;
  isRecycling = true;
  while (dying) {
    List &dead = pop(dying);
    for (const Slot &slot : dead.slots)
      if (slot.buffer)
        release(slot.buffer);
    for (auto [source, gradients] : dead.gradients)
      release(gradients);
    if (dead.storage)
      release(dead.storage);
    push(idle, &dead);
  }
  isRecycling = false;
}

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_LIST_H
