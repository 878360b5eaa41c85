#include "Threading.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/TensorFlow/Gradients.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Variables.h"

namespace mlir::graft::tf {

Value createEnsureShape(OpBuilder &builder, Location location, Value value,
                        TensorType type) {
  Type element = type.getElementType();
  auto shape = builder.getAttr<tg::ShapeAttr>(/*ranked=*/true, type.getShape());
  return createNode(builder, location, "EnsureShape", value, element,
                    {{"T", TypeAttr::get(element)}, {"shape", shape}});
}

ElementsAttr getScalar(MLIRContext *context, bool value) {
  return DenseElementsAttr::get(
      RankedTensorType::get({}, IntegerType::get(context, 1)), value);
}

ElementsAttr getZeros(TensorType type) {
  SmallVector<int64_t> sizes;
  if (type.hasRank())
    for (int64_t size : type.getShape())
      sizes.push_back(ShapedType::isDynamic(size) ? 0 : size);
  Type element = type.getElementType();
  auto zeros = RankedTensorType::get(sizes, element);
  auto complex = dyn_cast<ComplexType>(element);
  if (!complex && !element.isIntOrFloat())
    return DenseStringElementsAttr::get(zeros, StringRef());
  size_t bits = complex ? 2 * complex.getElementType().getIntOrFloatBitWidth()
                        : element.getIntOrFloatBitWidth();
  return DenseElementsAttr::getFromRawBuffer(
      zeros, SmallVector<char>(llvm::divideCeil(bits, 8)));
}

static std::string explainMissingValue(const Variable &variable) {
  std::string text = "the variable '" + variable.name + "' has no value";
  if (auto reason = dyn_cast_if_present<StringAttr>(variable.saved))
    return text + ", since " + reason.str() +
           "; name a checkpoint that has it with --checkpoint";
  return text + " when it is read; name its checkpoint with --checkpoint, or "
                "have the outputs wait for its initializer";
}

/// What computes an assigned value runs, with its checks, even if no read
/// follows.
static void keep(Value value) {
  if (Operation *source = value.getDefiningOp())
    source->setDiscardableAttr(kKeepAttr, UnitAttr::get(value.getContext()));
}

namespace {

class Threader {
public:
  /// `isAlone` says that no other function could assign a variable first.
  Threader(func::FuncOp function, const Handles &handles, bool isAlone)
      : function(function), handles(handles), isAlone(isAlone),
        builder(function.getContext()) {}

  FailureOr<ThreadedFunction> run();
  /// Waits for all functions, since handles are known by their addresses.
  void eraseHandles();

private:
  void threadBlock(Block &block);
  void threadNode(tg::NodeOp node);
  void threadRegions(Operation *op);
  void create(tg::NodeOp node);
  void forward(tg::NodeOp node);
  void assign(tg::NodeOp node);
  void update(tg::NodeOp node);
  void readOperands(Operation *op);

  /// The variable of a handle, or of a tensor that shares its memory.
  Variable *lookup(Value value) const {
    return aliases.lookup_or(value, handles.lookup(value));
  }
  State getState(Variable *variable);
  Value getIsSet(Variable *variable, Location location);
  void watchVariables(Operation *op);
  Value read(Variable *variable, Operation *reader);
  Value readValue(Variable *variable, Operation *reader);
  void checkElements(Operation *op, Value value, const Variable &variable);

  /// Starts the error, unless there has been one.
  InFlightDiagnostic refuse(Operation *op) {
    InFlightDiagnostic error = emitError(op->getLoc());
    if (std::exchange(hasFailed, true))
      error.abandon();
    return error;
  }

  func::FuncOp function;
  const Handles &handles;
  bool isAlone;
  OpBuilder builder;
  States atStart;
  /// Of the variables that have been updated by this point.
  States current;
  DenseMap<Value, Variable *> aliases;
  /// For a variable that gradients are taken by, the tensor that collects them.
  DenseMap<Variable *, Value> watches;
  bool takesGradients = false;
  SmallVector<Operation *> replaced;
  bool hasFailed = false;
};

} // namespace

State Threader::getState(Variable *variable) {
  if (auto *found = current.find(variable); found != current.end())
    return found->second;
  State &start = atStart[variable];
  if (!start.value) {
    auto front = OpBuilder::atBlockBegin(&function.front());
    start.value = createNode(front, variable->location, "Placeholder", {},
                             variable->type.getElementType());
    if (!variable->getInitialValue())
      start.isSet = createNode(front, variable->location, "Placeholder", {},
                               front.getI1Type());
  }
  return start;
}

Value Threader::getIsSet(Variable *variable, Location location) {
  Value isSet = getState(variable).isSet;
  return isSet ? isSet
               : createConstant(builder, location,
                                getScalar(builder.getContext(), true));
}

/// Watches each variable that gradients are taken by, before the first op of
/// the function that may read it.
void Threader::watchVariables(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(op);
  if (watches.empty())
    return;
  forEachOperand(op, [&](OpOperand &operand) {
    auto watch = watches.find(lookup(operand.get()));
    if (watch == watches.end() || watch->second ||
        (isForwarder(op) && !watch->first->isReshaped) ||
        (node && isAssignment(node) && operand.getOperandNumber() == 0))
      return;
    Value value = getState(watch->first).value;
    watch->second = createNode(builder, watch->first->location, kWatchOp, value,
                               getElementTypeOrSelf(value));
  });
}

/// As in TensorFlow, a variable's gradient is the sum over all its reads, and
/// none passes through an assignment.
Value Threader::read(Variable *variable, Operation *reader) {
  Value value = readValue(variable, reader), watch = watches.lookup(variable);
  Type element = getElementTypeOrSelf(value);
  if (watch && (value == watch.getDefiningOp()->getOperand(0) ||
                isNode(reader, kGradientsOp)))
    return watch;
  if (watch)
    return createNode(builder, reader->getLoc(), kReadOp, {value, watch},
                      element);
  if (takesGradients && current.contains(variable))
    return createNode(builder, reader->getLoc(), "StopGradient", value,
                      element);
  return value;
}

Value Threader::readValue(Variable *variable, Operation *reader) {
  State state = getState(variable);
  if (!state.isSet)
    return state.value;
  std::string message = explainMissingValue(*variable);
  bool alwaysFails = isAlone && reader->getParentOp() == function &&
                     !current.contains(variable);
  if (alwaysFails || !variable->isAssigned) {
    refuse(reader) << message;
    return state.value;
  }
  Type string = builder.getType<tg::StringType>();
  Value text = createConstant(
      builder, reader->getLoc(),
      DenseStringElementsAttr::get(RankedTensorType::get({}, string),
                                   StringRef(message)));
  tg::NodeOp::create(builder, reader->getLoc(), TypeRange(),
                     ValueRange{state.isSet, text}, "Assert",
                     tg::getNodeName(reader->getLoc()),
                     builder.getDictionaryAttr(builder.getNamedAttr(
                         "T", builder.getTypeArrayAttr(string))),
                     nullptr)
      ->setDiscardableAttr(kKeepAttr, builder.getUnitAttr());
  return state.value;
}

void Threader::checkElements(Operation *op, Value value,
                             const Variable &variable) {
  Type element = getValueElementType(value);
  if (element != variable.type.getElementType() &&
      !isa<tg::UnknownType>(element))
    refuse(op) << "the variable '" << variable.name << "' holds "
               << variable.type.getElementType() << ", not " << element;
}

/// Gives `op` the values of the references that it takes.
void Threader::readOperands(Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    Variable *variable = lookup(operand.get());
    if (!variable)
      continue;
    auto node = dyn_cast<tg::NodeOp>(op);
    if (isa<tg::ResourceType>(getElementTypeOrSelf(operand.get())) &&
        !(node && (readsVariable(node.getOpType()) ||
                   node.getOpType() == kGradientsOp ||
                   updatesVariables(node.getOpType()))))
      refuse(op) << (node ? node.getOpType() : "an output")
                 << " cannot take the handle of the variable '"
                 << variable->name << "'; read the variable first";
    operand.set(read(variable, op));
  }
}

void Threader::create(tg::NodeOp node) {
  Variable *variable = lookup(node.getResult(0));
  if (!variable->creator)
    return;
  // A temporary variable counts as set, though its contents mean nothing.
  State &state = current[variable];
  state = {createConstant(builder, node.getLoc(), getZeros(variable->type)),
           {}};
  if (isVariable(node))
    state.isSet = createConstant(builder, node.getLoc(),
                                 getScalar(node.getContext(), false));
}

/// TensorFlow's Identity of a reference copies nothing, and updates are in
/// place. So its users see the variable as it is when they run.
void Threader::forward(tg::NodeOp node) {
  for (auto [input, output] :
       llvm::zip_equal(node.getInputs(), node.getOutputs())) {
    Variable *variable = lookup(input);
    if (handles.lookup(output))
      continue;
    if (variable && !variable->isReshaped) {
      aliases[output] = variable;
      continue;
    }
    Value value = variable ? read(variable, node) : input;
    Type element = getElementTypeOrSelf(value);
    Value copy = createNode(builder, node.getLoc(), "Identity", value, element,
                            {{"T", TypeAttr::get(element)}});
    copy.getDefiningOp()->setDiscardableAttrs(
        node->getDiscardableAttrDictionary());
    output.replaceAllUsesWith(copy);
  }
}

void Threader::assign(tg::NodeOp node) {
  Variable *variable = lookup(node.getInputs()[0]);
  bool validates = getBoolAttr(node, "validate_shape").value_or(false);
  if (validates && !variable->hasFixedShape() && !getState(variable).isSet)
    return update(node);

  Value value = node.getInputs()[1];
  checkElements(node, value, *variable);
  if (Variable *source = lookup(value))
    value = read(source, node);
  // The declared shape serves without making the old value needed.
  if (validates && variable->hasFixedShape())
    value = createEnsureShape(builder, node.getLoc(), value, variable->type);
  keep(value);
  current[variable] = {value, {}};
}

void Threader::update(tg::NodeOp node) {
  SmallVector<Variable *> variables;
  SmallVector<Type> types;
  for (auto [index, input] : llvm::enumerate(node.getInputs())) {
    if (!takesVariable(node, index))
      continue;
    variables.push_back(lookup(input));
    types.push_back(
        UnrankedTensorType::get(variables.back()->type.getElementType()));
  }
  SmallVector<Value> others =
      llvm::filter_to_vector(ValueRange(node.getOutputs()),
                             [&](Value output) { return !lookup(output); });
  llvm::append_range(types, ValueRange(others).getTypes());

  readOperands(node);
  tg::NodeOp pure = rebuildNode(node, types);
  pure->setDiscardableAttr(kUpdatesAttr, builder.getUnitAttr());
  keep(pure.getResult(0));
  for (auto [variable, value] : llvm::zip(variables, pure.getResults()))
    current[variable] = {value, {}};
  for (auto [from, to] :
       llvm::zip_equal(others, pure.getResults().take_back(others.size())))
    from.replaceAllUsesWith(to);
}

void Threader::threadNode(tg::NodeOp node) {
  StringRef opType = node.getOpType();
  OperandRange inputs = node.getInputs();
  Variable *first = inputs.empty() ? nullptr : lookup(inputs.front());
  bool isUnary = first && inputs.size() == 1 && node.getNumResults() == 1;
  if (makesHandle(node)) {
    create(node);
  } else if (isForwarder(node) &&
             llvm::any_of(inputs, [&](Value input) { return lookup(input); })) {
    forward(node);
  } else if (first && isAssignment(node)) {
    assign(node);
  } else if (first && updatesVariables(opType)) {
    update(node);
  } else if (isUnary && (opType == "VarIsInitializedOp" ||
                         opType == "IsVariableInitialized")) {
    node.getResult(0).replaceAllUsesWith(getIsSet(first, node.getLoc()));
  } else if (isUnary && (opType == "ReadVariableOp" ||
                         opType == "DestroyTemporaryVariable")) {
    checkElements(node, node.getResult(0), *first);
    node.getResult(0).replaceAllUsesWith(read(first, node));
  } else if (!first || opType != "DisableCopyOnRead" ||
             node.getNumResults() > 0) {
    return readOperands(node);
  }
  replaced.push_back(node);
}

/// Replaces a loop or a branch with one that passes on no handles, and does
/// pass on the variables that it updates.
void Threader::threadRegions(Operation *op) {
  auto loop = dyn_cast<tg::WhileOp>(op);
  BitVector isHandle;
  SmallVector<Value> kept;
  for (Value result : op->getResults()) {
    isHandle.push_back(handles.lookup(result) != nullptr);
    if (!isHandle.back())
      kept.push_back(result);
  }
  SmallVector<Variable *> variables = handles.getUpdated(op);
  SmallVector<Type> types(ValueRange(kept).getTypes());
  // A variable that is set stays so, and needs no flag from then on.
  SetVector<Variable *> flagged;
  for (Variable *variable : variables) {
    types.push_back(UnrankedTensorType::get(variable->type.getElementType()));
    if (getState(variable).isSet)
      flagged.insert(variable);
  }
  types.append(flagged.size(), UnrankedTensorType::get(builder.getI1Type()));
  ArrayRef<Type> addedTypes = ArrayRef(types).drop_front(kept.size());

  auto send = [&](Operation *sender) {
    builder.setInsertionPoint(sender);
    sender->eraseOperands(isHandle);
    readOperands(sender);
    for (Variable *variable : variables)
      sender->insertOperands(sender->getNumOperands(),
                             getState(variable).value);
    for (Variable *variable : flagged)
      sender->insertOperands(sender->getNumOperands(),
                             getIsSet(variable, op->getLoc()));
  };
  auto receive = [&](ValueRange values) {
    values = values.take_back(addedTypes.size());
    for (auto [variable, value] : llvm::zip(variables, values))
      current[variable] = {value, {}};
    for (auto [variable, isSet] :
         llvm::zip_equal(flagged, values.take_back(flagged.size())))
      current[variable].isSet = isSet;
  };

  if (loop)
    send(loop);
  else
    readOperands(op);
  States before = current;
  DenseSet<Variable *> maybeUnset;
  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    if (loop) {
      block.addArguments(addedTypes,
                         SmallVector(addedTypes.size(), op->getLoc()));
      receive(block.getArguments());
    }
    threadBlock(block);
    if (isa<tg::YieldOp>(block.getTerminator()))
      send(block.getTerminator());
    else
      readOperands(block.getTerminator());
    for (Variable *variable : flagged)
      if (getState(variable).isSet)
        maybeUnset.insert(variable);
    current = before;
  }

  builder.setInsertionPoint(op);
  Operation *rebuilt = builder.insert(
      Operation::create(op->getLoc(), op->getName(), types, op->getOperands(),
                        op->getDiscardableAttrDictionary(),
                        op->getPropertiesStorage(), {}, op->getNumRegions()));
  for (auto [to, from] :
       llvm::zip_equal(rebuilt->getRegions(), op->getRegions()))
    to.takeBody(from);
  for (auto [from, to] : llvm::zip(kept, rebuilt->getResults()))
    from.replaceAllUsesWith(to);
  receive(rebuilt->getResults());
  for (Variable *variable : flagged)
    if (!maybeUnset.contains(variable))
      current[variable].isSet = {};
  replaced.push_back(op);
}

/// Leaves the terminator to the caller, and the builder before it.
void Threader::threadBlock(Block &block) {
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(block.without_terminator()))) {
    builder.setInsertionPoint(op);
    if (op->getParentOp() == function)
      watchVariables(op);
    if (auto node = dyn_cast<tg::NodeOp>(op))
      threadNode(node);
    else if (isLoopOrBranch(op))
      threadRegions(op);
    else
      readOperands(op);
  }
  builder.setInsertionPoint(block.getTerminator());
}

FailureOr<ThreadedFunction> Threader::run() {
  for (Value x : findDifferentiatedInputs(function)) {
    takesGradients = true;
    if (Variable *variable = lookup(x))
      watches[variable] = nullptr;
  }
  threadBlock(function.front());
  readOperands(function.front().getTerminator());
  if (hasFailed)
    return failure();
  current.remove_if([](const auto &entry) { return entry.first->creator; });
  return ThreadedFunction{function, std::move(atStart), std::move(current)};
}

void Threader::eraseHandles() {
  for (Operation *op : replaced)
    op->dropAllReferences();
  function.walk([&](Block *block) {
    block->eraseArguments(
        [&](BlockArgument argument) { return handles.lookup(argument); });
  });
  for (Operation *op : replaced)
    op->erase();
}

FailureOr<std::vector<ThreadedFunction>>
threadVariables(ArrayRef<func::FuncOp> functions, const Handles &handles) {
  std::deque<Threader> threaders;
  std::vector<ThreadedFunction> results;
  for (func::FuncOp function : functions) {
    FailureOr<ThreadedFunction> threaded =
        threaders.emplace_back(function, handles, functions.size() == 1).run();
    if (failed(threaded))
      return failure();
    results.push_back(std::move(*threaded));
  }
  for (Threader &threader : threaders)
    threader.eraseHandles();
  return results;
}

} // namespace mlir::graft::tf
