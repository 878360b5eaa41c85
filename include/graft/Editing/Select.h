// Finding ops by name, by their surroundings, and by walking along edges.

#ifndef GRAFT_EDITING_SELECT_H
#define GRAFT_EDITING_SELECT_H

#include "graft/Editing/Edges.h"

namespace mlir::graft::edit {

/// The op named `scope` and those under it. One trailing slash is ignored.
Ops selectScope(ArrayRef<Operation *> ops, StringRef scope);

/// The distinct inputs of `ops`, and then their other outputs.
Values getTensors(ArrayRef<Operation *> ops);

/// The distinct consumers of `tensors`, as they are first seen.
Ops getConsumers(ValueRange tensors);

/// Which control edges count as edges.
struct ControlEdges {
  bool inputs = false;
  bool outputs = false;
};

/// The distinct ops at the far ends of the edges of `ops`.
Ops getNeighbours(ArrayRef<Operation *> ops, ControlEdges control);

/// The tensors that cross into and out of a set of ops, and those within it. An
/// unused tensor is an output, and one with users on both sides is inside too.
struct Boundary {
  Values inputs, outputs, inside;
};
Boundary computeBoundary(ArrayRef<Operation *> ops);

/// All that is connected to `seeds` without going through `boundary`, which is
/// included where it is reached.
OpSet floodFill(ArrayRef<Operation *> seeds, const OpSet &boundary,
                ControlEdges control);

enum class Direction : uint8_t { Forward, Backward };

struct WalkOptions {
  bool includesSeeds = true;
  bool followsControlEdges = false;
  /// The only ops that may be visited, seeds included.
  std::optional<OpSet> within{};
  /// Says whether the walk may step to an op.
  std::function<bool(Operation *)> filter{};
  /// The tensors that it does not cross.
  DenseSet<Value> stopAt{};
};

/// The ops that `seeds` reach, by their distance and then in the graph's order.
/// An op with regions leads to their arguments, and follows what they yield.
Ops walk(Direction direction, ArrayRef<Operation *> seeds,
         const WalkOptions &options = {});

/// Where a walk from `tensors` starts: at their consumers or their producers.
Ops getSeeds(Direction direction, ValueRange tensors);

/// Those of `lhs` that are in `rhs`. For a forward and a backward walk, these
/// are the ops on paths between their seeds.
Ops intersect(ArrayRef<Operation *> lhs, ArrayRef<Operation *> rhs);

/// A test of an op and of its surroundings. What is left out is not tested.
struct Pattern {
  using List = std::vector<Pattern>;

  bool matches(Operation *op) const;

  std::function<bool(Operation *)> test{};
  /// One for the producer of each input, and one for each control input.
  std::optional<List> inputs{}, controlInputs{};
  /// For each output, one for each of its consumers.
  std::optional<std::vector<std::optional<List>>> outputs{};
};

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_SELECT_H
