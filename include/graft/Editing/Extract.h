// Cutting a model down to a part of it, through its calls too.

#ifndef GRAFT_EDITING_EXTRACT_H
#define GRAFT_EDITING_EXTRACT_H

#include "graft/Editing/Editor.h"

namespace mlir::graft::edit {

/// Replaces the calls in a graph with their functions' nodes, which are named
/// `call/node`, and so on for the calls among those. A call's own node stays,
/// to pass the results on. Recursive and polymorphic functions are left alone.
LogicalResult inlineCalls(Editor &editor, Block *graph);

/// Inlines only the calls that the node or scope `name` lies in.
LogicalResult inlineCallsAround(Editor &editor, Block *graph, StringRef name);

struct Cut {
  /// These become placeholders, or a typed function's arguments.
  Values inputs{};
  /// With no effects either: the results, or else the signatures' outputs, or
  /// else the tensors that nothing consumes.
  Values outputs{};
  Ops effects{};
};

/// Deletes all that the outputs and effects do not need, given the inputs, and
/// the library functions that are then unused. A variable keeps its value.
LogicalResult extract(Editor &editor, Block *body, const Cut &cut);

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_EXTRACT_H
