#ifndef GRAFT_TENSORFLOW_EXPORT_H
#define GRAFT_TENSORFLOW_EXPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::graft::tf {

enum class GraphDefFormat : uint8_t { Binary, Text };

/// Writes `module`, which stays as it is, as a GraphDef. An imported graph that
/// was not edited comes back equal as a protobuf. Saved values of variables are
/// added as constants, with a node `kRestoreNode` that assigns them. Typed
/// functions go through `--tg-to-nodes`. Writes nothing if it reports an error.
LogicalResult exportGraphDef(ModuleOp module, raw_ostream &stream,
                             GraphDefFormat format = GraphDefFormat::Binary);

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_EXPORT_H
