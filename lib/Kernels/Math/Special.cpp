#include "Tables.h"
#include "graft/Kernels/Math/Functions.h"

#include <cmath>
#include <numbers>

namespace mlir::graft::elementary {

//===----------------------------------------------------------------------===//
// The error function
//===----------------------------------------------------------------------===//

/// For |x| <= 1.
static Real erfNearZero(Real x) {
  // Scaled, or the second term would be flushed for the smallest numbers.
  Real scaled = 16 * x;
  return (scaled + scaled * polynomial(x * x, kErf)) * 0.0625;
}

/// erfc(|x|), for |x| >= 1/2.
static Real erfcOfTail(Real x) {
  // The result has vanished by then.
  Real a = clamp(abs(x), 0, 32), one = x.like(1);
  Real excess = polynomial((a - 3) / (a + 3), kErfc);
  Pair factor = exactSum(one, excess) / exactSum(one, 2 * a);
  return exp(-exactProduct(a, a)) * factor.high;
}

Real erf(Real x) {
  // Cheaper than `erfcOfTail`, since only the absolute error matters here.
  Real tail = exp(polynomial(clamp(abs(x), 0, 6) - 1, kErfTail));
  return select(abs(x) < 1, erfNearZero(x), timesSignOf(1 - tail, x));
}

Real erfc(Real x) {
  Real tail = erfcOfTail(x);
  return select(abs(x) < 0.5, 1 - erfNearZero(x),
                select(x < 0, 2 - tail, tail));
}

//===----------------------------------------------------------------------===//
// The logarithm of the gamma function
//===----------------------------------------------------------------------===//

static Real lgammaOfPositive(Real x) {
  constexpr int stirlingFrom = 8;
  Int isSmall = x < 0.5, isLarge = x >= stirlingFrom;

  // Gamma(x + 1) = x Gamma(x) moves the argument to 1 + w, in [1/2, 5/2].
  Real w = select(isSmall, x, x - 1), product = x.like(1);
  for (int step = 1; step < stirlingFrom - 1; ++step) {
    Int moves = w > 1.5;
    product = select(moves, product * w, product);
    w = select(moves, w - 1, w);
  }
  Real logarithm = log(select(isSmall | isLarge, x, product));
  Real moved =
      (exactSum(w, x.like(-1)) * toPair(w)).high * polynomial(w - 0.5, kLgamma);

  Real inverse = 1 / x;
  Real tail = (std::log(2 * std::numbers::pi) - 1) / 2 +
              inverse * polynomial(inverse * inverse, kStirling);
  return select(isLarge, (x - 0.5) * (logarithm - 1) + tail,
                moved + select(isSmall, -logarithm, logarithm));
}

Real lgamma(Real x) {
  Real a = abs(x), mirrored = lgammaOfPositive(a);
  auto reflect = [&] {
    Real sine = sinPi(a - floor(a));
    return select(equal(floor(a), a), kInfinity,
                  log(std::numbers::pi / (a * sine)) - mirrored);
  };
  // Next to zero, both sides are -log |x|.
  return selectRarely(x < -std::ldexp(1.0, -x.precision()), reflect, mirrored);
}

} // namespace mlir::graft::elementary
