#ifndef GRAFT_TENSORFLOW_TONODES_PASSES_H
#define GRAFT_TENSORFLOW_TONODES_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft::tf {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/TensorFlow/ToNodes/Passes.h.inc"

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_TONODES_PASSES_H
