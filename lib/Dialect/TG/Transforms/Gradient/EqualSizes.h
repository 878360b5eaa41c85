// Which run-time sizes are equal. Those need no sum for a broadcast, and tell
// the backward pass a shape without the tensor that had it.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_EQUALSIZES_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_EQUALSIZES_H

#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

class EqualSizes {
public:
  /// Learns the sizes of all that `op` defines, given those of its operands.
  void visit(Operation *op);

  bool areEqual(Value lhs, int64_t lhsAxis, Value rhs, int64_t rhsAxis) const {
    return getSize(lhs, lhsAxis) == getSize(rhs, rhsAxis);
  }

  /// Makes each `tg.dim` in `root` measure the earliest tensor of that size,
  /// just where that is defined.
  void measureEarliest(Operation *root);

  /// Reshapes what `user` takes from `owner` to sizes from outside both, where
  /// there are such. A saved tensor would otherwise come back with new ones.
  void restate(Block *owner, Block *user);

private:
  /// An axis of a tensor. Without a tensor, the number is the size itself, and
  /// with `kItself` the tensor is a scalar that holds the size.
  using Size = std::pair<Value, int64_t>;
  using Sizes = SmallVector<Size, 4>;
  static constexpr int64_t kItself = -1;

  Size getSize(Value tensor, int64_t axis) const;
  Sizes getSizes(Value value) const;
  Sizes evaluate(ArrayRef<OpFoldResult> list) const;
  Sizes broadcast(ValueRange operands, Value result, int64_t skipped = 0);
  Sizes infer(Operation *op);
  void visitLoop(WhileOp loop);
  void visitBranches(Operation *op);
  Value materialize(OpBuilder &builder, Location location, Size size);

  /// A tensor that is not here has sizes of its own.
  DenseMap<Value, Sizes> known;
  /// For a size that a broadcast gave, some that broadcast to it.
  DenseMap<Size, Sizes> absorbed;
  /// The axes of loops' results that some trip may change.
  DenseSet<Size> changing;
  DenseMap<Size, Value> measured;
};

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_EQUALSIZES_H
