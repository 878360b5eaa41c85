#ifndef GRAFT_TENSORFLOW_IMPORT_H
#define GRAFT_TENSORFLOW_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::graft::tf {

/// Reads a binary or text GraphDef as a `tg.graph` and a `tg.function` for each
/// library function, losing nothing. Gives null after reporting an error.
OwningOpRef<ModuleOp> importGraphDef(llvm::MemoryBufferRef file,
                                     MLIRContext *context);

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_IMPORT_H
