// Sizes as values. TensorFlow computes them in short vectors of integers, where
// one unknown element would hide the others, so these are taken apart.

#ifndef GRAFT_DIALECT_TG_IR_SIZES_H
#define GRAFT_DIALECT_TG_IR_SIZES_H

#include "mlir/IR/Builders.h"

namespace mlir::graft::tg {

/// The `tg.dim` result that `value` is, or is an i32 copy of; otherwise null.
/// As in TensorFlow, a size that a graph holds as i32 must fit.
Value matchSize(Value value);

/// Whether `size` is known to be the size of `tensor` along `axis`.
bool isSizeOf(OpFoldResult size, Value tensor, int64_t axis);

/// Whether two values measure the same axis of the same tensor.
bool areSameSize(Value lhs, Value rhs);

/// Whether `value` is of signed integers that cannot be negative.
bool isKnownNonNegative(Value value);

/// The length of `vector` if it is known to be 0, 1, 2, ...; otherwise null.
OpFoldResult matchIota(Value vector);

/// The scalar at a row-major `offset` in `tensor`, whose shape is static. Where
/// the tensor was assembled from scalars, this is one of those.
Value extractElement(OpBuilder &builder, Location location, Value tensor,
                     int64_t offset);

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_IR_SIZES_H
