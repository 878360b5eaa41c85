// Constraints that several families of ops share.

#ifndef GRAFT_LIB_DIALECT_TG_IR_CONSTRAINTS_H
#define GRAFT_LIB_DIALECT_TG_IR_CONSTRAINTS_H

#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

/// Checks that `0 <= axis < rank`.
LogicalResult verifyAxis(Operation *op, int64_t axis, int64_t rank);

/// Checks that `tensor` may have the partly known `shape`.
LogicalResult verifyShape(Operation *op, StringRef name, Value tensor,
                          ArrayRef<int64_t> shape);

/// Checks that the elements of `tensor` can be combined by `kind`.
LogicalResult verifyReduction(Operation *op, Reduction kind, Value tensor);

inline bool isExtremum(Reduction kind) {
  return kind == Reduction::min || kind == Reduction::max;
}

/// Checks that a mixed list has `count` entries, and a value for each gap.
LogicalResult verifyMixedList(Operation *op, StringRef name, size_t count,
                              ArrayRef<int64_t> fixed, ValueRange values);

/// The same for a list whose entries may not be negative.
LogicalResult verifySizeList(Operation *op, StringRef name, size_t count,
                             ArrayRef<int64_t> fixed, ValueRange values);

/// Checks that `list` has `count` positive entries.
LogicalResult verifyPositiveList(Operation *op, StringRef name, size_t count,
                                 ArrayRef<int64_t> list);

/// How many places a window has along an axis, by TensorFlow's rule. Negative
/// if the window is much too large, and dynamic if a size is.
int64_t countWindows(int64_t size, int64_t window, int64_t stride,
                     int64_t dilation = 1);

/// Checks that `countWindows` is not negative.
LogicalResult verifyWindowFits(Operation *op, int64_t size, int64_t window,
                               int64_t stride, int64_t dilation = 1);

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_IR_CONSTRAINTS_H
