// Cutting a kernel with reductions into kernels that run one after another.

#ifndef GRAFT_LIB_TARGET_VULKAN_STAGES_H
#define GRAFT_LIB_TARGET_VULKAN_STAGES_H

#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Support/ScalarBuilder.h"

namespace mlir::graft::vulkan {

/// Moves the first reduction of `kernel` to a new kernel in front of it.
kernel::GenerateOp hoistFirstReduction(kernel::GenerateOp kernel);

/// Cuts the terms of the one reduction of `kernel` into about `parts` runs, two
/// or more. Returns a new kernel that reduces each, with the run as its first
/// axis, and leaves `kernel` to combine those. A product stays a product.
kernel::GenerateOp splitReduction(kernel::GenerateOp kernel, Value parts);

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_STAGES_H
