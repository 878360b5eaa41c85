// Whole numbers that a device's own instructions would get wrong.

#ifndef GRAFT_LIB_TARGET_VULKAN_ROUNDING_H
#define GRAFT_LIB_TARGET_VULKAN_ROUNDING_H

#include "mlir/IR/Operation.h"

namespace mlir::graft::vulkan {

/// GPUs divide float32 by multiplying with a reciprocal, so 41 / 41 may be just
/// under 1, and its floor 0. Corrects the quotients within `shader` that are
/// about to become whole numbers.
void correctQuotients(Operation *shader);

/// Mesa 22's lavapipe rounds a float64's halves towards zero, not to even.
/// Replaces that instruction within `shader` by arithmetic.
void expandFloat64Rounding(Operation *shader);

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_ROUNDING_H
