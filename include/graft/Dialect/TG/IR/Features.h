// The inputs that stand for the features of serialized Examples.

#ifndef GRAFT_DIALECT_TG_IR_FEATURES_H
#define GRAFT_DIALECT_TG_IR_FEATURES_H

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::graft::tg {

/// Marks a feature's first argument. It is a dictionary of `key`, `layout`, and
/// perhaps `batch_size` and `fill`, as in GraftFeature of graft/runtime.h.
inline constexpr llvm::StringLiteral kFeatureAttr = "tg.feature";

/// Checks the function's `tg.feature`s, and returns them, each with its `input`
/// and a `batch_size`.
FailureOr<SmallVector<Attribute>> collectFeatures(FunctionOpInterface function);

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_IR_FEATURES_H
