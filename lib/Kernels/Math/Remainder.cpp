// The exact remainder, as arithmetic modulo the divisor's significand. Products
// overflow their integers, but a quotient estimated in floats is close enough
// that what it leaves over does not.

#include "graft/Kernels/Math/Functions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

namespace mlir::graft::elementary {

/// x * y mod m, for factors up to m, which is the significand of `divisor`.
static Int multiplyModulo(Int x, Int y, Real divisor) {
  ScalarBuilder &b = divisor.builder();
  Int m = divisor.significand();
  Real estimate =
      divisor.fromInteger(x) * divisor.fromInteger(y) / divisor.fromInteger(m);
  Int quotient = b(arith::FPToSIOp::create(b, Value(m).getType(), estimate));
  // The estimate is off by a few at most, so this keeps the rest positive.
  return (x * y - (quotient - 16) * m) % m;
}

/// The remainder of significands, whatever the `gap` between their exponents.
static Int remainderOfAnyGap(Real x, Real y, Int gap) {
  Int m = y.significand(), power = m.like(1);
  for (int bit = std::ilogb(2 * x.maxExponent()); bit >= 0; --bit)
    power = (multiplyModulo(power, power, y) << ((gap >> bit) & 1)) % m;
  return multiplyModulo(x.significand() % m, power, y);
}

/// The same for a gap so small that the rounded quotient is off by under one.
static Int remainderOfSmallGap(Real x, Real y, Int gap) {
  ScalarBuilder &b = x.builder();
  Int m = y.significand();
  Int rest = (x.significand() << gap) - nearestWhole(x / y).second * m;
  return b(b.select(rest < 0, rest + m, rest));
}

Real fmod(Real x, Real y) {
  Real a = abs(x), b = abs(y);
  Int gap = a.exponent() - b.exponent();
  int smallGap = x.precision() - 6;
  Real rest = selectRarely(
      gap > smallGap,
      [&] { return x.fromInteger(remainderOfAnyGap(a, b, gap)); },
      x.fromInteger(remainderOfSmallGap(a, b, gap.max(0).min(smallGap))));
  rest = rest * std::ldexp(1.0, 1 - x.precision()) * x.powerOfTwo(b.exponent());
  return select(!isFinite(x) | isZero(y) | isNan(y), kNan,
                select(a < b, x, timesSignOf(rest, x)));
}

} // namespace mlir::graft::elementary
