#ifndef GRAFT_LIB_KERNELS_PADDING_H
#define GRAFT_LIB_KERNELS_PADDING_H

#include "graft/Kernels/IR/KernelOps.h"

namespace mlir::graft::kernel {

/// If `kernel` adds rows of a constant around an array, and its readers walk
/// whole rows, makes them choose between that array and one constant row, and
/// erases it. Returns whether it did.
bool foldPadding(GenerateOp kernel);

} // namespace mlir::graft::kernel

#endif // GRAFT_LIB_KERNELS_PADDING_H
