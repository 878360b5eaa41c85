#include "Heap.h"

#include "graft/Kernels/Math/Real.h"

namespace mlir::graft {

Heap::Entry Heap::get(Value slot) const {
  return {keys.get(slot), positions.get(slot)};
}

void Heap::set(Value slot, Entry entry) const {
  keys.set(slot, entry.key);
  positions.set(slot, entry.position);
}

Int Heap::belongsAbove(Entry lhs, Entry rhs) const {
  if (top == Top::Worst)
    std::swap(lhs, rhs);
  Int isEarlier = b(lhs.position) < rhs.position;
  if (!isa<FloatType>(lhs.key.getType()))
    return (b(lhs.key) > rhs.key) | (b(lhs.key).equals(rhs.key) & isEarlier);
  elementary::Real left(b, lhs.key), right(b, rhs.key);
  return (left > right) | (equal(left, right) & isEarlier);
}

void Heap::sink(Entry entry, Value slot, Int size) const {
  // The state is the empty slot, and its first child or else `size` to stop.
  Values end = b.loopWhile(
      {slot, b(slot) * 2 + 1},
      [&](ValueRange state) { return b(state[1]) < size; },
      [&](ValueRange state) {
        Int left = b(state[1]), right = (left + 1).min(size - 1);
        Int child =
            b(b.select(belongsAbove(get(right), get(left)), right, left));
        Entry rising = get(child);
        return b.branch(
            belongsAbove(rising, entry),
            [&] {
              set(state[0], rising);
              return Values{child, child * 2 + 1};
            },
            [&] { return Values{state[0], size}; });
      });
  set(end.front(), entry);
}

void Heap::arrange(Int size) const {
  Int parents = size / 2;
  b.loop(b.index(0), parents, b.index(1), [&](Int done) {
    Value slot = parents - 1 - done;
    sink(get(slot), slot, size);
  });
}

} // namespace mlir::graft
