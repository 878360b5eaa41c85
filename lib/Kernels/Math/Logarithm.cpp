#include "Tables.h"
#include "graft/Kernels/Math/Functions.h"

#include <cmath>
#include <numbers>

namespace mlir::graft::elementary {

/// Gives f and k such that x = (1 + f) 2^k, with 1 + f within a factor of
/// sqrt(2) from 1. Then log(1 + f) = 2 atanh(s) for the small s = f / (2 + f).
static std::pair<Real, Real> decompose(Real x) {
  int fractionBits = x.precision() - 1;
  Int k = (x.bits() - x.like(std::numbers::sqrt2 / 2).bits()) >> fractionBits;
  return {x.fromBits(x.bits() - (k << fractionBits)) - 1,
          x.fromInteger(x.builder().convert(k, x.builder().getI32Type()))};
}

Real log(Real x) {
  auto [f, k] = decompose(x);
  Real s = f / (2 + f), z = s * s;
  Pair ln2 = toPair(kLn2, x);
  // As 2 s = f - s f, the leading term is free of the error in s.
  Real small = s * (f - z * polynomial(z, kLog)) - k * ln2.low;
  Real result = select(isFinite(x), k * ln2.high + (f - small), x);
  return select(isZero(x), -kInfinity, select(x < 0, kNan, result));
}

Real log1p(Real x) {
  Real sum = 1 + x, result = log(sum);
  Real lost = x - (sum - 1);
  return select(isZero(x), x,
                select(isFinite(result), result + lost / sum, result));
}

/// The logarithm of a positive normal number, with the dozen further bits that
/// `pow` needs because it magnifies the error by up to 710.
static Pair preciseLog(Real x) {
  auto [f, k] = decompose(x);
  Pair s = toPair(f) / exactSum(f, x.like(2)), z = s * s;
  Pair tail = toPair(kTwoThirds, x) + z.high * polynomial(z.high, kLogTail);
  Pair ln2 = toPair(kLn2, x);
  return s * (z * tail + x.like(2)) + k * ln2.high + k * ln2.low;
}

Real pow(Real x, Real y) {
  Real base = abs(x);
  // A larger exponent changes nothing, even for the bases next to 1.
  double limit = std::ldexp(1.0, x.precision() + 12);
  Real result = exp(preciseLog(base) * toPair(clamp(y, -limit, limit)));

  Int isExtreme = isZero(x) | !isFinite(x);
  Int grows = (base > 1).equals(y > 0);
  result = select(isExtreme, select(grows, kInfinity, x.like(0)), result);

  Int isWhole = equal(floor(y), y);
  Int isOdd = isWhole & (floor(y * 0.5) < y * 0.5);
  Int isComplex = (x < 0) & !isExtreme & !isWhole;
  result = select(isOdd, timesSignOf(result, x), result);
  result = select(isComplex | isNan(x) | isNan(y), kNan, result);
  return select(equal(x, 1) | isZero(y), 1, result);
}

/// log1p(excess), which for a large x tends to log(2 x). That limit takes over
/// before the squares in `excess` overflow.
static Real inverseHyperbolic(Real x, Real excess) {
  Int isLarge = x > std::ldexp(1.0, x.precision());
  Real result = log1p(select(isLarge, x, excess));
  return select(isLarge, result + std::numbers::ln2, result);
}

Real asinh(Real x) {
  Real a = abs(x), square = x * x;
  return timesSignOf(inverseHyperbolic(a, a + square / (1 + sqrt(1 + square))),
                     x);
}

Real acosh(Real x) {
  Real t = x - 1;
  return select(x < 1, kNan, inverseHyperbolic(x, t + sqrt(2 * t + t * t)));
}

Real atanh(Real x) {
  Real a = abs(x), twice = 2 * a;
  Real result = 0.5 * log1p(twice + twice * a / (1 - a));
  return select(a > 1, kNan, timesSignOf(result, x));
}

} // namespace mlir::graft::elementary
