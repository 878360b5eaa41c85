#ifndef GRAFT_LIB_COMPILER_REPORT_H
#define GRAFT_LIB_COMPILER_REPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::graft {

/// Lists the fused kernels of `module`, which run on `device`, with the memory
/// that each writes, and the size of the weights.
void reportKernels(ModuleOp module, StringRef device, raw_ostream &output);

/// Says which types the shaders emulate, and how.
void reportEmulatedTypes(ModuleOp module, raw_ostream &output);

} // namespace mlir::graft

#endif // GRAFT_LIB_COMPILER_REPORT_H
