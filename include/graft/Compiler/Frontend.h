// The compiler's front half: from a file to typed tg.

#ifndef GRAFT_COMPILER_FRONTEND_H
#define GRAFT_COMPILER_FRONTEND_H

#include "graft/TensorFlow/Transforms/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::graft {

/// Reads a GraphDef, MLIR text or MLIR bytecode. Gives null after reporting an
/// error.
OwningOpRef<ModuleOp> readModel(StringRef path, MLIRContext *context);

/// From an imported graph, or any later stage, to a `func.func @main` of typed
/// `tg` ops.
void buildFromNodesPipeline(OpPassManager &passes,
                            const tf::SelectionOptions &options);

/// Registers that pipeline as --tg-from-nodes.
void registerFromNodesPipeline();

} // namespace mlir::graft

#endif // GRAFT_COMPILER_FRONTEND_H
