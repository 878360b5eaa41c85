#ifndef GRAFT_KERNELS_PASSES_H
#define GRAFT_KERNELS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Kernels/Passes.h.inc"

} // namespace mlir::graft::kernel

#endif // GRAFT_KERNELS_PASSES_H
