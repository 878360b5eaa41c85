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

struct ModelOptions {
  /// Those of the graph to import. By default, the only graph or "serve".
  std::vector<std::string> tags;
  /// By default, the checkpoint that lies with the model.
  std::string checkpoint;
};

/// The file with the graph of a SavedModel's folder, or of a checkpoint's
/// folder or prefix. Any other path comes back unchanged.
std::string findModelFile(StringRef path);

/// Reads a GraphDef, a MetaGraph or a SavedModel's main file, whose identifier
/// is its path, if it has one. The module also has a `tg.signature` for each
/// signature, and each variable's saved value. Gives null after reporting an
/// error.
OwningOpRef<ModuleOp> importModel(llvm::MemoryBufferRef file,
                                  const ModelOptions &options,
                                  MLIRContext *context);

/// A tensor of `bytes`, which are all its elements or one for all. A large one
/// is a resource.
ElementsAttr createElements(RankedTensorType type, StringRef name,
                            StringRef bytes,
                            std::shared_ptr<void> owner = nullptr);

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_IMPORT_H
