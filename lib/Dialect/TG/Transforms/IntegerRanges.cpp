#include "IntegerRanges.h"

#include "graft/Support/Storage.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::graft::tg {

using Range = llvm::ConstantRange;

static Range between(int64_t low, int64_t high) {
  return Range::getNonEmpty(APInt(64, low, /*isSigned=*/true),
                            APInt(64, high, /*isSigned=*/true) + 1);
}

static Range join(const Range &lhs, const Range &rhs) {
  return lhs.unionWith(rhs, Range::Signed);
}

static Range getRangeOfType(Value value) {
  auto type = dyn_cast<IntegerType>(getElementTypeOrSelf(value));
  if (!type || type.getWidth() == 64)
    return Range::getFull(64);
  Range own = Range::getFull(type.getWidth());
  return isSigned(type) ? own.signExtend(64) : own.zeroExtend(64);
}

static Range getRangeOfConstant(ElementsAttr constant) {
  if (auto splat = dyn_cast<SplatElementsAttr>(constant))
    return {splat.getSplatValue<APInt>()};
  int64_t low = INT64_MAX, high = INT64_MIN;
  SmallVector<char> scratch;
  for (ArrayRef<char> bytes = getStoredBytes(constant, scratch);
       bytes.size() >= sizeof(int64_t);
       bytes = bytes.drop_front(sizeof(int64_t))) {
    int64_t element = 0;
    std::memcpy(&element, bytes.data(), sizeof(element));
    low = std::min(low, element);
    high = std::max(high, element);
  }
  return low > high ? Range::getEmpty(64) : between(low, high);
}

Value getMeasured(Operation *op) {
  if (isa<FindOp, SearchSortedOp>(op))
    return op->getOperand(1);
  if (isa<ArgReduceOp, DimOp, NonzeroOp, TopKOp>(op))
    return op->getOperand(0);
  return isa<IotaOp>(op) ? op->getResult(0) : Value();
}

IntegerRanges::IntegerRanges(func::FuncOp function, ArrayRef<Value> checked) {
  for (Value argument : function.getArguments())
    ranges.try_emplace(argument, llvm::is_contained(checked, argument)
                                     ? between(INT32_MIN, INT32_MAX)
                                     : getRangeOfType(argument));
  // A loop variable that goes on growing is given up on.
  constexpr int maxChanges = 3;
  DenseMap<Value, int> changes;
  bool isSettled = false;
  while (!std::exchange(isSettled, true)) {
    function.walk([&](Operation *op) {
      for (OpResult result : op->getResults()) {
        if (!holdsInt64(result) ||
            (isa<ConstantOp>(op) && ranges.contains(result)))
          continue;
        Range range = join(get(result), infer(result));
        if (range == get(result))
          continue;
        bool diverges = isa<WhileOp>(op) && ++changes[result] > maxChanges;
        ranges.insert_or_assign(result, diverges ? Range::getFull(64) : range);
        isSettled = false;
      }
    });
  }
}

Range IntegerRanges::get(Value value) const {
  if (!holdsInt64(value))
    return getRangeOfType(value);
  auto known = ranges.find(getVariable(value));
  return known == ranges.end() ? Range::getEmpty(64) : known->second;
}

bool IntegerRanges::fitsInt32(Value value) const {
  return between(INT32_MIN, INT32_MAX).contains(get(value));
}

Range IntegerRanges::inferArithmetic(Operation *op) const {
  Range x = get(op->getOperand(0)), y = get(op->getOperands().back());
  Range zero = between(0, 0);
  return TypeSwitch<Operation *, Range>(op)
      .Case([&](AbsOp) { return x.abs(); })
      .Case([&](AddOp) { return x.add(y); })
      .Case([&](CastOp) { return x; })
      .Case([&](DivOp) { return x.sdiv(y); })
      .Case([&](FloorDivOp) {
        return x.sdiv(y).sub(x.isAllNonNegative() && y.isAllNonNegative()
                                 ? zero
                                 : between(0, 1));
      })
      .Case([&](FloorModOp) { return join(y, zero); })
      .Case([&](MaxOp) { return x.smax(y); })
      .Case([&](MinOp) { return x.smin(y); })
      .Case([&](MulOp) { return x.multiply(y); })
      .Case([&](NegOp) { return zero.sub(x); })
      .Case([&](RemOp) { return x.srem(y); })
      .Case([&](SelectOp) { return join(get(op->getOperand(1)), y); })
      .Case([&](SignOp) { return between(-1, 1); })
      .Case([&](SubOp) { return x.sub(y); })
      .Default([](Operation *) { return Range::getFull(64); });
}

Range IntegerRanges::infer(OpResult result) const {
  Operation *op = result.getOwner();
  if (auto constant = dyn_cast<ConstantOp>(op))
    return getRangeOfConstant(constant.getValue());
  if (Value measured = getMeasured(op)) {
    int64_t most = 0;
    for (int64_t size : getShape(measured))
      most = std::max<int64_t>(most,
                               ShapedType::isDynamic(size) ? INT32_MAX : size);
    return between(isa<FindOp>(op) ? -1 : 0, most);
  }
  if (op->hasTrait<ElementwiseTrait>())
    return inferArithmetic(op);

  Range range = Range::getEmpty(64);
  if (op->getNumRegions() > 0) {
    for (OpOperand *sender : getSenders(result))
      range = join(range, get(sender->get()));
    return range;
  }
  if (onlyMoves(op)) {
    for (OpOperand &operand : op->getOpOperands())
      if (isData(operand))
        range = join(range, get(operand.get()));
    return range;
  }
  // The extremum of no elements is the type's own bound.
  auto reduce = dyn_cast<ReduceOp>(op);
  int64_t count = reduce ? multiplySizes(getShape(reduce.getInput())) : 0;
  if (count <= 0 || reduce.getKind() == Reduction::prod)
    return Range::getFull(64);
  range = get(reduce.getInput());
  return reduce.getKind() == Reduction::sum ? range.multiply(between(1, count))
                                            : range;
}

} // namespace mlir::graft::tg
