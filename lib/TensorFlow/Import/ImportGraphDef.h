#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_IMPORTGRAPHDEF_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_IMPORTGRAPHDEF_H

#include "graft_graph.pb.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::graft::tf {

/// Moves `proto` into a module whose first op is the `tg.graph`. Gives null
/// after reporting an error.
OwningOpRef<ModuleOp> importGraph(pb::Graph &proto, Location location);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_IMPORTGRAPHDEF_H
