#ifndef GRAFT_LIB_TENSORFLOW_TRANSFORMS_SCHEDULE_H
#define GRAFT_LIB_TENSORFLOW_TRANSFORMS_SCHEDULE_H

#include "mlir/IR/Operation.h"

namespace mlir::graft::tf {

/// Moves `ops`, which hold no frames, before `terminator` in the order that
/// they run, with Switch and Merge turned into `tg.if`. Control edges stay, and
/// a value may still be used after the `tg.if` that defines it.
LogicalResult schedule(ArrayRef<Operation *> ops, Operation *terminator);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TRANSFORMS_SCHEDULE_H
