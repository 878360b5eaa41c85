// Keeps fusion from getting in the way of a loop's updates in place.

#ifndef GRAFT_LIB_KERNELS_UPDATES_H
#define GRAFT_LIB_KERNELS_UPDATES_H

#include "graft/Kernels/IR/KernelOps.h"

namespace mlir::graft::kernel {

/// Puts each update in a loop off until its result is needed, so that more of
/// the old array's readers are done by then.
void sinkUpdates(Operation *function);

/// Whether `consumer` would read an array that a routine has updated since
/// `producer`. The routine would then have to work on a copy.
bool crossesUpdate(GenerateOp producer, GenerateOp consumer);

} // namespace mlir::graft::kernel

#endif // GRAFT_LIB_KERNELS_UPDATES_H
