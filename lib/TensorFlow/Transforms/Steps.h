// TensorFlow 1 has no branches, only dead tensors: a Switch gives one live
// output and one dead, a node with a dead input is dead, and a Merge passes on
// its live input. This works out under which conditions each node is alive.

#ifndef GRAFT_LIB_TENSORFLOW_TRANSFORMS_STEPS_H
#define GRAFT_LIB_TENSORFLOW_TRANSFORMS_STEPS_H

#include "mlir/IR/Operation.h"

#include <list>

namespace mlir::graft::tf {

/// That a predicate is true, or that it is false.
struct Condition {
  bool operator==(const Condition &) const = default;
  Condition negated() const { return {predicate, !holds}; }

  Value predicate;
  bool holds;
};

/// Conditions that must all hold. Each can be tested once those before it hold.
using Guard = SmallVector<Condition, 2>;

/// An op, when it runs, and what it waits for.
struct Step {
  Operation *op = nullptr;
  Guard guard;
  /// Set for a Merge, which takes its first operand if this holds, and
  /// otherwise its second.
  Value mergePredicate;
  SmallVector<Step *> sources;
};

/// Gives a step for each op of `block` that can run, in dependence order.
/// Switches become Identity nodes, and Merges become binary. `scope` holds
/// whenever the block runs, and starts every guard. Fails if an operand of the
/// terminator may be dead.
FailureOr<std::list<Step>> findSteps(Block &block, const Guard &scope);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TRANSFORMS_STEPS_H
