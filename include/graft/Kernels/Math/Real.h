// Lets the code that emits floating-point formulas read like the formulas.

#ifndef GRAFT_KERNELS_MATH_REAL_H
#define GRAFT_KERNELS_MATH_REAL_H

#include "graft/Support/ScalarBuilder.h"

#include <initializer_list>
#include <limits>

namespace mlir::graft::elementary {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Constants that differ with the width of the float.
struct Table {
  std::initializer_list<double> float32, float64;
};

/// An f32 or f64 value whose operators emit `arith` ops. Each one rounds once,
/// on every target. A number takes the type of the value beside it.
class Real {
public:
  Real(ScalarBuilder &builder, Value value) : owner(&builder), value(value) {}
  operator Value() const { return value; }
  ScalarBuilder &builder() const { return *owner; }

  /// The significant bits, counting the implicit one: 24 or 53.
  int precision() const { return isWide() ? 53 : 24; }
  /// The largest exponent, which is also the bias of the exponent's field.
  int maxExponent() const { return isWide() ? 1023 : 127; }
  ArrayRef<double> lookUp(const Table &table) const {
    return isWide() ? table.float64 : table.float32;
  }

  /// These give a value of the same type.
  Real like(double constant) const;
  Real fromBits(Int bits) const;
  Real fromInteger(Int integer) const;
  /// `exponent` is that of a normal number.
  Real powerOfTwo(Int exponent) const;

  /// These give an integer of the same width.
  Int bits() const;
  /// A positive normal number is significand * 2^(exponent + 1 - precision).
  Int exponent() const;
  Int significand() const;

private:
  bool isWide() const { return value.getType().isF64(); }

  ScalarBuilder *owner;
  Value value;
};

#define GRAFT_REAL_OPERATOR(Result, name)                                      \
  Result name(Real x, Real y);                                                 \
  inline Result name(Real x, double y) { return name(x, x.like(y)); }          \
  inline Result name(double x, Real y) { return name(y.like(x), y); }
GRAFT_REAL_OPERATOR(Real, operator+)
GRAFT_REAL_OPERATOR(Real, operator-)
GRAFT_REAL_OPERATOR(Real, operator*)
GRAFT_REAL_OPERATOR(Real, operator/)
// None of these holds for NaN.
GRAFT_REAL_OPERATOR(Int, operator<)
GRAFT_REAL_OPERATOR(Int, operator>)
GRAFT_REAL_OPERATOR(Int, operator>=)
GRAFT_REAL_OPERATOR(Int, equal)
#undef GRAFT_REAL_OPERATOR

Real operator-(Real x);
Real abs(Real x);
Real floor(Real x);
Real sqrt(Real x);
/// NaN stays NaN.
Real clamp(Real x, double low, double high);
/// Negates `x` if the sign bit of `sign` is set.
Real timesSignOf(Real x, Real sign);
/// x * y + z, rounded once or twice as the target likes.
Real multiplyAdd(Real x, Real y, Real z);
Real polynomial(Real x, const Table &coefficients);

Int isNan(Real x);
Int isFinite(Real x);
/// Subnormals count as zero, whether or not the hardware flushes them.
Int isZero(Real x);
inline Int hasSignBit(Real x) { return x.bits() < 0; }

Real select(Int condition, Real onTrue, Real onFalse);
inline Real select(Int condition, double onTrue, Real onFalse) {
  return select(condition, onFalse.like(onTrue), onFalse);
}
/// As `select`, but computes `rare` only where it is needed.
Real selectRarely(Int condition, function_ref<Real()> rare, Real usual);

/// The whole number nearest to x * y, in both forms. It must be smaller than
/// 2^(precision - 2).
std::pair<Real, Int> nearestWhole(Real x, double y = 1);

inline Int operator!(Int condition) { return condition.equals(0); }

/// A number held to nearly twice the precision, as the sum of two floats.
struct Pair {
  Real high, low;
};

inline Pair toPair(Real x) { return {x, x.like(0)}; }
/// The first two entries of `table`, in the type of `like`.
Pair toPair(const Table &table, Real like);
Pair exactSum(Real x, Real y);
Pair exactProduct(Real x, Real y);
inline Pair operator-(Pair x) { return {-x.high, -x.low}; }
Pair operator+(Pair x, Real y);
Pair operator*(Pair x, Pair y);
Pair operator/(Pair x, Pair y);

} // namespace mlir::graft::elementary

#endif // GRAFT_KERNELS_MATH_REAL_H
