// Folds elementwise ops to the very bits that compiled code would give. So the
// elementary functions, which compiled code approximates, are left to it.

#include "Folding.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::graft::tg {

using llvm::APSInt;
using llvm::RoundingMode;
using Bits = std::optional<APInt>;

static constexpr RoundingMode kNearest = RoundingMode::NearestTiesToEven;

/// Applies `evaluate` to each element of the constant operands of `op`.
static Attribute foldEach(Operation *op, ArrayRef<Attribute> constants,
                          function_ref<Bits(ArrayRef<APInt>)> evaluate) {
  std::optional operands = Elements::readAll(constants);
  if (!operands)
    return {};
  bool isSplat = llvm::all_of(*operands, std::mem_fn(&Elements::isSplat));
  return generateConstant(
      getTensorType(op->getResult(0)), isSplat, [&](Index index) {
        return evaluate(llvm::map_to_vector(
            *operands, [&](const Elements &each) { return each[index]; }));
      });
}

static APSInt toInteger(const APInt &bits, Type type) {
  return APSInt(bits, /*isUnsigned=*/!isSigned(type));
}

/// Nothing for a subnormal, which the target may flush to zero.
static std::optional<APFloat> toFloat(const APInt &bits, Type type) {
  APFloat value(cast<FloatType>(type).getFloatSemantics(), bits);
  return value.isDenormal() ? std::nullopt : std::optional(value);
}

static Bits toBits(const std::optional<APFloat> &value) {
  return !value || value->isDenormal() ? Bits() : value->bitcastToAPInt();
}

static APFloat convert(APFloat value, const llvm::fltSemantics &semantics) {
  bool isInexact = false;
  value.convert(semantics, kNearest, &isInexact);
  return value;
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static Bits divideIntegers(Operation *op, const APSInt &x, const APSInt &y) {
  if (y.isZero())
    return std::nullopt;
  APSInt quotient = x / y, rest = x % y;
  if (isa<FloorDivOp, FloorModOp>(op) && !rest.isZero() &&
      rest.isNegative() != y.isNegative()) {
    --quotient;
    rest += y;
  }
  return isa<DivOp, FloorDivOp>(op) ? quotient : rest;
}

static Bits raiseInteger(APInt base, const APSInt &exponent) {
  if (exponent.isNegative())
    return std::nullopt;
  APInt product(base.getBitWidth(), 1);
  for (unsigned bit = 0; bit < exponent.getActiveBits();
       ++bit, base = base * base)
    if (exponent[bit])
      product *= base;
  return product;
}

static unsigned getShiftCount(const APSInt &y) {
  return y.isNegative() ? 0 : y.getLimitedValue(y.getBitWidth() - 1);
}

/// A unary op ignores `y`.
static Bits evaluate(Operation *op, const APSInt &x, const APSInt &y) {
  return llvm::TypeSwitch<Operation *, Bits>(op)
      .Case([&](NegOp) { return -x; })
      .Case([&](AbsOp) { return x.isNegative() ? -x : x; })
      .Case([&](SignOp) {
        return x.isNegative() ? APInt::getAllOnes(x.getBitWidth())
                              : APInt(x.getBitWidth(), x.isZero() ? 0 : 1);
      })
      .Case([&](NotOp) { return ~x; })
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubOp) { return x - y; })
      .Case([&](MulOp) { return x * y; })
      .Case<DivOp, RemOp, FloorDivOp, FloorModOp>(
          [&](auto) { return divideIntegers(op, x, y); })
      .Case([&](MinOp) { return std::min(x, y); })
      .Case([&](MaxOp) { return std::max(x, y); })
      .Case([&](AndOp) { return x & y; })
      .Case([&](OrOp) { return x | y; })
      .Case([&](XorOp) { return x ^ y; })
      .Case([&](PowOp) { return raiseInteger(x, y); })
      .Case([&](ShiftLeftOp) { return x << getShiftCount(y); })
      .Case([&](ShiftRightOp) { return x >> getShiftCount(y); })
      .Default([](Operation *) { return std::nullopt; });
}

static APFloat roundToIntegral(APFloat x, RoundingMode mode) {
  x.roundToIntegral(mode);
  return x;
}

/// A double has enough digits that rounding twice does no harm.
static APFloat squareRoot(const APFloat &x) {
  double wide = convert(x, APFloat::IEEEdouble()).convertToDouble();
  return convert(APFloat(std::sqrt(wide)), x.getSemantics());
}

static std::optional<APFloat> evaluate(Operation *op, const APFloat &x,
                                       const APFloat &y) {
  using enum RoundingMode;
  return llvm::TypeSwitch<Operation *, std::optional<APFloat>>(op)
      .Case([&](NegOp) { return -x; })
      .Case([&](AbsOp) { return llvm::abs(x); })
      .Case([&](FloorOp) { return roundToIntegral(x, TowardNegative); })
      .Case([&](CeilOp) { return roundToIntegral(x, TowardPositive); })
      .Case([&](RoundOp) { return roundToIntegral(x, kNearest); })
      .Case([&](SqrtOp) { return squareRoot(x); })
      .Case([&](RsqrtOp) {
        return APFloat::getOne(x.getSemantics()) / squareRoot(x);
      })
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubOp) { return x - y; })
      .Case([&](MulOp) { return x * y; })
      .Case([&](DivOp) { return x / y; })
      .Case([&](MinOp) { return llvm::minimum(x, y); })
      .Case([&](MaxOp) { return llvm::maximum(x, y); })
      .Default([](Operation *) { return std::nullopt; });
}

/// Whether `op` can be replaced by its operand `kept` as far as shapes go: no
/// other operand can enlarge it, or fail to broadcast with it.
static bool hasShapeOf(Operation *op, Value kept) {
  ArrayRef<int64_t> shape = getShape(kept);
  auto fits = [&](Value other) {
    return other == kept ||
           llvm::equal(getShape(other), shape.take_back(getRank(other)),
                       [](int64_t size, int64_t wanted) {
                         return size == 1 ||
                                (size == wanted && ShapedType::isStatic(size));
                       });
  };
  return kept.getType() == op->getResult(0).getType() &&
         llvm::all_of(op->getOperands(), fits);
}

/// Whether `op` leaves the integer `x` as it is, given its other operand.
static bool isNeutral(Operation *op, Value x, const APInt &other,
                      bool otherIsRight) {
  if (isa<AddOp, OrOp, XorOp>(op) || (otherIsRight && isa<SubOp>(op)))
    return other.isZero();
  if (isa<MulOp>(op) || (otherIsRight && isa<DivOp, FloorDivOp>(op)))
    return other.isOne();
  if (isa<MaxOp>(op))
    return other.isNonPositive() && isKnownNonNegative(x);
  return isa<AndOp>(op) && other.isAllOnes();
}

static Value foldIntegerIdentity(Operation *op) {
  for (unsigned side : {0, 1}) {
    Value x = op->getOperand(side), other = op->getOperand(1 - side);
    APInt constant;
    if (!matchPattern(other, m_ConstantInt(&constant)))
      continue;
    if (isNeutral(op, x, constant, side == 0) && hasShapeOf(op, x))
      return x;
    if (isa<MinOp>(op) && constant.isNonPositive() && isKnownNonNegative(x) &&
        hasShapeOf(op, other))
      return other;
  }
  return {};
}

OpFoldResult foldArithmetic(Operation *op, ArrayRef<Attribute> constants) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  if (type.isInteger() && op->getNumOperands() == 2)
    if (Value same = foldIntegerIdentity(op))
      return same;
  return foldEach(op, constants, [&](ArrayRef<APInt> bits) {
    if (type.isInteger())
      return evaluate(op, toInteger(bits.front(), type),
                      toInteger(bits.back(), type));
    std::optional x = toFloat(bits.front(), type);
    std::optional y = toFloat(bits.back(), type);
    return x && y ? toBits(evaluate(op, *x, *y)) : Bits();
  });
}

//===----------------------------------------------------------------------===//
// CastOp and BitcastOp
//===----------------------------------------------------------------------===//

static Bits castInteger(const APSInt &x, Type to) {
  if (to.isInteger(1))
    return APInt(1, x.isZero() ? 0 : 1);
  if (to.isInteger())
    return x.extOrTrunc(to.getIntOrFloatBitWidth());
  APFloat result(cast<FloatType>(to).getFloatSemantics());
  result.convertFromAPInt(x, x.isSigned(), kNearest);
  return toBits(result);
}

static Bits castFloat(const APFloat &x, Type to) {
  if (to.isInteger(1))
    return APInt(1, x.isZero() ? 0 : 1);
  if (auto real = dyn_cast<FloatType>(to))
    return toBits(convert(x, real.getFloatSemantics()));
  APSInt result(to.getIntOrFloatBitWidth(), /*isUnsigned=*/!isSigned(to));
  bool isExact = false;
  APFloat::opStatus status =
      x.convertToInteger(result, RoundingMode::TowardZero, &isExact);
  return status == APFloat::opInvalidOp ? Bits() : result;
}

OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType())
    return getInput();
  if (Value size = matchSize(getInput()); size && size.getType() == getType())
    return size;
  Type from = getElementTypeOrSelf(getInput()), to = getType().getElementType();
  // Compiled code may round these twice, by way of f32, as TensorFlow does.
  bool isNarrowFloat = to.isF16() || to.isBF16();
  if (!to.isIntOrFloat() || (isNarrowFloat && !from.isF32()))
    return {};
  return foldEach(*this, adaptor.getOperands(), [&](ArrayRef<APInt> bits) {
    if (from.isInteger())
      return castInteger(toInteger(bits.front(), from), to);
    std::optional x = toFloat(bits.front(), from);
    return x ? castFloat(*x, to) : Bits();
  });
}

OpFoldResult BitcastOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType())
    return getInput();
  return foldEach(*this, adaptor.getOperands(),
                  [](ArrayRef<APInt> bits) { return bits.front(); });
}

//===----------------------------------------------------------------------===//
// CompareOp and SelectOp
//===----------------------------------------------------------------------===//

template <typename Number>
static APInt compare(Predicate predicate, const Number &x, const Number &y) {
  // In the order of the predicates.
  std::array outcomes = {(x == y), (x != y), (x < y),
                         (x <= y), (x > y),  (x >= y)};
  return APInt(1, outcomes[llvm::to_underlying(predicate)] ? 1 : 0);
}

/// The outcome of comparing two scalars, if their form alone settles it.
static Bits compareSymbolically(CompareOp op) {
  Predicate predicate = op.getPredicate();
  if (op.getLhs() == op.getRhs() || areSameSize(op.getLhs(), op.getRhs()))
    return compare(predicate, 0, 0);
  std::optional<int64_t> bound = getConstantIntValue(op.getRhs());
  if (!bound || !isKnownNonNegative(op.getLhs()))
    return std::nullopt;
  bool splitsAtZero = predicate == Predicate::lt || predicate == Predicate::ge;
  if (*bound < 0 || (*bound == 0 && splitsAtZero))
    return compare(predicate, 1, 0);
  return std::nullopt;
}

OpFoldResult CompareOp::fold(FoldAdaptor adaptor) {
  Type type = getElementTypeOrSelf(getLhs());
  if (type.isInteger() && getType().getRank() == 0)
    if (Bits outcome = compareSymbolically(*this))
      return DenseElementsAttr::get(getType(), *outcome);
  return foldEach(*this, adaptor.getOperands(), [&](ArrayRef<APInt> bits) {
    if (type.isInteger())
      return Bits(compare(getPredicate(), toInteger(bits[0], type),
                          toInteger(bits[1], type)));
    std::optional x = toFloat(bits[0], type), y = toFloat(bits[1], type);
    return x && y ? compare(getPredicate(), *x, *y) : Bits();
  });
}

OpFoldResult SelectOp::fold(FoldAdaptor adaptor) {
  if (APInt holds; matchPattern(getCondition(), m_ConstantInt(&holds))) {
    Value chosen = holds.isOne() ? getOnTrue() : getOnFalse();
    if (hasShapeOf(*this, chosen))
      return chosen;
  }
  return foldEach(*this, adaptor.getOperands(), [](ArrayRef<APInt> bits) {
    return bits[0].isOne() ? bits[1] : bits[2];
  });
}

} // namespace mlir::graft::tg
