#ifndef GRAFT_CONVERSION_PASSES_H
#define GRAFT_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Conversion/Passes.h.inc"

} // namespace mlir::graft

#endif // GRAFT_CONVERSION_PASSES_H
