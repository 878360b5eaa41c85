#include "graft/Editing/Editor.h"

#include "FactCache.h"
#include "NameTable.h"
#include "OpenForm.h"
#include "Structure.h"
#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"

namespace mlir::graft::edit {

Editor::Editor(ModuleOp module)
    : module(module), facts(std::make_unique<FactCache>(module.getContext())),
      structure(std::make_unique<Structure>()) {
  openModule(module);
}

Editor::~Editor() {
  // Only those that are in no other op, which would free them too.
  for (Operation *op : llvm::filter_to_vector(
           detached, [](Operation *op) { return !op->getBlock(); }))
    op->destroy();
}

void Editor::finish() {
  // Closing rebuilds nodes, so those that a rollback returned must not be
  // freed.
  for (Operation *op : llvm::to_vector(detached))
    if (op->getBlock())
      detached.erase(op);
  closeModule(module, formerNames);
}

OwningOpRef<ModuleOp> Editor::snapshot() const {
  OwningOpRef<ModuleOp> copy = cast<ModuleOp>(module->clone());
  closeModule(*copy, formerNames);
  return copy;
}

bool mayChangeShapes(Type from, Type to) {
  // Sizes are read from scalars and from small arrays of integers, and a handle
  // has shapes behind it.
  auto type = dyn_cast<RankedTensorType>(from);
  return from != to || !type || !tf::isNumeric(type.getElementType()) ||
         type.getRank() == 0 ||
         (type.getElementType().isInteger() && type.getRank() <= 2);
}

Location withName(Location location, const Twine &name) {
  auto named = dyn_cast<NameLoc>(location);
  return NameLoc::get(StringAttr::get(location.getContext(), name),
                      named ? named.getChildLoc() : location);
}

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

NameTable &Editor::getNames(Block *body) {
  std::unique_ptr<NameTable> &table = names[body];
  if (!table)
    table = std::make_unique<NameTable>(body);
  return *table;
}

Operation *Editor::findOp(Block *body, StringRef name) {
  return getNames(body).find(name);
}

std::string Editor::makeUniqueName(Block *body, StringRef name, bool reserve) {
  return getNames(body).makeUnique(name, reserve ? this : nullptr);
}

tf::TensorFacts Editor::getFacts(Value tensor) { return facts->get(tensor); }

Type Editor::getType(Value tensor) {
  return isa<TensorType>(tensor.getType()) ? getFacts(tensor).type
                                           : tensor.getType();
}

std::string Editor::findMisfit(tg::NodeOp node) {
  return facts->findMisfit(node);
}

const Frame *Editor::getFrame(Operation *op) {
  return structure->getPlace(op).frame;
}

const Frame *Editor::getOutputFrame(Operation *op) {
  return structure->getPlace(op).outputFrame;
}

//===----------------------------------------------------------------------===//
// Changes
//===----------------------------------------------------------------------===//

void Editor::willChange(Operation *op) {
  assert(!savepoints.empty() && "a change needs a transaction");
  if (isGraph(op->getBlock()))
    structure->survey(op->getBlock());
  changed.insert(op);
}

void Editor::didChange(Operation *op) { facts->refresh(op); }

void Editor::attach(Operation *op, Block *block, Block::iterator position) {
  bool isInBody = block != module.getBody();
  NameTable *table = isInBody ? &getNames(getBody(block)) : nullptr;
  block->getOperations().insert(position, op);
  if (table)
    table->add(op);
  // MLIR numbers a last op for free, but renumbers the block for two at once.
  if (op == &block->back() && block->isOpOrderValid())
    (void)block->front().isBeforeInBlock(op);
}

std::function<void()> Editor::detach(Operation *op) {
  if (op->getBlock() != module.getBody())
    getNames(getBody(op->getBlock())).remove(op);
  SmallVector<std::tuple<Operation *, unsigned, Value>> edges;
  op->walk([&](Operation *inner) {
    facts->forget(inner);
    for (OpOperand &use : inner->getOpOperands())
      edges.emplace_back(inner, use.getOperandNumber(), use.get());
  });
  for (auto [user, index, value] : edges)
    user->getOpOperand(index).drop();
  op->remove();
  detached.insert(op);
  return [edges = std::move(edges)] {
    for (auto [user, index, value] : edges)
      user->setOperand(index, value);
  };
}

void Editor::giveUpName(Operation *op) {
  std::pair name(getFunctionName(op->getBlock()), getName(op));
  if (formerNames.insert(name).second)
    onRollBack([this, name] { formerNames.erase(name); });
}

void Editor::insert(Operation *op, Block *block) {
  if (isGraph(block))
    structure->survey(block);
  bool hasEnd = !block->empty() && isTerminator(&block->back());
  attach(op, block, hasEnd ? std::prev(block->end()) : block->end());
  if (block != module.getBody())
    changed.insert(op);
  if (auto node = dyn_cast<tg::NodeOp>(op);
      node && node.getNodeAttrs().contains(kOutputShapesAttr))
    undeclared.clear();
  else if (llvm::any_of(op->getOperands(), [&](Value input) {
             return undeclared.contains(input.getDefiningOp());
           }))
    undeclared.insert(op);
  onRollBack([this, op] { detach(op); });
}

LogicalResult Editor::erase(ArrayRef<Operation *> ops) {
  OpSet doomed(ops.begin(), ops.end());
  OpSet waiting;
  for (Operation *op : doomed) {
    for (OpOperand &use : op->getUses()) {
      Operation *user = use.getOwner();
      if (isWithin(user, doomed))
        continue;
      if (isa<tg::ControlType>(use.get().getType())) {
        waiting.insert(user);
        continue;
      }
      return emitError(op->getLoc())
             << "'" << getName(use.get()) << "' is still "
             << (isTerminator(user) ? "a result"
                                    : "used by '" + getName(user).str() + "'")
             << "; reroute its users first, or delete them with it";
    }
    if (isArgument(op))
      return emitError(op->getLoc()) << "a function's argument stays with it";
  }
  for (Operation *user : waiting) {
    Ops sources = getControlInputs(user);
    llvm::erase_if(sources, [&](Operation *op) { return doomed.contains(op); });
    setEdges(user, getInputs(user), sources);
  }
  for (Operation *op : doomed) {
    if (isWithin(op->getParentOp(), doomed))
      continue;
    Block *block = op->getBlock();
    if (isGraph(block)) {
      structure->survey(block);
      giveUpName(op);
    }
    Block::iterator next = std::next(op->getIterator());
    onRollBack([this, op, block, next, restore = detach(op)] {
      restore();
      attach(op, block, next);
    });
  }
  return success();
}

Value Editor::conform(Value tensor, Type expected, Block *block) {
  Type type = tensor.getType();
  if (!isa<TensorType>(type) || !tg::areCompatible(type, expected) ||
      tg::meetTypes(type, expected) == type)
    return tensor;
  OpBuilder builder(getContext());
  auto check = tg::EnsureShapeOp::create(builder, tensor.getLoc(),
                                         tg::meetTypes(type, expected), tensor);
  insert(check, block);
  return check;
}

void Editor::setInput(OpOperand &input, Value tensor) {
  Operation *user = input.getOwner();
  Value previous = input.get();
  willChange(user);
  if (isGraph(user->getBlock())) {
    if (undeclared.contains(tensor.getDefiningOp()) ||
        mayChangeShapes(getType(previous), getType(tensor)))
      distrustShapes(user);
  } else {
    tensor = conform(tensor, previous.getType(), user->getBlock());
  }
  input.set(tensor);
  didChange(user);
  onRollBack([this, user, index = input.getOperandNumber(), previous] {
    user->setOperand(index, previous);
    didChange(user);
  });
}

void Editor::setEdges(Operation *op, ValueRange inputs,
                      ArrayRef<Operation *> controlInputs) {
  willChange(op);
  Values edges(inputs);
  for (Operation *source : controlInputs)
    edges.push_back(cast<tg::NodeOp>(source).getControlOutput());
  onRollBack([this, op, previous = Values(op->getOperands())] {
    op->setOperands(previous);
    didChange(op);
  });
  op->setOperands(edges);
  didChange(op);
}

void Editor::setAttrs(tg::NodeOp node, DictionaryAttr attrs,
                      TypeRange elementTypes) {
  willChange(node);
  auto set = [this, node](DictionaryAttr attrs, TypeRange types) mutable {
    node.setNodeAttrsAttr(attrs);
    for (auto [output, type] : llvm::zip_equal(node.getOutputs(), types))
      output.setType(type);
    didChange(node);
  };
  SmallVector<Type> types(node.getOutputs().getTypes());
  onRollBack([set, types, previous = node.getNodeAttrs()]() mutable {
    set(previous, types);
  });
  for (auto [output, type, element] :
       llvm::zip(node.getOutputs(), types, elementTypes)) {
    if (getElementTypeOrSelf(type) != element)
      changed.insert_range(output.getUsers());
    type = cast<TensorType>(type).clone(element);
  }
  if (attrs.contains(kOutputShapesAttr))
    undeclared.clear();
  set(attrs, types);
}

void Editor::setOpType(tg::NodeOp node, StringRef opType) {
  willChange(node);
  auto set = [this, node](StringRef opType) mutable {
    node.setOpType(opType);
    facts->forget(node);
  };
  onRollBack([set, previous = node.getOpType()]() mutable { set(previous); });
  set(opType);
}

void Editor::setDevice(tg::NodeOp node, StringRef device) {
  onRollBack([node, previous = node.getDeviceAttr()]() mutable {
    node.setDeviceAttr(previous);
  });
  node.setDevice(device.empty() ? std::nullopt : std::optional(device));
}

void Editor::rename(tg::NodeOp node, StringRef name) {
  auto set = [this, node](StringRef name) mutable {
    NameTable &table = getNames(getBody(node->getBlock()));
    table.remove(node);
    node.setNodeName(name);
    node->setLoc(withName(node.getLoc(), name));
    table.add(node);
  };
  onRollBack([set, previous = node.getNodeName()]() mutable { set(previous); });
  giveUpName(node);
  set(name);
}

void Editor::distrustShapes(Operation *op) {
  distrusted.push_back(op);
  onRollBack([this] { distrusted.pop_back(); });
}

} // namespace mlir::graft::edit
