#ifndef GRAFT_LIB_TENSORFLOW_TRANSFORMS_FRAMES_H
#define GRAFT_LIB_TENSORFLOW_TRANSFORMS_FRAMES_H

#include "mlir/IR/Operation.h"

namespace mlir::graft::tf {

/// Turns each frame among `nodes` into a `tg.while` whose regions are
/// scheduled. Gives the ops that are outside all loops, in no order.
FailureOr<SmallVector<Operation *>> raiseFrames(ArrayRef<Operation *> nodes);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TRANSFORMS_FRAMES_H
