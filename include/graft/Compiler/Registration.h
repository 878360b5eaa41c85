#ifndef GRAFT_COMPILER_REGISTRATION_H
#define GRAFT_COMPILER_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::graft {

/// Adds every dialect that Graft reads or produces.
void registerDialects(DialectRegistry &registry);

/// Makes Graft's passes and pipelines available by name.
void registerPasses();

} // namespace mlir::graft

#endif // GRAFT_COMPILER_REGISTRATION_H
