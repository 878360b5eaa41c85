#include "Activity.h"

namespace mlir::graft::tg {

static bool canHaveGradient(Value value) {
  return isa<FloatType, ComplexType, ListType>(getElementTypeOrSelf(value));
}

static bool takesMutableList(Operation *op) {
  return op->getNumOperands() > 0 &&
         isa<MutableListType>(op->getOperand(0).getType());
}

/// Whether the results of `op` stay as they are when its operands change a
/// little.
static bool isFlat(Operation *op) {
  return isa<CeilOp, FloorDivOp, FloorOp, ListZerosLikeOp, RoundOp, SignOp,
             StopGradientOp>(op);
}

/// The floats whose bits went into the input of `bitcast`.
static SmallVector<Value> findFloatsBehind(BitcastOp bitcast) {
  SmallVector<Value> floats;
  SetVector<Value> seen;
  seen.insert(bitcast.getInput());
  for (size_t next = 0; next < seen.size(); ++next) {
    Value value = seen[next];
    Operation *op = value.getDefiningOp();
    if (canHaveGradient(value))
      floats.push_back(value);
    else if (op && !isa<DimOp>(op))
      for (Value operand : op->getOperands())
        if (isa<BitcastOp>(op) || !canHaveGradient(operand))
          seen.insert(operand);
  }
  return floats;
}

SmallVector<Value> Activity::getSources(Value value) const {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  if (!op->getBlock() || !scope->findAncestorOpInBlock(*op) || isFlat(op))
    return {};
  unsigned index = argument ? argument.getArgNumber()
                            : cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<WhileOp>(op)) {
    if (!argument)
      return {loop.getBody().getArgument(index)};
    return {loop.getInits()[index], loop.getYieldOp().getOperand(index)};
  }
  if (isConditional(op))
    return llvm::map_to_vector(
        getYields(op), [&](YieldOp yield) { return yield.getOperand(index); });
  if (auto custom = dyn_cast<CustomGradientOp>(op))
    return custom.getInputs();
  if (auto prevent = dyn_cast<PreventGradientOp>(op))
    return prevent.getInputs();
  if (auto bitcast = dyn_cast<BitcastOp>(op))
    return findFloatsBehind(bitcast);
  if (takesMutableList(op))
    return sharedElements;
  return op->getOperands();
}

Activity::Activity(GradientOp request) : scope(request->getBlock()) {
  scope->walk([&](Operation *op) {
    if (takesMutableList(op) &&
        isa<ListScatterOp, ListSplitOp, ListWriteOp>(op))
      sharedElements.push_back(op->getOperands().back());
  });

  SetVector<Value> useful(llvm::from_range, request.getYs());
  DenseMap<Value, SmallVector<Value, 2>> dependents;
  for (size_t next = 0; next < useful.size(); ++next)
    for (Value source : getSources(useful[next]))
      if (canHaveGradient(source)) {
        dependents[source].push_back(useful[next]);
        useful.insert(source);
      }

  SmallVector<Value> pending = request.getXs();
  while (!pending.empty())
    if (Value value = pending.pop_back_val();
        useful.contains(value) && active.insert(value).second)
      pending.append(dependents.lookup(value));
}

bool Activity::passesOn(Value result) const {
  return llvm::any_of(getSources(result),
                      [&](Value source) { return isActive(source); });
}

void Activity::extendTo(const IRMapping &copies) {
  for (auto [original, copy] : copies.getValueMap())
    if (isActive(original))
      active.insert(copy);
}

} // namespace mlir::graft::tg
