// Copying subgraphs, within a graph or into another of the same context.

#ifndef GRAFT_EDITING_COPY_H
#define GRAFT_EDITING_COPY_H

#include "graft/Editing/Editor.h"
#include "graft/Editing/View.h"

namespace mlir::graft::edit {

using Replacements = llvm::MapVector<Value, Value>;

struct CopiedOp {
  Operation *op;
  Values outputs;
};

/// Where copies go, and how they are named.
struct Destination {
  /// `name`, with `scope` in place of `sourceScope`, which it must lie in.
  FailureOr<std::string> rename(StringRef name) const;

  /// A copy of `op`, without control inputs, and of the functions it needs.
  FailureOr<CopiedOp> copyOp(Editor &source, Operation *op, ValueRange inputs,
                             StringRef name) const;

  Editor &editor;
  Block *body;
  /// Each is empty or ends in a slash.
  std::string scope{}, sourceScope{};
};

/// How to copy a view. A handler that fails has reported why.
struct CopyHandlers {
  /// The usual ones. What lies outside the view is shared with the original,
  /// but for its inputs unless `keepsInputs`. Those, and all tensors that are
  /// in another graph, become placeholders.
  static CopyHandlers getDefault(Editor &source, const Destination &destination,
                                 bool keepsInputs);

  std::function<FailureOr<CopiedOp>(Operation *, ValueRange inputs)> copyOp;
  /// What stands for an input of the view, and for a hidden one.
  std::function<FailureOr<Value>(Value)> mapInput, mapHiddenInput;
  /// What stands for a control input, given its copy if it has one. Null drops
  /// the edge.
  std::function<FailureOr<Operation *>(Operation *, Operation *copy)>
      mapControlInput;
  /// These take the place of tensors wherever a copy would use them.
  Replacements replacements{};
  /// Whether the replacements are known to have the shapes that they replace.
  bool keepsShapes = false;
};

struct Copy {
  /// Its ports are in the order of the original's.
  View view;
  DenseMap<Operation *, Operation *> ops;
  /// For the members' outputs, and for the inputs that they use.
  llvm::MapVector<Value, Value> tensors;
};

/// Copies each member after those that it uses. A TensorFlow 1 loop that is
/// copied whole gets a frame of its own. The copy is atomic.
FailureOr<Copy> copy(Editor &source, const View &view,
                     const Destination &destination,
                     const CopyHandlers &handlers);

/// The ops to copy so that `targets` are computed from other tensors than
/// `replaced`: those between the two, and the whole of each loop on the way.
/// Fails if no target depends on any.
FailureOr<Ops> findDependentOps(Editor &editor, ValueRange replaced,
                                ValueRange targets);

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_COPY_H
