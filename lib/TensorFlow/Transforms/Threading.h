// Passes variables' values from each node to the next, in place of handles.

#ifndef GRAFT_LIB_TENSORFLOW_TRANSFORMS_THREADING_H
#define GRAFT_LIB_TENSORFLOW_TRANSFORMS_THREADING_H

#include "Handles.h"

namespace mlir::graft::tf {

/// A variable at one point of a function.
struct State {
  Value value;
  /// Whether it has been given a value. Null where that is certain.
  Value isSet;
};

using States = llvm::MapVector<Variable *, State>;

struct ThreadedFunction {
  func::FuncOp function;
  /// Of the variables that it mentions. These are nodes that stand for what the
  /// call starts with, and that the caller replaces.
  States atStart;
  /// Of those that it updates.
  States atEnd;
};

/// Rewrites all the functions that `handles` has followed.
FailureOr<std::vector<ThreadedFunction>>
threadVariables(ArrayRef<func::FuncOp> functions, const Handles &handles);

Value createEnsureShape(OpBuilder &builder, Location location, Value value,
                        TensorType type);
ElementsAttr getScalar(MLIRContext *context, bool value);
/// Zeros of the type's shape, which are none along an axis of unknown size.
ElementsAttr getZeros(TensorType type);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TRANSFORMS_THREADING_H
