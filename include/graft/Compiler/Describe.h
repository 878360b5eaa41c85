#ifndef GRAFT_COMPILER_DESCRIBE_H
#define GRAFT_COMPILER_DESCRIBE_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::graft {

/// Prints what a newcomer needs to know to compile an imported model.
LogicalResult describeModel(ModuleOp module, raw_ostream &output);

} // namespace mlir::graft

#endif // GRAFT_COMPILER_DESCRIBE_H
