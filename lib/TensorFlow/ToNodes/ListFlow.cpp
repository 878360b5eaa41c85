#include "ListFlow.h"

namespace mlir::graft::tf {

Value getSubjectList(Operation *op) {
  if (!op->getName().getStringRef().starts_with("tg.list_"))
    return {};
  return isa<tg::ListCreateOp>(op) ? op->getResult(0) : op->getOperand(0);
}

unsigned ListFlow::add(Value list) {
  auto [entry, isNew] = numbers.try_emplace(list, groups.size());
  if (isNew)
    groups.push_back({entry->second, {}});
  return find(entry->second);
}

unsigned ListFlow::find(unsigned group) {
  while (groups[group].parent != group)
    group = groups[group].parent = groups[groups[group].parent].parent;
  return group;
}

bool ListFlow::unite(unsigned first, unsigned second) {
  first = find(first);
  second = find(second);
  if (first == second)
    return false;
  groups[second].parent = first;
  for (auto [type, inner] : std::exchange(groups[second].inner, {}))
    holds(first, type, inner);
  return true;
}

void ListFlow::holds(unsigned outer, Type type, unsigned inner) {
  auto &known = groups[find(outer)].inner;
  for (auto [knownType, group] : known)
    if (knownType == type) {
      unite(group, inner);
      return;
    }
  known.emplace_back(type, inner);
}

void ListFlow::connect(ValueRange sent, ValueRange received) {
  for (auto [from, to] : llvm::zip(sent, received))
    if (tg::isList(from.getType()) && tg::isList(to.getType()))
      unite(add(from), add(to));
}

std::optional<unsigned> ListFlow::getInner(unsigned group) {
  for (auto [type, inner] : groups[group].inner)
    if (isa<tg::ListType>(type))
      return find(inner);
  return std::nullopt;
}

ListFlow::ListFlow(func::FuncOp function) {
  SmallVector<tg::ListGradientOp> gradients;
  function.walk([&](Operation *op) {
    if (isa<tg::YieldOp>(op))
      connect(op->getOperands(), op->getParentOp()->getResults());
    if (isa<tg::WhileOp>(op)) {
      connect(op->getOperands(), op->getResults());
      for (Region &region : op->getRegions())
        connect(region.getArguments(), op->getResults());
    }
    Value list = getSubjectList(op);
    if (!list)
      return;
    add(list);
    Value element;
    if (auto gradient = dyn_cast<tg::ListGradientOp>(op)) {
      add(gradient);
      gradients.push_back(gradient);
    } else if (auto read = dyn_cast<tg::ListReadOp>(op)) {
      element = read.getResult();
    } else {
      connect(list, op->getResults());
    }
    if (auto write = dyn_cast<tg::ListWriteOp>(op))
      element = write.getElement();
    if (element && tg::isList(element.getType()))
      holds(add(list), element.getType(), add(element));
  });

  // A list has one gradient for each source, which may have its own.
  for (bool isChanged = true; std::exchange(isChanged, false);) {
    DenseMap<std::pair<unsigned, StringAttr>, unsigned> known;
    for (tg::ListGradientOp op : gradients) {
      std::pair key(getGroup(op.getList()), op.getSourceAttr());
      isChanged |=
          unite(known.insert({key, getGroup(op)}).first->second, getGroup(op));
    }
  }
}

Operation *appendResults(Operation *op, ValueRange more) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  llvm::append_range(state.types, more.getTypes());
  for (Region &region : op->getRegions()) {
    if (isa<tg::WhileOp>(op))
      for (Value value : more)
        region.addArgument(value.getType(), op->getLoc());
    state.addRegion()->takeBody(region);
  }
  if (isa<tg::WhileOp>(op))
    state.addOperands(more);
  Operation *longer = OpBuilder(op).create(state);
  op->replaceAllUsesWith(longer->getResults().drop_back(more.size()));
  op->erase();
  return longer;
}

} // namespace mlir::graft::tf
