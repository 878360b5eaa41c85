#ifndef GRAFT_LIB_COMPILER_VARIABLEPORTS_H
#define GRAFT_LIB_COMPILER_VARIABLEPORTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::graft {

/// Checks the functions' `tg.variable` ports against the module's variables,
/// since the runtime passes them unchecked.
LogicalResult verifyVariablePorts(ModuleOp module);

} // namespace mlir::graft

#endif // GRAFT_LIB_COMPILER_VARIABLEPORTS_H
