#ifndef GRAFT_LIB_TENSORFLOW_TRANSFORMS_FRAMES_H
#define GRAFT_LIB_TENSORFLOW_TRANSFORMS_FRAMES_H

#include "mlir/IR/Operation.h"

namespace mlir::graft::tf {

/// Turns each frame among the nodes of `block` into a `tg.while`. The ops in
/// its regions are in no order, and keep their control edges.
LogicalResult raiseFrames(Block &block);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TRANSFORMS_FRAMES_H
