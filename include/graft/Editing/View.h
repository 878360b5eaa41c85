#ifndef GRAFT_EDITING_VIEW_H
#define GRAFT_EDITING_VIEW_H

#include "graft/Editing/Edges.h"

namespace mlir::graft::edit {

/// A set of ops with ordered ports, as the graph was when it was made. A
/// boundary tensor that is not a port is hidden, and edits leave it alone.
struct View {
  /// The order of `ops` decides that of the ports. Those of `tensors` that no
  /// member uses or gives are passthroughs, which come last on both sides.
  static View create(ArrayRef<Operation *> ops, ValueRange tensors = {});

  /// These choose and reorder the ports. Only an output may be repeated.
  LogicalResult remapInputs(ValueRange tensors);
  LogicalResult remapOutputs(ValueRange tensors);

  /// Lists each output once for each of its consumers.
  void repeatOutputsForConsumers();

  /// Keeps the members that follow an input or lead to an output.
  void removeUnusedOps(bool followsControlEdges);

  /// The distinct consumers of the outputs that are not members.
  Ops getConsumers() const;

  Ops ops;
  Values inputs, outputs, passthroughs;
};

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_VIEW_H
