#include "Lowering.h"

#include "graft/Kernels/Math/Functions.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::graft {
namespace {

enum class Kind : uint8_t { Real, Signed, Unsigned };

/// A bool counts as unsigned, so that true is 1.
Kind getKind(Value tensor) {
  Type type = getElementTypeOrSelf(tensor);
  if (isa<FloatType>(type))
    return Kind::Real;
  return type.isUnsignedInteger() || type.isInteger(1) ? Kind::Unsigned
                                                       : Kind::Signed;
}

/// One element of each operand of `op`.
struct Elements {
  Lowering &b;
  Operation *op;
  ValueRange operands;

  Kind kind() const { return getKind(op->getOperands().back()); }
  Value x() const { return operands[0]; }
  Value y() const { return operands[1]; }
  Value real(double value) const { return b.real(x().getType(), value); }

  template <typename Op, typename... Arguments>
  Value emit(Arguments... arguments) const {
    return b.createOrFold<Op>(arguments...);
  }
};

using Formula = Value (*)(const Elements &);

template <Formula formula, typename Op>
void lowerElementwise(Op op, Lowering &b) {
  SmallVector<Tensor> operands;
  Values sizes;
  for (Value operand : op->getOperands()) {
    operands.push_back(b.get(operand));
    sizes = b.broadcastSizes(sizes, operands.back().sizes);
  }
  b.define(op, sizes, [&](ValueRange indices) {
    Values elements;
    for (const Tensor &operand : operands)
      elements.push_back(b.readBroadcast(operand, indices, sizes));
    return formula({b, op, elements});
  });
}

template <typename RealOp, typename SignedOp = RealOp,
          typename UnsignedOp = SignedOp>
Value binary(const Elements &e) {
  if (e.kind() == Kind::Real)
    return e.emit<RealOp>(e.x(), e.y());
  return e.kind() == Kind::Signed ? e.emit<SignedOp>(e.x(), e.y())
                                  : e.emit<UnsignedOp>(e.x(), e.y());
}

/// Integers, where they are admitted, are left as they are.
template <typename RealOp>
Value unary(const Elements &e) {
  return e.kind() == Kind::Real ? e.emit<RealOp>(e.x()) : e.x();
}

Value compareReals(const Elements &e, arith::CmpFPredicate predicate, Value lhs,
                   Value rhs) {
  return e.emit<arith::CmpFOp>(predicate, lhs, rhs);
}

Value negate(const Elements &e) {
  if (e.kind() == Kind::Real)
    return e.emit<arith::NegFOp>(e.x());
  return e.b(e.x()).like(0) - e.x();
}

Value absolute(const Elements &e) {
  if (e.kind() == Kind::Signed)
    return e.b(e.x()).max(negate(e));
  return unary<math::AbsFOp>(e);
}

Value sign(const Elements &e) {
  if (e.kind() == Kind::Signed)
    return e.b(e.x()).min(1).max(-1);
  if (e.kind() == Kind::Unsigned)
    return e.emit<arith::MinUIOp>(e.x(), Value(e.b(e.x()).like(1)));
  using enum arith::CmpFPredicate;
  Value zero = e.real(0);
  // NaN stays NaN, and both zeros give +0.
  Value rest = e.b.select(compareReals(e, OEQ, e.x(), zero), zero, e.x());
  return e.b.select(
      compareReals(e, OGT, e.x(), zero), e.real(1),
      e.b.select(compareReals(e, OLT, e.x(), zero), e.real(-1), rest));
}

Value reciprocalRoot(const Elements &e) {
  return e.emit<arith::DivFOp>(e.real(1), e.emit<math::SqrtOp>(e.x()));
}

Value sigmoid(const Elements &e) {
  Value power = e.emit<math::ExpOp>(negate(e));
  return e.emit<arith::DivFOp>(e.real(1),
                               e.emit<arith::AddFOp>(e.real(1), power));
}

/// Expanded here, since `math.atan2` folds two zeros to NaN.
Value angle(const Elements &e) {
  return elementary::atan2({e.b, e.x()}, {e.b, e.y()});
}

/// Expanded here, since `math` has no such op.
Value logGamma(const Elements &e) { return elementary::lgamma({e.b, e.x()}); }

Value power(const Elements &e) {
  if (e.kind() == Kind::Real)
    return e.emit<math::PowFOp>(e.x(), e.y());
  Int base = e.b(e.x()), product = base.like(1);
  for (unsigned bit = 0; bit < e.y().getType().getIntOrFloatBitWidth(); ++bit) {
    Int isSet = ((e.b(e.y()) >> bit) & 1).differs(0);
    product = e.b(e.b.select(isSet, product * base, product));
    base = base * base;
  }
  return product;
}

void lowerPower(tg::PowOp op, Lowering &b) {
  lowerElementwise<power>(op, b);
  if (getKind(op.getRhs()) != Kind::Signed)
    return;
  Int raisesNothing = b.product(b.get(op.getResult()).sizes).equals(0);
  b.checkElements(b.get(op.getRhs()), [&](Value exponent) {
    b.check((b(exponent) >= 0) | raisesNothing,
            "an integer cannot be raised to a negative power");
  });
}

template <typename SignedOp, typename UnsignedOp>
Value shift(const Elements &e) {
  Int count = e.b(e.y());
  int64_t last = e.y().getType().getIntOrFloatBitWidth() - 1;
  if (e.kind() == Kind::Signed)
    return e.emit<SignedOp>(e.x(), Value(count.max(0).min(last)));
  return e.emit<UnsignedOp>(
      e.x(), e.emit<arith::MinUIOp>(e.y(), Value(count.like(last))));
}

Value invert(const Elements &e) {
  return e.emit<arith::XOrIOp>(e.x(), Value(e.b(e.x()).like(-1)));
}

/// The truncated quotient and the remainder of two integers. It never traps:
/// a zero divisor is reported apart, and the lowest value over -1 wraps.
std::pair<Int, Int> divideIntegers(const Elements &e) {
  Int x = e.b(e.x()), y = e.b(e.y());
  if (e.kind() == Kind::Unsigned) {
    Value divisor = e.b.select(y.equals(0), y.like(1), y);
    return {x / divisor, x % divisor};
  }
  Value divisor = e.b.select(y.equals(0) | y.equals(-1), y.like(1), y);
  Int quotient = e.b(e.emit<arith::DivSIOp>(e.x(), divisor));
  return {e.b(e.b.select(y.equals(-1), negate(e), quotient)),
          x - quotient * divisor};
}

Value divide(const Elements &e) {
  if (e.kind() == Kind::Real)
    return e.emit<arith::DivFOp>(e.x(), e.y());
  return divideIntegers(e).first;
}

Value remainder(const Elements &e) {
  if (e.kind() == Kind::Real)
    return e.emit<arith::RemFOp>(e.x(), e.y());
  return divideIntegers(e).second;
}

/// Whether truncation gave a quotient one above the floor.
Value roundedUp(const Elements &e, Value rest) {
  if (e.kind() == Kind::Unsigned)
    return e.b.boolean(false);
  if (e.kind() == Kind::Signed)
    return e.b(rest).differs(0) & (e.b(rest) < 0).differs(e.b(e.y()) < 0);
  using enum arith::CmpFPredicate;
  Value zero = e.real(0);
  return e.b(compareReals(e, UNE, rest, zero)) &
         e.b(compareReals(e, OLT, rest, zero))
             .differs(compareReals(e, OLT, e.y(), zero));
}

Value floorDivide(const Elements &e) {
  if (e.kind() == Kind::Real)
    return e.emit<math::FloorOp>(divide(e));
  auto [quotient, rest] = divideIntegers(e);
  return e.b.select(roundedUp(e, rest), quotient - 1, quotient);
}

Value floorModulo(const Elements &e) {
  Value rest = remainder(e);
  Value shifted =
      binary<arith::AddFOp, arith::AddIOp>({e.b, e.op, Values{rest, e.y()}});
  return e.b.select(roundedUp(e, rest), shifted, rest);
}

template <Formula formula, typename Op>
void lowerDivision(Op op, Lowering &b) {
  lowerElementwise<formula>(op, b);
  if (getKind(op.getRhs()) == Kind::Real)
    return;
  Int dividesNothing = b.product(b.get(op.getResult()).sizes).equals(0);
  b.checkElements(b.get(op.getRhs()), [&](Value divisor) {
    b.check(b(divisor).differs(0) | dividesNothing, "integer division by zero");
  });
}

Value compare(const Elements &e) {
  using F = arith::CmpFPredicate;
  using I = arith::CmpIPredicate;
  auto choose = [&](F real, I withSign, I withoutSign) {
    if (e.kind() == Kind::Real)
      return compareReals(e, real, e.x(), e.y());
    return e.emit<arith::CmpIOp>(
        e.kind() == Kind::Signed ? withSign : withoutSign, e.x(), e.y());
  };
  switch (cast<tg::CompareOp>(e.op).getPredicate()) {
  case tg::Predicate::eq:
    return choose(F::OEQ, I::eq, I::eq);
  case tg::Predicate::ne:
    return choose(F::UNE, I::ne, I::ne);
  case tg::Predicate::lt:
    return choose(F::OLT, I::slt, I::ult);
  case tg::Predicate::le:
    return choose(F::OLE, I::sle, I::ule);
  case tg::Predicate::gt:
    return choose(F::OGT, I::sgt, I::ugt);
  case tg::Predicate::ge:
    return choose(F::OGE, I::sge, I::uge);
  }
  llvm_unreachable("unknown predicate");
}

Value select(const Elements &e) {
  return e.b.select(e.operands[0], e.operands[1], e.operands[2]);
}

/// Truncates as TensorFlow does on x86, where NaN and all that does not fit
/// give the lowest value. LLVM would make those poison, and so a wild index.
Value truncateReal(const Elements &e, Value real, unsigned width) {
  Type type = e.b.getIntegerType(width);
  Value fits =
      compareReals(e, arith::CmpFPredicate::OLT, e.emit<math::AbsFOp>(real),
                   e.real(std::ldexp(1.0, static_cast<int>(width) - 1)));
  return e.b.select(fits, e.emit<arith::FPToSIOp>(type, real),
                    e.b.integer(type, llvm::minIntN(width)));
}

Value realToInteger(const Elements &e, Type type, Kind kind) {
  unsigned width = type.getIntOrFloatBitWidth();
  if (width < 32 || kind == Kind::Signed)
    return e.b.convert(truncateReal(e, e.x(), std::max(width, 32U)), type);
  Value low = truncateReal(e, e.x(), 64);
  if (width == 32)
    return e.b.convert(low, type);
  Value half = e.real(0x1p63);
  Value high = truncateReal(e, e.emit<arith::SubFOp>(e.x(), half), 64);
  return e.b.select(compareReals(e, arith::CmpFPredicate::OGE, e.x(), half),
                    e.b(high) + llvm::minIntN(64), low);
}

Value convert(const Elements &e) {
  Value result = e.op->getResult(0), x = e.x();
  Type type = getSignlessType(result.getType()).getElementType();
  Kind from = e.kind(), to = getKind(result);
  if (type == x.getType())
    return x;
  if (type.isInteger(1))
    return from == Kind::Real
               ? compareReals(e, arith::CmpFPredicate::UNE, x, e.real(0))
               : Value(e.b(x).differs(0));
  bool widens =
      type.getIntOrFloatBitWidth() > x.getType().getIntOrFloatBitWidth();
  if (from == Kind::Real && to == Kind::Real)
    return widens ? e.emit<arith::ExtFOp>(type, x)
                  : e.emit<arith::TruncFOp>(type, x);
  if (from == Kind::Real)
    return realToInteger(e, type, to);
  if (to == Kind::Real)
    return from == Kind::Signed ? e.emit<arith::SIToFPOp>(type, x)
                                : e.emit<arith::UIToFPOp>(type, x);
  if (from == Kind::Unsigned && widens)
    return e.emit<arith::ExtUIOp>(type, x);
  return e.b.convert(x, type);
}

Value reinterpret(const Elements &e) {
  Type type = getSignlessType(e.op->getResultTypes().front()).getElementType();
  return e.emit<arith::BitcastOp>(type, e.x());
}

Value philox(const Elements &e) { return buildPhilox(e.b, e.operands); }

template <typename Op, Formula formula>
void add(Lowering &lowering) {
  lowering.add(lowerElementwise<formula, Op>);
}

} // namespace

void addElementwiseLowerings(Lowering &lowering) {
  using namespace arith;
  add<tg::AbsOp, absolute>(lowering);
  add<tg::AcosOp, unary<math::AcosOp>>(lowering);
  add<tg::AcoshOp, unary<math::AcoshOp>>(lowering);
  add<tg::AddOp, binary<AddFOp, AddIOp>>(lowering);
  add<tg::AndOp, binary<AndIOp>>(lowering);
  add<tg::AsinOp, unary<math::AsinOp>>(lowering);
  add<tg::AsinhOp, unary<math::AsinhOp>>(lowering);
  add<tg::AtanOp, unary<math::AtanOp>>(lowering);
  add<tg::Atan2Op, angle>(lowering);
  add<tg::AtanhOp, unary<math::AtanhOp>>(lowering);
  add<tg::BitcastOp, reinterpret>(lowering);
  add<tg::CastOp, convert>(lowering);
  add<tg::CeilOp, unary<math::CeilOp>>(lowering);
  add<tg::CompareOp, compare>(lowering);
  add<tg::CosOp, unary<math::CosOp>>(lowering);
  add<tg::CoshOp, unary<math::CoshOp>>(lowering);
  add<tg::ErfOp, unary<math::ErfOp>>(lowering);
  add<tg::ErfcOp, unary<math::ErfcOp>>(lowering);
  add<tg::ExpOp, unary<math::ExpOp>>(lowering);
  add<tg::Expm1Op, unary<math::ExpM1Op>>(lowering);
  add<tg::FloorOp, unary<math::FloorOp>>(lowering);
  add<tg::LgammaOp, logGamma>(lowering);
  add<tg::LogOp, unary<math::LogOp>>(lowering);
  add<tg::Log1pOp, unary<math::Log1pOp>>(lowering);
  add<tg::MaxOp, binary<MaximumFOp, MaxSIOp, MaxUIOp>>(lowering);
  add<tg::MinOp, binary<MinimumFOp, MinSIOp, MinUIOp>>(lowering);
  add<tg::MulOp, binary<MulFOp, MulIOp>>(lowering);
  add<tg::NegOp, negate>(lowering);
  add<tg::NotOp, invert>(lowering);
  add<tg::OrOp, binary<OrIOp>>(lowering);
  add<tg::PhiloxOp, philox>(lowering);
  add<tg::RoundOp, unary<math::RoundEvenOp>>(lowering);
  add<tg::RsqrtOp, reciprocalRoot>(lowering);
  add<tg::SelectOp, select>(lowering);
  add<tg::ShiftLeftOp, shift<ShLIOp, ShLIOp>>(lowering);
  add<tg::ShiftRightOp, shift<ShRSIOp, ShRUIOp>>(lowering);
  add<tg::SigmoidOp, sigmoid>(lowering);
  add<tg::SignOp, sign>(lowering);
  add<tg::SinOp, unary<math::SinOp>>(lowering);
  add<tg::SinhOp, unary<math::SinhOp>>(lowering);
  add<tg::SqrtOp, unary<math::SqrtOp>>(lowering);
  add<tg::SubOp, binary<SubFOp, SubIOp>>(lowering);
  add<tg::TanOp, unary<math::TanOp>>(lowering);
  add<tg::TanhOp, unary<math::TanhOp>>(lowering);
  add<tg::XorOp, binary<XOrIOp>>(lowering);
  lowering.add(lowerPower);
  lowering.add(lowerDivision<divide, tg::DivOp>);
  lowering.add(lowerDivision<floorDivide, tg::FloorDivOp>);
  lowering.add(lowerDivision<floorModulo, tg::FloorModOp>);
  lowering.add(lowerDivision<remainder, tg::RemOp>);
}

} // namespace mlir::graft
