#ifndef GRAFT_LIB_TENSORFLOW_TRANSFORMS_SCHEDULE_H
#define GRAFT_LIB_TENSORFLOW_TRANSFORMS_SCHEDULE_H

#include "mlir/IR/Operation.h"

namespace mlir::graft::tf {

/// Puts the ops of `block`, and of the loops in it, in the order that they run,
/// with Switch and Merge turned into `tg.if`. There must be no frames. Control
/// edges stay, and a value may still be used after the `tg.if` that defines it.
LogicalResult schedule(Block &block);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TRANSFORMS_SCHEDULE_H
