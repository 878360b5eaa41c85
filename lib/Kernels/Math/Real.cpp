#include "graft/Kernels/Math/Real.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace mlir::graft::elementary {

template <typename Op, typename... Rest>
static Real emit(Real x, Rest... rest) {
  return {x.builder(), Op::create(x.builder(), Value(x), Value(rest)...)};
}

static Int compare(arith::CmpFPredicate predicate, Real x, Real y) {
  return {x.builder(), arith::CmpFOp::create(x.builder(), predicate, x, y)};
}

Real Real::like(double constant) const {
  return {*owner, owner->real(value.getType(), constant)};
}

Real Real::fromBits(Int bits) const {
  return {*owner, arith::BitcastOp::create(*owner, value.getType(), bits)};
}

Real Real::fromInteger(Int integer) const {
  return {*owner, arith::SIToFPOp::create(*owner, value.getType(), integer)};
}

Real Real::powerOfTwo(Int exponent) const {
  return fromBits((exponent + maxExponent()) << (precision() - 1));
}

Int Real::bits() const {
  Type type = owner->getIntegerType(value.getType().getIntOrFloatBitWidth());
  return {*owner, owner->createOrFold<arith::BitcastOp>(type, value)};
}

Int Real::exponent() const {
  return (bits() >> (precision() - 1)) - maxExponent();
}

Int Real::significand() const {
  int64_t implicit = int64_t{1} << (precision() - 1);
  return (bits() & (implicit - 1)) | implicit;
}

Real operator+(Real x, Real y) { return emit<arith::AddFOp>(x, y); }
Real operator-(Real x, Real y) { return emit<arith::SubFOp>(x, y); }
Real operator*(Real x, Real y) { return emit<arith::MulFOp>(x, y); }
Real operator/(Real x, Real y) { return emit<arith::DivFOp>(x, y); }
Real operator-(Real x) { return emit<arith::NegFOp>(x); }
Real abs(Real x) { return emit<math::AbsFOp>(x); }
Real floor(Real x) { return emit<math::FloorOp>(x); }
Real sqrt(Real x) { return emit<math::SqrtOp>(x); }

using enum arith::CmpFPredicate;
Int operator<(Real x, Real y) { return compare(OLT, x, y); }
Int operator>(Real x, Real y) { return compare(OGT, x, y); }
Int operator>=(Real x, Real y) { return compare(OGE, x, y); }
Int equal(Real x, Real y) { return compare(OEQ, x, y); }
Int isNan(Real x) { return compare(UNO, x, x); }
Int isFinite(Real x) { return abs(x) < kInfinity; }
Int isZero(Real x) { return abs(x) < std::ldexp(1.0, 1 - x.maxExponent()); }

Real clamp(Real x, double low, double high) {
  return select(x < low, low, select(x > high, high, x));
}

Real timesSignOf(Real x, Real sign) {
  return x.fromBits(x.bits() ^ (sign.bits() & x.like(-0.0).bits()));
}

Real multiplyAdd(Real x, Real y, Real z) { return emit<math::FmaOp>(x, y, z); }

Real polynomial(Real x, const Table &coefficients) {
  ArrayRef<double> terms = x.lookUp(coefficients);
  Real sum = x.like(terms.back());
  for (double term : llvm::reverse(terms.drop_back()))
    sum = multiplyAdd(sum, x, x.like(term));
  return sum;
}

Real select(Int condition, Real onTrue, Real onFalse) {
  ScalarBuilder &b = onTrue.builder();
  return {b, b.select(condition, onTrue, onFalse)};
}

Real selectRarely(Int condition, function_ref<Real()> rare, Real usual) {
  ScalarBuilder &b = usual.builder();
  Values chosen = b.branch(
      condition, [&] { return Values{rare()}; }, [&] { return Values{usual}; });
  return {b, chosen.front()};
}

std::pair<Real, Int> nearestWhole(Real x, double y) {
  // Around this number the floats are the integers, and their bits count up.
  Real offset = x.like(std::ldexp(1.5, x.precision() - 1));
  Real sum = multiplyAdd(x, x.like(y), offset);
  return {sum - offset, sum.bits() - offset.bits()};
}

//===----------------------------------------------------------------------===//
// Pairs
//===----------------------------------------------------------------------===//

Pair toPair(const Table &table, Real like) {
  ArrayRef<double> parts = like.lookUp(table);
  return {like.like(parts[0]), like.like(parts[1])};
}

/// `exactSum`, where `small` is known to be the smaller.
static Pair normalize(Real large, Real small) {
  Real sum = large + small;
  return {sum, small - (sum - large)};
}

Pair exactSum(Real x, Real y) {
  Real sum = x + y;
  Real fromY = sum - x;
  return {sum, (x - (sum - fromY)) + (y - fromY)};
}

/// Halves whose products need no rounding.
static Pair split(Real x) {
  int64_t lowBits = (int64_t{1} << ((x.precision() + 1) / 2)) - 1;
  Real high = x.fromBits(x.bits() & ~lowBits);
  return {high, x - high};
}

/// One fused multiply-add would do, but no target promises to fuse.
Pair exactProduct(Real x, Real y) {
  Pair a = split(x), b = split(y);
  Real product = x * y;
  return {product, a.high * b.high - product + a.high * b.low + a.low * b.high +
                       a.low * b.low};
}

Pair operator+(Pair x, Real y) {
  Pair sum = exactSum(x.high, y);
  return normalize(sum.high, sum.low + x.low);
}

Pair operator*(Pair x, Pair y) {
  Pair product = exactProduct(x.high, y.high);
  return normalize(product.high,
                   product.low + (x.high * y.low + x.low * y.high));
}

Pair operator/(Pair x, Pair y) {
  Real quotient = x.high / y.high;
  Pair product = exactProduct(quotient, y.high);
  Real rest = x.high - product.high - product.low + x.low - quotient * y.low;
  return normalize(quotient, rest / y.high);
}

} // namespace mlir::graft::elementary
