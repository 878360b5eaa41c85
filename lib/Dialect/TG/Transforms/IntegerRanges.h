// Bounds on the elements of tensors of signed integers.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_INTEGERRANGES_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_INTEGERRANGES_H

#include "Retyping.h"
#include "llvm/IR/ConstantRange.h"

namespace mlir::graft::tg {

/// For an op that gives sizes or positions, the tensor whose sizes bound them.
Value getMeasured(Operation *op);

/// Takes the `checked` values, and the sizes of every measured tensor, to fit
/// in 32 bits. Whoever relies on that must check it.
class IntegerRanges {
public:
  IntegerRanges(func::FuncOp function, ArrayRef<Value> checked);

  /// Of 64 bits. Without elements, it may be empty.
  llvm::ConstantRange get(Value value) const;
  bool fitsInt32(Value value) const;

private:
  llvm::ConstantRange infer(OpResult result) const;
  llvm::ConstantRange inferArithmetic(Operation *op) const;

  DenseMap<Value, llvm::ConstantRange> ranges;
};

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_INTEGERRANGES_H
