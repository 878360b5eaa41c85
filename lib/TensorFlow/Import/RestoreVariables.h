#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_RESTOREVARIABLES_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_RESTOREVARIABLES_H

#include "graft/Dialect/TG/IR/NodeOps.h"

namespace mlir::graft::tf {

/// What loading a model does to its variables. Any part may be missing.
struct Loading {
  /// A checkpoint's prefix.
  std::string checkpoint;
  /// The node that restores it.
  tg::NodeOp restoreOp;
  /// The node that runs afterwards.
  tg::NodeOp mainOp;
};

/// Notes on each variable of `graph` the value that loading gives it.
LogicalResult restoreVariables(tg::GraphOp graph, const Loading &loading);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_RESTOREVARIABLES_H
