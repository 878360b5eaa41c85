#include "Tables.h"
#include "graft/Kernels/Math/Functions.h"

#include <numbers>

namespace mlir::graft::elementary {
namespace {

/// exp(x) = (1 + excess) * 2^exponent.
struct Power {
  Real excess;
  Int exponent;
};

} // namespace

/// The power of x + correction, where the correction is below x's last place.
static Power getPower(Real x, std::optional<Real> correction = std::nullopt) {
  auto [whole, exponent] = nearestWhole(x, std::numbers::log2e);
  Pair step = -toPair(kLn2, x);
  Real r = multiplyAdd(whole, step.high, x);
  r = correction ? r + multiplyAdd(whole, step.low, *correction)
                 : multiplyAdd(whole, step.low, r);
  return {multiplyAdd(r * r, polynomial(r, kExp), r), exponent};
}

/// x * 2^exponent, in two steps since the power itself may not be a float.
static Real scale(Real x, Int exponent) {
  Int half = exponent >> 1;
  return x * x.powerOfTwo(half) * x.powerOfTwo(exponent - half);
}

/// Every result has overflowed or vanished well before these limits.
static Real clampExponent(Real x) {
  return clamp(x, -x.maxExponent(), x.maxExponent());
}

Real exp(Real x) {
  Power power = getPower(x);
  // Within the range, scaling is an addition to the exponent's field.
  ArrayRef<double> range = x.lookUp(kExpRange);
  Real result = x.fromBits((1 + power.excess).bits() +
                           (power.exponent << (x.precision() - 1)));
  return select(x < range[1], select(x < range[0], 0, result), x + kInfinity);
}

Real exp(Pair x) {
  Int isHuge = abs(x.high) > x.high.maxExponent();
  Power power = getPower(clampExponent(x.high), select(isHuge, 0, x.low));
  return scale(1 + power.excess, power.exponent);
}

Real expm1(Real x) {
  auto [excess, exponent] = getPower(clamp(x, -x.precision(), x.maxExponent()));
  Real one = x.powerOfTwo(exponent.like(0) - exponent.min(x.precision() + 8));
  return select(isZero(x), x, scale(excess + (1 - one), exponent));
}

/// exp(x) / 2, which is finite a little further than exp(x).
static Real halfExp(Real x) {
  Power power = getPower(clampExponent(x));
  return scale(1 + power.excess, power.exponent - 1);
}

Real sinh(Real x) {
  Real half = halfExp(abs(x)), square = x * x;
  return select(square < 1, x + x * (square * polynomial(square, kSinh)),
                timesSignOf(half - 0.25 / half, x));
}

Real cosh(Real x) {
  Real half = halfExp(abs(x));
  return half + 0.25 / half;
}

Real tanh(Real x) {
  // The result is 1 by then, so expm1(2 |x|) needs no care for overflow.
  Real twice = 2 * abs(x);
  auto [excess, exponent] =
      getPower(select(twice > x.precision(), x.precision(), twice));
  Real factor = x.powerOfTwo(exponent);
  Real power = multiplyAdd(excess, factor, factor - 1);
  return timesSignOf(power / (power + 2), x);
}

} // namespace mlir::graft::elementary
