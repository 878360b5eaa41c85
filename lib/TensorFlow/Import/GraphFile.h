#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_GRAPHFILE_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_GRAPHFILE_H

#include "graft_model.pb.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::graft::tf {

/// What a clone holds in place of a large file that it did not fetch.
inline constexpr StringRef kLFSPointer = "version https://git-lfs",
                           kLFSRemedy = "; run git lfs pull";

enum class FileKind : uint8_t { GraphDef, MetaGraph, SavedModel };

StringRef getName(FileKind kind);

/// Parses a binary or text file, or says what it is instead. A GraphDef or a
/// MetaGraph becomes the only graph of `model`.
FailureOr<FileKind> parseModelFile(llvm::MemoryBufferRef file,
                                   MLIRContext *context, pb::SavedModel &model);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_GRAPHFILE_H
