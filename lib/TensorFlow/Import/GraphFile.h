#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_GRAPHFILE_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_GRAPHFILE_H

#include "graft_graph.pb.h"
#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::graft::tf {

/// Parses a binary or text GraphDef, or says what the file is instead.
LogicalResult parseGraphFile(llvm::MemoryBufferRef file, MLIRContext *context,
                             pb::Graph &graph);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_GRAPHFILE_H
