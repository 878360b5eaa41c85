#include "graft/TensorFlow/Transforms/NodeUtils.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/TensorFlow/Transforms/Passes.h"

namespace mlir::graft::tf {

bool isEntry(Operation *function) {
  return function->hasAttr(kEntryAttr) ||
         SymbolTable::getSymbolName(function) == kMainFunction;
}

SmallVector<FunctionOpInterface> getEntries(ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<FunctionOpInterface>(), isEntry);
}

Value lookThroughIdentity(Value value) {
  while (isNode(value.getDefiningOp(), "Identity")) {
    OperandRange inputs = value.getDefiningOp<tg::NodeOp>().getInputs();
    // An Identity of a reference reads the variable at one moment.
    if (inputs.size() != 1 ||
        getElementTypeOrSelf(inputs[0]) != getElementTypeOrSelf(value))
      break;
    value = inputs[0];
  }
  return value;
}

Type getValueElementType(Value value) {
  Type type = getElementTypeOrSelf(value);
  auto reference = dyn_cast<tg::RefType>(type);
  return reference ? reference.getElementType() : type;
}

Value createNode(OpBuilder &builder, Location location, StringRef opType,
                 ValueRange inputs, Type elementType,
                 ArrayRef<NamedAttribute> attrs) {
  return tg::NodeOp::create(builder, location,
                            UnrankedTensorType::get(elementType), inputs,
                            opType, tg::getNodeName(location),
                            builder.getDictionaryAttr(attrs), nullptr)
      .getResult(0);
}

Value createConstant(OpBuilder &builder, Location location,
                     ElementsAttr value) {
  Type element = value.getElementType();
  return createNode(builder, location, "Const", {}, element,
                    {{"dtype", TypeAttr::get(element)}, {"value", value}});
}

Value createConstant(OpBuilder &builder, Location location, int32_t value) {
  auto type = RankedTensorType::get({}, builder.getI32Type());
  return createConstant(builder, location,
                        ElementsAttr(DenseElementsAttr::get(type, value)));
}

Value readAs(OpBuilder &builder, Location location, Value value,
             Type elementType) {
  if (!isa<tg::RefType>(getElementTypeOrSelf(value)) ||
      isa<tg::RefType>(elementType))
    return value;
  Type read = getValueElementType(value);
  return createNode(builder, location, "Identity", value, read,
                    {{"T", TypeAttr::get(read)}});
}

tg::NodeOp replaceWithIdentity(tg::NodeOp node, Value input) {
  OpBuilder builder(node);
  SmallVector<Value> edges{input};
  llvm::append_range(edges, node.getControlInputs());
  SmallVector<Value> results{node.getResult(0)};
  if (Value control = node.getControlOutput())
    results.push_back(control);

  auto identity = tg::NodeOp::create(
      builder, node.getLoc(), ValueRange(results).getTypes(), edges, "Identity",
      node.getNodeName(),
      builder.getDictionaryAttr(builder.getNamedAttr(
          "T", TypeAttr::get(getValueElementType(results[0])))),
      nullptr);
  identity->setDiscardableAttrs(node->getDiscardableAttrDictionary());
  for (auto [from, to] : llvm::zip_equal(results, identity.getResults()))
    from.replaceAllUsesWith(to);
  node.erase();
  return identity;
}

tg::NodeOp rebuildNode(tg::NodeOp node, TypeRange resultTypes) {
  OpBuilder builder(node);
  auto rebuilt =
      tg::NodeOp::create(builder, node.getLoc(), resultTypes, node.getEdges(),
                         node.getOpTypeAttr(), node.getNodeNameAttr(),
                         node.getNodeAttrs(), node.getDeviceAttr());
  rebuilt->setDiscardableAttrs(node->getDiscardableAttrDictionary());
  return rebuilt;
}

void eraseUses(Value edge) {
  while (!edge.use_empty()) {
    OpOperand &use = *edge.use_begin();
    use.getOwner()->eraseOperand(use.getOperandNumber());
  }
}

tg::IfOp rebuildIf(tg::IfOp op, TypeRange resultTypes) {
  OpBuilder builder(op);
  auto rebuilt =
      tg::IfOp::create(builder, op.getLoc(), resultTypes, op.getCondition());
  rebuilt->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rebuilt.getThenRegion().takeBody(op.getThenRegion());
  rebuilt.getElseRegion().takeBody(op.getElseRegion());
  return rebuilt;
}

void updateResultTypes(func::FuncOp function) {
  function.setType(function.getFunctionType().clone(
      function.getArgumentTypes(),
      function.front().getTerminator()->getOperandTypes()));
}

void pruneNodes(Block &body) {
  SetVector<Operation *> live;
  live.insert(body.getTerminator());
  for (size_t i = 0; i < live.size(); ++i)
    for (Value edge : live[i]->getOperands())
      if (Operation *source = edge.getDefiningOp())
        live.insert(source);

  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (live.contains(&op))
      continue;
    op.dropAllUses();
    op.erase();
  }
}

void forEachOperand(Operation *op, function_ref<void(OpOperand &)> visit) {
  op->walk([&](Operation *user) {
    for (OpOperand &operand : user->getOpOperands())
      visit(operand);
  });
}

static void reportCycle(ArrayRef<Operation *> cycle) {
  constexpr size_t kMaxShown = 10;
  InFlightDiagnostic diag = emitError(cycle.front()->getLoc())
                            << "the node depends on itself: ";
  for (Operation *op : cycle.take_front(kMaxShown))
    diag << "'" << tg::getNodeName(op->getLoc()) << "' needs ";
  if (cycle.size() > kMaxShown)
    diag << "... needs ";
  diag << "'" << tg::getNodeName(cycle.front()->getLoc())
       << "'; remove one of these edges";
}

FailureOr<SmallVector<Operation *>>
sortByDependence(ArrayRef<Operation *> ops) {
  return sortByDependence(ops, reportCycle);
}

FailureOr<SmallVector<Operation *>>
sortByDependence(ArrayRef<Operation *> ops,
                 function_ref<void(ArrayRef<Operation *>)> report) {
  enum class State : uint8_t { Unseen, OnPath, Sorted };
  DenseMap<Operation *, State> states;
  for (Operation *op : ops)
    states[op] = State::Unseen;

  // A depth-first search, in which an op is on the stack twice: to enter it,
  // and beneath its sources to leave it.
  SmallVector<Operation *> sorted;
  SmallVector<Operation *> path;
  SmallVector<std::pair<Operation *, bool>> stack;
  for (Operation *op : llvm::reverse(ops))
    stack.emplace_back(op, false);
  while (!stack.empty()) {
    auto [op, isLeaving] = stack.pop_back_val();
    State &state = states[op];
    if (isLeaving) {
      state = State::Sorted;
      sorted.push_back(path.pop_back_val());
      continue;
    }
    if (state == State::OnPath) {
      report({llvm::find(path, op), path.end()});
      return failure();
    }
    if (state == State::Sorted)
      continue;

    state = State::OnPath;
    path.push_back(op);
    stack.emplace_back(op, true);
    size_t firstSource = stack.size();
    bool isMerge = isNode(op, "Merge");
    forEachOperand(op, [&](OpOperand &operand) {
      Operation *source = operand.get().getDefiningOp();
      if (states.contains(source) &&
          !(isMerge && isNode(source, "NextIteration")))
        stack.emplace_back(source, false);
    });
    std::reverse(stack.begin() + firstSource, stack.end());
  }
  return sorted;
}

} // namespace mlir::graft::tf
