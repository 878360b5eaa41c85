#include "Tables.h"
#include "graft/Kernels/Math/Functions.h"

#include <cmath>
#include <numbers>

namespace mlir::graft::elementary {
namespace {

/// The angle quarters * pi / 2 + rest, modulo a turn, with |rest| <= pi / 4.
struct Angle {
  Int quarters;
  Pair rest;
};

} // namespace

//===----------------------------------------------------------------------===//
// Reduction of the argument
//===----------------------------------------------------------------------===//

/// Cody and Waite's method, for 0 <= x < 2^(precision / 2).
static Angle reduceSmall(Real x) {
  auto [whole, quarters] = nearestWhole(x, 2 / std::numbers::pi);
  ArrayRef<double> pieces = x.lookUp(kHalfPiPieces);
  // The first two differences are exact.
  Pair rest =
      exactSum(x - whole * pieces[0] - whole * pieces[1], whole * -pieces[2]);
  for (double piece : pieces.drop_front(3))
    rest = rest + whole * -piece;
  return {quarters, rest};
}

/// `count` entries of `table` from `first` on. Kernels hold no tables in
/// memory, so this shifts the constants by each bit of `first` in turn.
static SmallVector<Int> slice(ScalarBuilder &b, ArrayRef<double> table,
                              Int first, size_t count) {
  SmallVector<Int> entries = llvm::map_to_vector(table, [&](double entry) {
    return first.like(static_cast<int64_t>(entry));
  });
  for (size_t step = llvm::bit_floor(table.size() - count); step; step /= 2) {
    Int moves = (first & static_cast<int64_t>(step)).differs(0);
    size_t needed = std::min(entries.size(), count + step - 1);
    for (size_t i = 0; i < needed && i + step < entries.size(); ++i)
      entries[i] = b(b.select(moves, entries[i + step], entries[i]));
    entries.truncate(needed);
  }
  return entries;
}

/// Payne and Hanek's method, for finite x >= 2^(precision / 2). Of the digits
/// of 1 / (2 pi), the early ones give whole turns and the late ones next to
/// nothing, so x is multiplied by a window of them, in integers.
static Angle reduceLarge(Real x) {
  constexpr int windowDigits = 8;
  int digitBits = x.precision() / 2;
  int64_t digitMask = (int64_t{1} << digitBits) - 1;

  Int skipped = x.exponent() + (digitBits + 1 - x.precision());
  Int shift = skipped % digitBits;
  SmallVector<Int> digits = slice(x.builder(), x.lookUp(kTurnDigits),
                                  skipped / digitBits, windowDigits + 1);
  for (int i = 0; i < windowDigits; ++i)
    digits[i] = ((digits[i] << shift) & digitMask) |
                (digits[i + 1] >> (shift.like(digitBits) - shift));

  // The fraction of a turn replaces the window, from its last digit up.
  Int high = x.significand() >> digitBits, low = x.significand() & digitMask;
  Int carry = low.like(0);
  for (int i = windowDigits - 1; i >= 0; --i) {
    Int sum = digits[i] * low + carry;
    carry = digits[i] * high + (sum >> digitBits);
    digits[i] = sum & digitMask;
  }

  int quarterBits = digitBits - 2;
  Int quarters = (digits[0] + (int64_t{1} << (quarterBits - 1))) >> quarterBits;
  digits[0] = digits[0] - (quarters << quarterBits);
  Pair fraction = toPair(x.like(0));
  for (int i = 0; i < windowDigits; ++i)
    fraction = fraction + x.fromInteger(digits[i]) *
                              std::ldexp(1.0, -quarterBits - i * digitBits);
  return {quarters, fraction * toPair(kHalfPi, x)};
}

/// Applies `function` to |x|.
static Real applyToAngle(Real x, Real (*function)(Angle)) {
  Real a = abs(x);
  Int isLarge = (a >= std::ldexp(1.0, x.precision() / 2)) & isFinite(x);
  return selectRarely(
      isLarge, [&] { return function(reduceLarge(a)); },
      function(reduceSmall(a)));
}

//===----------------------------------------------------------------------===//
// Sine, cosine and tangent
//===----------------------------------------------------------------------===//

static std::pair<Real, Real> sinAndCos(Pair r) {
  Real z = r.high * r.high;
  return {r.high + (r.high * z * polynomial(z, kSin) + r.low),
          1 + (z * polynomial(z, kCos) - r.high * r.low)};
}

static Real sinOf(Angle angle) {
  auto [sine, cosine] = sinAndCos(angle.rest);
  Real result = select((angle.quarters & 1).equals(0), sine, cosine);
  return select((angle.quarters & 2).equals(0), result, -result);
}

static Real cosOf(Angle angle) {
  return sinOf({angle.quarters + 1, angle.rest});
}

static Real tanOf(Angle angle) {
  auto [sine, cosine] = sinAndCos(angle.rest);
  Int isEven = (angle.quarters & 1).equals(0);
  return select(isEven, sine, -cosine) / select(isEven, cosine, sine);
}

Real sin(Real x) { return timesSignOf(applyToAngle(x, sinOf), x); }
Real cos(Real x) { return applyToAngle(x, cosOf); }
Real tan(Real x) { return timesSignOf(applyToAngle(x, tanOf), x); }

Real sinPi(Real x) {
  auto [whole, quarters] = nearestWhole(x, 2);
  return sinOf({quarters, toPair(2 * x - whole) * toPair(kHalfPi, x)});
}

//===----------------------------------------------------------------------===//
// Their inverses
//===----------------------------------------------------------------------===//

/// quarters * pi / 2 - angle.
static Real complement(double quarters, Real angle) {
  ArrayRef<double> halfPi = angle.lookUp(kHalfPi);
  return quarters * halfPi[0] - angle + quarters * halfPi[1];
}

/// asin(a) up to a = 1/2, and from there acos(a) = 2 asin(sqrt((1 - a) / 2)).
static Real asinOrAcos(Real a) {
  Int isSteep = a > 0.5;
  Real z = select(isSteep, (1 - a) * 0.5, a * a);
  Real s = select(isSteep, 2 * sqrt(z), a);
  return s + s * z * polynomial(z, kAsin);
}

Real asin(Real x) {
  Real angle = asinOrAcos(abs(x));
  return timesSignOf(select(abs(x) > 0.5, complement(1, angle), angle), x);
}

Real acos(Real x) {
  Real angle = asinOrAcos(abs(x));
  return select(x > 0.5, angle,
                select(x < -0.5, complement(2, angle),
                       complement(1, timesSignOf(angle, x))));
}

/// The angle of a point in the first quadrant.
static Real acuteAngle(Real y, Real x) {
  Int isSteep = y > x;
  Real t = select(isSteep, x, y) / select(isSteep, y, x);
  // Two zeros and two infinities have an angle but no quotient.
  t = select(equal(x, y), select(x > 0, 1, x), t);
  Real z = t * t, angle = t + t * z * polynomial(z, kAtan);
  return select(isSteep, complement(1, angle), angle);
}

Real atan(Real x) { return timesSignOf(acuteAngle(abs(x), x.like(1)), x); }

Real atan2(Real y, Real x) {
  Real angle = acuteAngle(abs(y), abs(x));
  return timesSignOf(select(hasSignBit(x), complement(2, angle), angle), y);
}

} // namespace mlir::graft::elementary
