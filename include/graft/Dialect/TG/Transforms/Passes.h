#ifndef GRAFT_DIALECT_TG_TRANSFORMS_PASSES_H
#define GRAFT_DIALECT_TG_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft::tg {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_TRANSFORMS_PASSES_H
