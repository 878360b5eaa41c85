// A stable merge sort for a GPU, with an invocation for each element.

#ifndef GRAFT_LIB_CONVERSION_TGTOLINALG_SORT_H
#define GRAFT_LIB_CONVERSION_TGTOLINALG_SORT_H

#include "Lowering.h"

namespace mlir::graft {

/// Keys, and the `i32` position in its row from which each came.
struct Sorted {
  Tensor keys, positions;
};

/// The `k` greatest of each row of the matrix `keys`, which holds signed
/// integers. The greatest comes first, and ties go to the lower position.
Sorted sortRows(Lowering &b, const Tensor &keys, Int k);

/// 1 if `other`, at `otherPosition`, goes before `key` at `position`, or else
/// 0.
Int countIfAhead(Lowering &b, Value other, Value otherPosition, Value key,
                 Value position);

/// The first index in `[first, end)` for which `isPast` holds, or `end`, by
/// halving.
Int bisect(Lowering &b, Value first, Value end,
           function_ref<Value(Int)> isPast);

} // namespace mlir::graft

#endif // GRAFT_LIB_CONVERSION_TGTOLINALG_SORT_H
