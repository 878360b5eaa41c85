// Running totals along the middle axis of `[outer, length, inner]`.

#ifndef GRAFT_LIB_CONVERSION_TGTOLINALG_SCAN_H
#define GRAFT_LIB_CONVERSION_TGTOLINALG_SCAN_H

#include "Lowering.h"

namespace mlir::graft {

/// Chooses the algorithm for the target and the sizes.
Tensor scan(Lowering &b, kernel::Combiner combiner, const Tensor &input);

/// For a GPU: the totals of what `read` gives within `sizes`, in a tree.
Tensor scanInBlocks(Lowering &b, kernel::Combiner combiner, Type type,
                    ValueRange sizes, Lowering::ElementFunction read);

} // namespace mlir::graft

#endif // GRAFT_LIB_CONVERSION_TGTOLINALG_SCAN_H
