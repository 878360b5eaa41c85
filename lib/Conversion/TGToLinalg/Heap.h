// A binary heap in a routine's memory.

#ifndef GRAFT_LIB_CONVERSION_TGTOLINALG_HEAP_H
#define GRAFT_LIB_CONVERSION_TGTOLINALG_HEAP_H

#include "Routine.h"

namespace mlir::graft {

/// Entries rank by their keys, which are signed integers or floats other than
/// NaN, and then by the lower position.
class Heap {
public:
  struct Entry {
    Value key, position;
  };
  enum class Top : uint8_t { Best, Worst };

  Heap(Lowering &b, Memory keys, Memory positions, Top top)
      : b(b), keys(std::move(keys)), positions(std::move(positions)), top(top) {
  }

  Entry get(Value slot) const;
  void set(Value slot, Entry entry) const;

  /// Makes a heap of the first `size` slots.
  void arrange(Int size) const;
  /// Drops the top entry of a heap of `size`, and adds `entry`.
  void replaceTop(Entry entry, Int size) const {
    sink(entry, b.index(0), size);
  }

private:
  void sink(Entry entry, Value slot, Int size) const;
  Int belongsAbove(Entry lhs, Entry rhs) const;

  Lowering &b;
  Memory keys, positions;
  Top top;
};

} // namespace mlir::graft

#endif // GRAFT_LIB_CONVERSION_TGTOLINALG_HEAP_H
