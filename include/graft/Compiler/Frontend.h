// The compiler's front half: from a file to typed tg.

#ifndef GRAFT_COMPILER_FRONTEND_H
#define GRAFT_COMPILER_FRONTEND_H

#include "graft/TensorFlow/Import.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::graft {

/// A copy of MLIR text or bytecode in the form that MLIR's parser can take.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareMLIR(llvm::MemoryBufferRef file);

/// Reads MLIR text or bytecode. Gives null after reporting an error.
OwningOpRef<ModuleOp> parseMLIR(llvm::MemoryBufferRef file,
                                MLIRContext *context);

/// Reads a TensorFlow model, MLIR text or MLIR bytecode. Gives null after
/// reporting an error.
OwningOpRef<ModuleOp> readModel(StringRef model,
                                const tf::ModelOptions &options,
                                MLIRContext *context);

/// From an imported graph, or any later stage, to functions of typed `tg` ops:
/// one for each signature, or else `@main`. What `addTypedPasses` adds runs on
/// each function while the ops of different nodes are still apart.
void buildFromNodesPipeline(
    OpPassManager &passes, const tf::SelectionOptions &options,
    function_ref<void(OpPassManager &)> addTypedPasses = nullptr);

/// Registers that pipeline as --tg-from-nodes.
void registerFromNodesPipeline();

} // namespace mlir::graft

#endif // GRAFT_COMPILER_FRONTEND_H
