#include "Handles.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Variables.h"

namespace mlir::graft::tf {

ElementsAttr Variable::getInitialValue() const {
  if (saved)
    return dyn_cast<ElementsAttr>(saved);
  // A graph that runs the initializer may also ask whether it has yet.
  return runsInitializer ? nullptr : initializer;
}

bool makesHandle(Operation *op) {
  return isVariable(op) ||
         (isNode(op, "TemporaryVariable") && op->getNumResults() == 1);
}

bool isLoopOrBranch(Operation *op) {
  return op->getNumRegions() > 0 &&
         isa_and_present<tg::TGDialect>(op->getDialect());
}

bool isForwarder(Operation *op) {
  return (isNode(op, "Identity") || isNode(op, "IdentityN") ||
          isNode(op, "StopGradient")) &&
         op->getNumOperands() == op->getNumResults();
}

static bool isHandleType(Type element) {
  return isa<tg::RefType, tg::ResourceType>(element);
}

bool takesVariable(tg::NodeOp update, unsigned input) {
  std::optional<Ports> ports =
      OpSignature::find(update.getOpType())->getInputs(update.getNodeAttrs());
  return ports && input < ports->elementTypes.size() &&
         isHandleType(ports->elementTypes[input]);
}

SmallVector<Variable *> Handles::getUpdated(Operation *op) const {
  auto found = updated.find(op);
  return found == updated.end() ? SmallVector<Variable *>()
                                : llvm::to_vector(found->second);
}

void Handles::forward(Value from, Value to) {
  if (Variable *variable = lookup(from);
      variable && isHandleType(getElementTypeOrSelf(to)))
    variablesByHandle[to] = variable;
}

LogicalResult Handles::declare(tg::NodeOp node) {
  TensorType type = getDeclaredType(node);
  if (!type)
    return emitError(node.getLoc())
           << "this " << node.getOpType() << " needs the attribute 'dtype'";
  StringRef name = getVariableName(node);
  Variable *variable = nullptr;
  if (!isVariable(node) || isAnonymous(node)) {
    variable = &variables.emplace_back(name, node, type);
    variable->creator = node;
  } else {
    Variable *&named = variablesByName[name];
    variable = named =
        named ? named : &variables.emplace_back(name, node, type);
  }
  if (variable->type.getElementType() != type.getElementType())
    return emitError(node.getLoc())
           << "the variable '" << name << "' is declared both as "
           << variable->type << " and as " << type
           << "; give one of them another shared_name";
  if (Attribute saved = node->getAttr(kSavedAttr))
    variable->saved = saved;
  if (auto initializer = node->getAttrOfType<ElementsAttr>(kInitializerAttr))
    variable->initializer = initializer;
  variablesByHandle[node.getResult(0)] = variable;
  return success();
}

LogicalResult Handles::visitUpdate(tg::NodeOp node) {
  for (auto [index, input] : llvm::enumerate(node.getInputs())) {
    if (!takesVariable(node, index))
      continue;
    Variable *variable = lookup(input);
    if (!variable)
      return emitError(node.getLoc())
             << "input " << index << " of this " << node.getOpType()
             << " must be one variable, known at compile time; a variable that "
                "is fed, or chosen by a branch, cannot be updated";
    variable->isUpdated = true;
    for (Operation *parent = node->getParentOp();
         !isa<func::FuncOp>(parent) &&
         !(variable->creator && parent->isAncestor(variable->creator));
         parent = parent->getParentOp())
      updated[parent].insert(variable);
  }
  if (node.getInputs().empty() || !lookup(node.getInputs().front()))
    return emitError(node.getLoc())
           << "this " << node.getOpType() << " has no variable";

  Value handle = node.getInputs().front();
  for (Value output : node.getOutputs())
    forward(handle, output);
  if (isAssignment(node)) {
    Variable &variable = *lookup(handle);
    variable.isAssigned = true;
    variable.runsInitializer |=
        isInitializer(node, tg::getNodeName(variable.location));
    variable.isReshaped |= node.getOpType() == "Assign" &&
                           getBoolAttr(node, "validate_shape") == false;
  }
  return success();
}

static LogicalResult refuseChoice(Operation *op, const Variable &variable) {
  return emitError(op->getLoc())
         << "whether this gives the variable '" << variable.name
         << "' is not known until run time; pass on its value, and not its "
            "handle";
}

LogicalResult Handles::visitLoop(tg::WhileOp loop) {
  for (auto [index, init] : llvm::enumerate(loop.getInits())) {
    forward(init, loop.getCond().getArgument(index));
    forward(init, loop.getBody().getArgument(index));
    forward(init, loop.getResult(index));
  }
  if (failed(visitRegions(loop)))
    return failure();
  for (auto [result, next] :
       llvm::zip_equal(loop.getResults(), loop.getYieldOp().getValues()))
    if (isHandleType(getElementTypeOrSelf(result)) &&
        lookup(result) != lookup(next))
      return refuseChoice(loop, *lookup(lookup(result) ? Value(result) : next));
  return success();
}

LogicalResult Handles::visitBranches(Operation *op) {
  if (failed(visitRegions(op)))
    return failure();
  for (OpResult result : op->getResults()) {
    SetVector<Variable *> choices;
    for (Region &region : op->getRegions()) {
      Value yielded =
          region.front().getTerminator()->getOperand(result.getResultNumber());
      if (!isNode(yielded.getDefiningOp(), "FakeParam"))
        choices.insert(lookup(yielded));
    }
    Type element = getElementTypeOrSelf(result);
    auto *variable =
        llvm::find_if(choices, [](Variable *choice) { return choice; });
    if (!isHandleType(element) || variable == choices.end())
      continue;
    if (choices.size() == 1)
      variablesByHandle[result] = *variable;
    else if (isa<tg::ResourceType>(element))
      return refuseChoice(op, **variable);
    else // Branches that assign different references still give a value.
      result.setType(UnrankedTensorType::get(getValueElementType(result)));
  }
  return success();
}

LogicalResult Handles::visitRegions(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (failed(visit(&inner)))
        return failure();
  return success();
}

LogicalResult Handles::visit(Operation *op) {
  if (auto loop = dyn_cast<tg::WhileOp>(op))
    return visitLoop(loop);
  if (isLoopOrBranch(op))
    return visitBranches(op);
  auto node = dyn_cast<tg::NodeOp>(op);
  if (makesHandle(node))
    return declare(node);
  if (node && updatesVariables(node.getOpType()) &&
      !node->hasAttr(kUpdatesAttr))
    return visitUpdate(node);
  if (!isForwarder(node))
    return success();
  for (auto [input, output] :
       llvm::zip_equal(node.getInputs(), node.getOutputs())) {
    forward(input, output);
    if (isa<tg::RefType>(getElementTypeOrSelf(output)) &&
        !isa<tg::RefType>(getElementTypeOrSelf(input))) {
      output.setType(UnrankedTensorType::get(getValueElementType(output)));
      node.setOpType("Identity");
    }
  }
  return success();
}

LogicalResult Handles::add(func::FuncOp function) {
  return visitRegions(function);
}

} // namespace mlir::graft::tf
