#ifndef GRAFT_DIALECT_TG_TRANSFORMS_PASSES_H
#define GRAFT_DIALECT_TG_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft::tg {

/// On a function: the name of a node whose typed ops would not give its
/// derivative, and that was legalized with no gradient in view.
inline constexpr llvm::StringLiteral kLostDerivativeAttr = "tg.lost_derivative";

/// What a gradient's name has in front of that of its input.
inline constexpr llvm::StringLiteral kGradientPrefix = "gradients/";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_TRANSFORMS_PASSES_H
