// What the passes that change element types share.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_RETYPING_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_RETYPING_H

#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::graft::tg {

/// The result of a loop or branch that `value` is, or is the region argument
/// for. Otherwise the value itself.
Value getVariable(Value value);

/// The result of a loop or branch that `operand` passes its value to, or null.
Value getReceiver(OpOperand &operand);

/// The operands that pass a value to `variable`.
SmallVector<OpOperand *> getSenders(OpResult variable);

/// Whether `op` only rearranges the elements of its operands.
bool onlyMoves(Operation *op);

/// Whether `operand` holds elements to compute with, not sizes or positions.
bool isData(OpOperand &operand);

inline bool holdsInt64(Value value) {
  return getElementTypeOrSelf(value).isSignlessInteger(64);
}

/// Gives the result of each op the element type that `ofResult` says, and casts
/// each operand to what `ofOperand` says. Both see the old types, and give null
/// to leave one as it is. What enters a loop or leaves a branch follows its
/// result.
void retype(func::FuncOp function, function_ref<Type(Value)> ofResult,
            function_ref<Type(OpOperand &)> ofOperand);

/// What a pass converted, and what it left and why.
class Findings {
public:
  void converted() { ++convertedCount; }
  void left(Operation *op, StringRef reason);
  /// As a remark. `change` is what the converted ops now do.
  void report(func::FuncOp function, const Twine &change) const;

private:
  int64_t convertedCount = 0;
  llvm::MapVector<StringRef, SetVector<StringRef>> nodesByReason;
};

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_RETYPING_H
