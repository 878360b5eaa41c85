#include "Steps.h"

#include "graft/TensorFlow/Transforms/NodeUtils.h"

namespace mlir::graft::tf {
namespace {

class StepFinder {
public:
  explicit StepFinder(const Guard &scope) : scope(scope) {}

  LogicalResult add(Operation *op);

  Guard getGuard(Value value) const {
    Step *step = stepsByOp.lookup(value.getDefiningOp());
    return step ? step->guard : scope;
  }

  std::list<Step> steps;

private:
  Step &addStep(Operation *op, ValueRange extraSources = {});
  Step &addDependentStep(Operation *op, ValueRange extraSources = {});
  void addSwitch(tg::NodeOp node);
  LogicalResult addSwitchN(tg::NodeOp node);
  Value getIsBelow(Value index, int32_t bound, Operation *at);
  bool arrivesFirst(Value input, ValueRange inputs) const;
  LogicalResult addMerge(tg::NodeOp node);
  Value mergeValues(SmallVector<Value> values, Type elementType, Operation *at);
  Value mergePair(Value lhs, Value rhs, Type elementType, Operation *at);

  const Guard &scope;
  DenseMap<Operation *, Step *> stepsByOp;
  /// The predicates that all _SwitchN nodes on one index share.
  DenseMap<std::pair<Value, int32_t>, Value> isBelow;
};

} // namespace

static void require(Guard &guard, ArrayRef<Condition> conditions) {
  for (Condition condition : conditions)
    if (!llvm::is_contained(guard, condition))
      guard.push_back(condition);
}

static bool canHold(const Guard &guard) {
  return llvm::none_of(guard, [&](Condition condition) {
    return llvm::is_contained(guard, condition.negated());
  });
}

/// Whether `other` asks for all that `guard` does, and more.
static bool isWeaker(const Guard &guard, const Guard &other) {
  return guard.size() < other.size() &&
         llvm::all_of(
             guard,
             [&](Condition condition) {
               return llvm::is_contained(other, condition);
             });
}

/// Adds a step that is alive throughout the block.
Step &StepFinder::addStep(Operation *op, ValueRange extraSources) {
  Step &step = steps.emplace_back();
  step.op = op;
  step.guard = scope;
  auto addSource = [&](Value value) {
    if (Step *source = stepsByOp.lookup(value.getDefiningOp()))
      step.sources.push_back(source);
  };
  forEachOperand(op, [&](OpOperand &operand) { addSource(operand.get()); });
  llvm::for_each(extraSources, addSource);
  stepsByOp[op] = &step;
  return step;
}

/// Adds a step that is alive when all its sources are.
Step &StepFinder::addDependentStep(Operation *op, ValueRange extraSources) {
  Step &step = addStep(op, extraSources);
  for (Step *source : step.sources)
    require(step.guard, source->guard);
  return step;
}

void StepFinder::addSwitch(tg::NodeOp node) {
  OpBuilder builder(node);
  Value predicate = node.getInputs()[1];
  SmallVector<Value, 2> ports;
  for (Value output : node.getOutputs()) {
    ports.push_back(createNode(builder, node.getLoc(), "Identity", {},
                               getElementTypeOrSelf(output)));
    output.replaceAllUsesWith(ports.back());
  }

  // Control edges from a Switch are alive whichever way it goes.
  tg::NodeOp data = replaceWithIdentity(node, node.getInputs()[0]);
  addDependentStep(data, predicate);
  for (auto [index, port] : llvm::enumerate(ports)) {
    Operation *op = port.getDefiningOp();
    if (port.use_empty()) {
      op->erase();
      continue;
    }
    op->setOperands(data.getResult(0));
    require(addDependentStep(op).guard,
            Condition{lookThroughIdentity(predicate), index == 1});
  }
}

/// Whether `0 <= index < bound`.
Value StepFinder::getIsBelow(Value index, int32_t bound, Operation *at) {
  Value &predicate = isBelow[{index, bound}];
  if (predicate)
    return predicate;
  OpBuilder builder(at);
  Type i1 = builder.getI1Type();
  auto added = [&](Value value) {
    addDependentStep(value.getDefiningOp());
    return value;
  };
  auto compare = [&](StringRef opType, int32_t other) {
    return added(
        createNode(builder, at->getLoc(), opType,
                   {index, added(createConstant(builder, at->getLoc(), other))},
                   i1, {{"T", TypeAttr::get(builder.getI32Type())}}));
  };
  predicate = added(
      createNode(builder, at->getLoc(), "LogicalAnd",
                 {compare("GreaterEqual", 0), compare("Less", bound)}, i1));
  return predicate;
}

/// Finds the live output by halves. An index out of range means the last.
LogicalResult StepFinder::addSwitchN(tg::NodeOp node) {
  if (node.getInputs().size() != 2 || node.getOutputs().empty())
    return emitError(node.getLoc())
           << "this _SwitchN needs two inputs and an output";
  Location location = node.getLoc();
  OpBuilder builder(node);
  Value index = node.getInputs()[1];
  SmallVector<Value> ports;
  for (Value output : node.getOutputs()) {
    ports.push_back(createNode(builder, location, "Identity", {},
                               getElementTypeOrSelf(output)));
    output.replaceAllUsesWith(ports.back());
  }
  tg::NodeOp data = replaceWithIdentity(node, node.getInputs()[0]);
  addDependentStep(data, index);

  for (auto [number, port] : llvm::enumerate(ports)) {
    Guard path;
    SmallVector<Value> predicates;
    for (size_t first = 0, end = ports.size(); end - first > 1;) {
      size_t middle = (first + end) / 2;
      predicates.push_back(getIsBelow(lookThroughIdentity(index),
                                      static_cast<int32_t>(middle), data));
      path.push_back({predicates.back(), number < middle});
      (number < middle ? end : first) = middle;
    }
    port.getDefiningOp()->setOperands(data.getResult(0));
    require(addDependentStep(port.getDefiningOp(), predicates).guard, path);
  }
  return success();
}

/// Merges two values whose guards differ in one condition, or gives null.
Value StepFinder::mergePair(Value lhs, Value rhs, Type elementType,
                            Operation *at) {
  Guard shared = getGuard(lhs);
  Guard other = getGuard(rhs);
  auto isOwn = [&](Condition c) { return !llvm::is_contained(other, c); };
  if (shared.size() != other.size() || llvm::count_if(shared, isOwn) != 1)
    return {};
  Condition own = *llvm::find_if(shared, isOwn);
  if (!llvm::is_contained(other, own.negated()))
    return {};
  llvm::erase(shared, own);

  if (!own.holds)
    std::swap(lhs, rhs);
  OpBuilder builder(at);
  Value merged =
      createNode(builder, at->getLoc(), "Merge", {lhs, rhs}, elementType);
  Step &step = addStep(merged.getDefiningOp());
  step.guard = shared;
  step.mergePredicate = own.predicate;
  return merged;
}

/// Gives null unless exactly one of `values` is alive under some guard.
Value StepFinder::mergeValues(SmallVector<Value> values, Type elementType,
                              Operation *at) {
  // No two of the values that wait can be merged with each other.
  SmallVector<Value> waiting;
  while (!values.empty()) {
    Value value = values.pop_back_val();
    Value merged;
    auto *partner = llvm::find_if(waiting, [&](Value other) {
      merged = mergePair(other, value, elementType, at);
      return merged != nullptr;
    });
    if (!merged) {
      waiting.push_back(value);
      continue;
    }
    waiting.erase(partner);
    values.push_back(merged);
  }
  return waiting.size() == 1 ? waiting.front() : Value();
}

/// Whether `input` is a constant that is alive before any of the other `inputs`
/// can be. The gradient of a gather in a branch merges one with an equal shape.
bool StepFinder::arrivesFirst(Value input, ValueRange inputs) const {
  return isNode(input.getDefiningOp(), "Const") && canHold(getGuard(input)) &&
         llvm::count_if(inputs, [&](Value other) {
           return !isWeaker(getGuard(input), getGuard(other));
         }) == 1;
}

LogicalResult StepFinder::addMerge(tg::NodeOp node) {
  OpBuilder builder(node);
  SmallVector<Value> values;
  SmallVector<Value> positions;
  Value position = node.getResult(1);
  auto first = llvm::find_if(node.getInputs(), [&](Value input) {
    return arrivesFirst(input, node.getInputs());
  });
  for (auto [index, input] : llvm::enumerate(node.getInputs())) {
    if (first != node.getInputs().end() && input != *first)
      continue;
    bool isLastChance = values.empty() && index + 1 == node.getInputs().size();
    if (!canHold(getGuard(input)) && !isLastChance)
      continue;
    values.push_back(input);
    if (position.use_empty())
      continue;
    positions.push_back(
        createConstant(builder, node.getLoc(), static_cast<int32_t>(index)));
    addDependentStep(positions.back().getDefiningOp(), input);
  }

  Value merged =
      mergeValues(values, getElementTypeOrSelf(node.getResult(0)), node);
  if (!merged)
    return emitError(node.getLoc())
           << "the inputs of this Merge are not the two sides of one "
              "predicate, so its result depends on timing or may be missing; "
              "build the branch with tf.cond";
  if (!position.use_empty())
    position.replaceAllUsesWith(
        mergeValues(positions, builder.getI32Type(), node));
  // A Merge waits for its control inputs, but outlives dead ones.
  Guard guard = getGuard(merged);
  addStep(replaceWithIdentity(node, merged)).guard = guard;
  return success();
}

LogicalResult StepFinder::add(Operation *op) {
  if (isNode(op, "Merge"))
    return addMerge(cast<tg::NodeOp>(op));
  if (isNode(op, "_SwitchN"))
    return addSwitchN(cast<tg::NodeOp>(op));
  Location location = op->getLoc();
  if (isNode(op, "Switch"))
    addSwitch(cast<tg::NodeOp>(op));
  else if (isNode(op, "ControlTrigger"))
    addStep(op);
  else
    addDependentStep(op);
  if (steps.back().guard.size() > kMaxNesting)
    return emitError(location) << "branches nest more than " << kMaxNesting
                               << " deep here; use tf.switch_case";
  return success();
}

/// Erases the steps that need a predicate to be both true and false.
static void eraseImpossibleSteps(std::list<Step> &steps) {
  auto isImpossible = [](const Step &step) { return !canHold(step.guard); };
  for (Step &step : llvm::reverse(steps)) {
    llvm::erase_if(step.sources, [&](Step *s) { return isImpossible(*s); });
    if (!isImpossible(step))
      continue;
    // Its users are gone, but for the control edges that outlive dead nodes.
    for (Value result : step.op->getResults())
      eraseUses(result);
    step.op->erase();
  }
  steps.remove_if(isImpossible);
}

FailureOr<std::list<Step>> findSteps(Block &block, const Guard &scope) {
  FailureOr<SmallVector<Operation *>> sorted = sortByDependence(
      llvm::to_vector(llvm::make_pointer_range(block.without_terminator())));
  if (failed(sorted))
    return failure();
  StepFinder finder(scope);
  for (Operation *op : *sorted)
    if (failed(finder.add(op)))
      return failure();

  for (Value result : block.getTerminator()->getOperands())
    if (finder.getGuard(result).size() > scope.size())
      return emitError(result.getLoc())
             << "the tensor exists only in one branch of a conditional, so it "
                "cannot be an output or a loop variable; use the Merge that "
                "ends the branch";
  eraseImpossibleSteps(finder.steps);
  return std::move(finder.steps);
}

} // namespace mlir::graft::tf
