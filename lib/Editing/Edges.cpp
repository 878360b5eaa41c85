#include "graft/Editing/Edges.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::graft::edit {

bool isArgument(Operation *op) {
  return !op->getRawDictionaryAttrs().empty() &&
         op->getDiscardableAttr(kArgumentAttr);
}

bool isTerminator(Operation *op) {
  return !isa<tg::NodeOp>(op) && op->hasTrait<OpTrait::IsTerminator>();
}

bool isDeleted(Operation *op) {
  while (Operation *parent = op->getParentOp())
    op = parent;
  return !isa<ModuleOp>(op);
}

bool isGraph(Block *block) {
  return isa<tg::GraphOp, tg::FunctionOp>(block->getParentOp());
}

Block *getBody(Block *block) {
  while (!block->getParentOp()->hasTrait<OpTrait::IsIsolatedFromAbove>())
    block = block->getParentOp()->getBlock();
  return block;
}

Ops getOps(Block *body) {
  Ops ops;
  body->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isTerminator(op))
      ops.push_back(op);
  });
  return ops;
}

bool isWithin(Operation *op, const OpSet &ops) {
  while (op && !ops.contains(op))
    op = op->getParentOp();
  return op != nullptr;
}

StringRef getName(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(op);
  return node ? node.getNodeName() : tg::getNodeName(op->getLoc());
}

std::string suggestOps(Block *body, StringRef name) {
  return suggestNames(
      name, llvm::map_to_vector(getOps(body),
                                [](Operation *op) { return getName(op); }));
}

std::string getName(Value tensor) {
  if (auto result = dyn_cast<OpResult>(tensor))
    return (getName(result.getOwner()) + ":" + Twine(result.getResultNumber()))
        .str();
  auto argument = cast<BlockArgument>(tensor);
  unsigned index = argument.getArgNumber();
  Operation *owner = argument.getOwner()->getParentOp();
  auto function = dyn_cast<FunctionOpInterface>(owner);
  if (!function) {
    bool isBody = argument.getParentRegion()->getRegionNumber() > 0;
    return (getName(owner) + (isBody ? "/body:" : "/cond:") + Twine(index))
        .str();
  }
  auto name = function.getArgAttrOfType<StringAttr>(index, tg::kNameAttr);
  return name ? name.str() : "arg" + std::to_string(index);
}

StringRef getOpType(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(op);
  if (!node)
    return op->getName().getStringRef();
  return isArgument(op) ? "_Arg" : node.getOpType();
}

Values getInputs(Operation *op) {
  if (auto node = dyn_cast<tg::NodeOp>(op))
    return isArgument(op) ? Values() : Values(node.getInputs());
  if (auto terminator = dyn_cast<tg::ReturnOp>(op))
    return terminator.getInputs();
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  Values inputs = op->getOperands();
  llvm::append_range(inputs, captures);
  return inputs;
}

ResultRange getOutputs(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(op);
  return node ? node.getOutputs() : op->getResults();
}

Ops getControlInputs(Operation *op) {
  Ops sources;
  for (Value edge : op->getOperands())
    if (isa<tg::ControlType>(edge.getType()))
      sources.push_back(edge.getDefiningOp());
  return sources;
}

Ops getControlOutputs(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(op);
  Value control = node ? node.getControlOutput() : Value();
  return control ? getConsumers(control) : Ops();
}

Ops getConsumers(Value tensor) {
  Ops users;
  for (Operation *user : tensor.getUsers())
    if (!isTerminator(user))
      users.push_back(user);
  sortInGraphOrder(users);
  users.erase(llvm::unique(users), users.end());
  return users;
}

bool isBackEdge(OpOperand &use) {
  return tf::isNode(use.getOwner(), "Merge") &&
         tf::isNode(use.get().getDefiningOp(), "NextIteration");
}

static bool isBefore(Operation *lhs, Operation *rhs) {
  if (lhs->getBlock() == rhs->getBlock())
    return lhs != rhs && lhs->isBeforeInBlock(rhs);
  Operation *other = lhs->getBlock()->findAncestorOpInBlock(*rhs);
  if (other)
    return other == lhs || lhs->isBeforeInBlock(other);
  Operation *parent = lhs->getParentOp();
  for (Region &region : parent->getRegions())
    if (region.findAncestorOpInRegion(*rhs))
      return lhs->getParentRegion()->getRegionNumber() <
             region.getRegionNumber();
  return isBefore(parent, rhs);
}

void sortInGraphOrder(MutableArrayRef<Operation *> ops) {
  llvm::sort(ops, isBefore);
}

} // namespace mlir::graft::edit
