#include "graft/Editing/Select.h"

namespace mlir::graft::edit {

Ops selectScope(ArrayRef<Operation *> ops, StringRef scope) {
  scope.consume_back("/");
  return llvm::filter_to_vector(ops, [&](Operation *op) {
    StringRef name = getName(op);
    return scope.empty() ||
           (name.consume_front(scope) && (name.empty() || name[0] == '/'));
  });
}

Values getTensors(ArrayRef<Operation *> ops) {
  SetVector<Value, Values> tensors;
  for (Operation *op : ops)
    tensors.insert_range(getInputs(op));
  for (Operation *op : ops)
    tensors.insert_range(getOutputs(op));
  return tensors.takeVector();
}

Ops getConsumers(ValueRange tensors) {
  OpSet consumers;
  for (Value tensor : tensors)
    consumers.insert_range(getConsumers(tensor));
  return Ops(consumers.getArrayRef());
}

/// The op that the region of `block` belongs to, or null for a whole body.
static Operation *getOwner(Block *block) {
  return getBody(block) == block ? nullptr : block->getParentOp();
}

static Operation *getProducer(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  return op ? op : getOwner(tensor.getParentBlock());
}

/// Appends the ops at the other ends of `tensor`.
static void appendAcross(Direction direction, Value tensor, Ops &ops) {
  auto append = [&](Operation *op) {
    if (op)
      ops.push_back(op);
  };
  if (direction == Direction::Backward)
    return append(getProducer(tensor));
  for (Operation *user : tensor.getUsers())
    append(isTerminator(user) ? getOwner(user->getBlock()) : user);
}

static void appendNext(Direction direction, Operation *op,
                       const WalkOptions &options, Ops &ops) {
  auto cross = [&](ValueRange tensors) {
    for (Value tensor : tensors)
      if (!options.stopAt.contains(tensor) &&
          (options.followsControlEdges ||
           !isa<tg::ControlType>(tensor.getType())))
        appendAcross(direction, tensor, ops);
  };
  bool isForward = direction == Direction::Forward;
  cross(isForward ? ValueRange(op->getResults()) : op->getOperands());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      cross(isForward ? ValueRange(block.getArguments())
                      : block.back().getOperands());
  if (!isForward && op->getNumRegions() > 0)
    cross(getInputs(op));
}

Ops getSeeds(Direction direction, ValueRange tensors) {
  Ops seeds;
  for (Value tensor : tensors)
    appendAcross(direction, tensor, seeds);
  return seeds;
}

Ops walk(Direction direction, ArrayRef<Operation *> seeds,
         const WalkOptions &options) {
  DenseSet<Operation *> seen;
  Ops reached;
  auto reach = [&](ArrayRef<Operation *> ops, bool areSeeds) {
    size_t first = reached.size();
    for (Operation *op : ops)
      if ((!options.within || options.within->contains(op)) &&
          seen.insert(op).second &&
          (areSeeds || !options.filter || options.filter(op)))
        reached.push_back(op);
    sortInGraphOrder(MutableArrayRef(reached).drop_front(first));
  };
  reach(seeds, /*areSeeds=*/true);
  size_t seedCount = reached.size();
  Ops next;
  for (size_t done = 0; done < reached.size(); next.clear()) {
    for (; done < reached.size(); ++done)
      appendNext(direction, reached[done], options, next);
    reach(next, /*areSeeds=*/false);
  }
  if (!options.includesSeeds)
    reached.erase(reached.begin(), reached.begin() + seedCount);
  return reached;
}

Ops intersect(ArrayRef<Operation *> lhs, ArrayRef<Operation *> rhs) {
  DenseSet<Operation *> kept(rhs.begin(), rhs.end());
  return llvm::filter_to_vector(
      lhs, [&](Operation *op) { return kept.contains(op); });
}

Ops getNeighbours(ArrayRef<Operation *> ops, ControlEdges control) {
  OpSet neighbours;
  for (Operation *op : ops) {
    neighbours.insert_range(getSeeds(Direction::Backward, getInputs(op)));
    neighbours.insert_range(getConsumers(getOutputs(op)));
    if (control.outputs)
      neighbours.insert_range(getControlOutputs(op));
    if (control.inputs)
      neighbours.insert_range(getControlInputs(op));
  }
  return Ops(neighbours.getArrayRef());
}

OpSet floodFill(ArrayRef<Operation *> seeds, const OpSet &boundary,
                ControlEdges control) {
  OpSet reached(seeds.begin(), seeds.end());
  for (size_t i = 0; i < reached.size(); ++i)
    if (Operation *op = reached[i]; !boundary.contains(op))
      reached.insert_range(getNeighbours(op, control));
  return reached;
}

Boundary computeBoundary(ArrayRef<Operation *> ops) {
  OpSet members(ops.begin(), ops.end());
  SetVector<Value, Values> inputs, inside;
  for (Operation *op : members)
    for (Value input : getInputs(op))
      (isWithin(getProducer(input), members) ? inside : inputs).insert(input);
  Values outputs;
  for (Operation *op : members)
    for (Value output : getOutputs(op))
      if (!isWithin(op->getParentOp(), members) &&
          (output.use_empty() ||
           llvm::any_of(output.getUsers(), [&](Operation *user) {
             return !isWithin(user, members);
           })))
        outputs.push_back(output);
  return {inputs.takeVector(), outputs, inside.takeVector()};
}

static bool matchEach(const std::optional<Pattern::List> &patterns,
                      function_ref<Ops()> getOps) {
  return !patterns || llvm::equal(*patterns, getOps(),
                                  [](const Pattern &pattern, Operation *op) {
                                    return pattern.matches(op);
                                  });
}

bool Pattern::matches(Operation *op) const {
  // A function's argument has no producer, and fits only what tests nothing.
  if (!op)
    return !test && !inputs && !controlInputs && !outputs;
  auto getProducers = [&] {
    return llvm::map_to_vector(
        getInputs(op), [](Value input) { return input.getDefiningOp(); });
  };
  auto matchesConsumers = [](const std::optional<List> &patterns, Value each) {
    return matchEach(patterns, [&] { return getConsumers(each); });
  };
  return (!test || test(op)) && matchEach(inputs, getProducers) &&
         matchEach(controlInputs, [&] { return getControlInputs(op); }) &&
         (!outputs || llvm::equal(*outputs, getOutputs(op), matchesConsumers));
}

} // namespace mlir::graft::edit
