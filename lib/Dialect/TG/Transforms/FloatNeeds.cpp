#include "FloatNeeds.h"

#include "graft/Support/Storage.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::graft::tg {

void forEachFloat(ElementsAttr constant, function_ref<void(APFloat)> visit) {
  if (auto splat = dyn_cast<SplatElementsAttr>(constant))
    return visit(splat.getSplatValue<APFloat>());
  auto type = cast<FloatType>(constant.getElementType());
  size_t width = getStorageBytes(type);
  SmallVector<char> scratch;
  for (ArrayRef<char> bytes = getStoredBytes(constant, scratch);
       bytes.size() >= width; bytes = bytes.drop_front(width)) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), width);
    visit(APFloat(type.getFloatSemantics(), APInt(type.getWidth(), bits)));
  }
}

static bool isElementwise(Operation *op) {
  return op->hasTrait<ElementwiseTrait>();
}

static bool accumulates(Operation *op) {
  auto grows = [](std::optional<Reduction> kind) {
    return kind == Reduction::sum || kind == Reduction::prod;
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case<ReduceOp, ReduceWindowOp, ScanOp, ScatterOp>(
          [&](auto typed) { return grows(typed.getKind()); })
      .Default([](Operation *) { return false; });
}

/// Whether the result of `op` fits any float type, whatever its operands.
static bool isBounded(Operation *op) {
  return isa<Atan2Op, AtanOp, CosOp, ErfOp, ErfcOp, SigmoidOp, SignOp, SinOp,
             TanhOp>(op);
}

FloatNeeds::FloatNeeds(func::FuncOp function, FloatType target,
                       function_ref<StringRef(Operation *)> whyPinned)
    : target(target) {
  function.walk([&](Operation *op) {
    seed(op);
    if (StringRef reason = whyPinned(op); !reason.empty())
      for (Value result : op->getResults())
        raise(result, {Width::Exact, reason});
  });
  while (!changed.empty())
    propagate(changed.pop_back_val());
}

void FloatNeeds::raise(Value value, Need need) {
  if (!holdsFloats(value) || get(value).width >= need.width)
    return;
  needs[getVariable(value)] = need;
  changed.push_back(getVariable(value));
}

void FloatNeeds::seed(Operation *op) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return seedConstant(constant);
  if (auto loop = dyn_cast<WhileOp>(op))
    return seedLoop(loop);
  if (accumulates(op)) {
    // Its terms too: the squares of a norm overflow before their sum does.
    Need need = {Width::Wide, "a sum or product, or a term of one"};
    raise(op->getResult(0), need);
    for (Value operand : op->getOperands())
      widenSources(operand, need, isElementwise);
  } else if (isa<CoshOp, ExpOp, Expm1Op, LgammaOp, PowOp, SinhOp>(op)) {
    raise(op->getResult(0), {Width::Wide, "a function that soon overflows"});
  } else if (isa<CholeskyOp, LUOp, TriangularSolveOp>(op)) {
    raise(op->getResult(0), {Width::Wide, "a linear system"});
  } else if (auto cast = dyn_cast<CastOp>(op)) {
    Type from = getElementTypeOrSelf(cast.getInput());
    if (from.isInteger() && from.getIntOrFloatBitWidth() > 8)
      raise(cast, {Width::Wide, "a count or position"});
    else if (cast.getType().getElementType().isInteger())
      widenSources(cast.getInput(), {Width::Wide, "a count or position"},
                   isElementwise);
  }
}

/// Small elements may round to zero beside large ones, but not all of them.
void FloatNeeds::seedConstant(ConstantOp op) {
  if (!holdsFloats(op))
    return;
  bool overflows = false, hasNormal = false, hasTiny = false;
  forEachFloat(op.getValue(), [&](APFloat number) {
    if (!number.isFiniteNonZero())
      return;
    bool isInexact = false;
    number.convert(target.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &isInexact);
    overflows |= number.isInfinity();
    (number.isNormal() ? hasNormal : hasTiny) = true;
  });
  if (overflows)
    raise(op, {Width::Huge, "it follows from a constant that is too large"});
  else if (hasTiny && !hasNormal)
    raise(op, {Width::Exact, "it follows from a constant that is too small"});
}

/// With too few digits, a counter or an error could stall short of its limit.
void FloatNeeds::seedLoop(WhileOp loop) {
  for (auto [variable, next] :
       llvm::zip_equal(loop.getBodyBlock()->getArguments(),
                       loop.getYieldOp().getValues())) {
    Operation *step = next.getDefiningOp();
    if (!isa_and_present<AddOp, SubOp>(step) || getRank(next) > 0 ||
        !llvm::is_contained(step->getOperands(), variable))
      continue;
    Value amount = step->getOperand(step->getOperand(0) == variable ? 1 : 0);
    if (!loop->isAncestor(amount.getParentBlock()->getParentOp()) ||
        amount.getDefiningOp<ConstantOp>())
      for (Value counter : {Value(variable), next})
        raise(counter, {Width::Exact, "a loop counter"});
  }
  widenSources(loop.getConditionOp().getCondition(),
               {Width::Exact, "a loop's condition depends on it"},
               [](Operation *) { return true; });
}

void FloatNeeds::widenSources(Value value, Need need,
                              bool (*follows)(Operation *)) {
  SmallVector<Value> pending{value};
  while (!pending.empty()) {
    auto source = dyn_cast<OpResult>(getVariable(pending.pop_back_val()));
    if (!source || !traced.insert({source, need.reason}).second ||
        !(holdsFloats(source) || getElementTypeOrSelf(source).isInteger(1)) ||
        !follows(source.getOwner()) || isa<ConstantOp>(source.getOwner()))
      continue;
    raise(source, need);
    if (source.getOwner()->getNumRegions() == 0)
      llvm::append_range(pending, source.getOwner()->getOperands());
    for (OpOperand *sender : getSenders(source))
      pending.push_back(sender->get());
  }
}

/// What is wide stays so up to a bounded function or a product with weights, so
/// that a whole normalization or softmax is.
void FloatNeeds::propagate(Value value) {
  Need need = get(value);
  if (isBounded(value.getDefiningOp()))
    return;
  SmallVector<Value> aliases{value};
  if (auto loop = value.getDefiningOp<WhileOp>())
    for (Region &region : loop->getRegions())
      aliases.push_back(
          region.getArgument(cast<OpResult>(value).getResultNumber()));
  bool isConstant = value.getDefiningOp<ConstantOp>() != nullptr;
  if (need.width == Width::Exact && !isConstant)
    need.width = Width::Wide;

  for (Value alias : aliases) {
    for (OpOperand &use : alias.getUses()) {
      Operation *user = use.getOwner();
      Need passed = need;
      // A masked logit's exponential is merely small.
      if (isa<ExpOp>(user))
        passed.width = Width::Wide;
      if (Value receiver = getReceiver(use))
        raise(receiver, passed);
      else if (user->getNumResults() > 0 && user->getNumRegions() == 0 &&
               (passed.width > Width::Wide || !isa<ConvOp, MatMulOp>(user)))
        raise(user->getResult(0), passed);
    }
  }
}

} // namespace mlir::graft::tg
