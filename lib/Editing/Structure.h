#ifndef GRAFT_LIB_EDITING_STRUCTURE_H
#define GRAFT_LIB_EDITING_STRUCTURE_H

#include "graft/Editing/Editor.h"

#include <map>

namespace mlir::graft::edit {

/// Orders `ops` so that each follows those of them that it uses, but for back
/// edges. Reports any other cycle as the fault of an edit.
FailureOr<Ops> sortOrReportCycle(ArrayRef<Operation *> ops);

/// Keeps graphs free of cycles, and of edges that cross a TensorFlow 1 frame.
///
/// Each node has a height, which is more than those of its sources. Heights lie
/// far apart, so a local edit moves few nodes, and a check that finds room for
/// them has proved that there is no cycle. Any other looks at the whole graph.
class Structure {
public:
  struct Place {
    int64_t height = 0;
    const Frame *frame = nullptr;
    const Frame *outputFrame = nullptr;
  };

  /// Call this before a graph changes. A fault that it has already is not held
  /// against the edits that follow, so that they can mend it.
  void survey(Block *graph);

  /// Reports what is wrong after changes to the edges of `changed`. What it
  /// finds counts from `accept` on.
  LogicalResult check(Block *graph, ArrayRef<Operation *> changed);
  void accept();
  void reject();

  Place getPlace(Operation *op);

private:
  struct Health {
    bool hasCycle = false;
    bool hasStrayEdge = false;
  };

  Place lookUp(Operation *op) const;
  /// Where the op belongs, `step` above its sources.
  Place locate(Operation *op, int64_t step);
  /// An operand that does not come from the frame in which its user belongs.
  OpOperand *findStrayEdge(Operation *op) const;
  LogicalResult reportStrayEdge(OpOperand &edge) const;
  bool checkNearby(ArrayRef<Operation *> changed);
  LogicalResult checkAll(Block *graph, Health tolerated);

  DenseMap<Block *, Health> health, proposedHealth;
  DenseMap<Operation *, Place> places, proposed;
  std::map<std::pair<const Frame *, StringRef>, Frame> frames;
};

} // namespace mlir::graft::edit

#endif // GRAFT_LIB_EDITING_STRUCTURE_H
