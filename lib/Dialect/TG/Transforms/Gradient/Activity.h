#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_ACTIVITY_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_ACTIVITY_H

#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::graft::tg {

/// The values that lie on a differentiable path from one of a request's `xs` to
/// one of its `ys`. Only these get gradients.
class Activity {
public:
  explicit Activity(GradientOp request);

  bool isActive(Value value) const { return active.contains(value); }
  /// Whether a gradient of `result` goes on to any other value.
  bool passesOn(Value result) const;
  /// Makes each copy as active as its original.
  void extendTo(const IRMapping &copies);

private:
  SmallVector<Value> getSources(Value value) const;

  Block *scope;
  /// All that is written to mutable lists, any of which a read may give.
  SmallVector<Value> sharedElements;
  DenseSet<Value> active;
};

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_ACTIVITY_H
