// Special functions, as formulas over the elementary ones. docs/math.md gives
// their accuracy.

#include "Iteration.h"
#include "Node.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

#include <cmath>
#include <numbers>

namespace mlir::graft::tf {

using std::numbers::pi;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();
static constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Rounding noise could keep the last digits of a fraction moving for ever.
static constexpr int64_t kMaxFractionTerms = 100'000;

static bool isWide(Expr x) { return x.dtype().isF64(); }

static double getEpsilon(Expr x) { return isWide(x) ? 0x1p-52 : 0x1p-23; }

static Expr lgamma(Expr x) { return apply<tg::LgammaOp>(x); }

/// first + a(1) / (b(1) + a(2) / (b(2) + ...)) where `isWanted` holds, by
/// Lentz's method. `terms` gives a(k) and b(k).
static Expr
continuedFraction(Expr isWanted, Expr first,
                  function_ref<std::pair<Expr, Expr>(Expr k)> terms) {
  auto avoidZero = [](Expr x) { return select(abs(x) < 1e-30, 1e-30, x); };
  auto step = [&](ArrayRef<Expr> now, Expr count) {
    auto [a, b] = terms(count + 1);
    Expr c = avoidZero(b + a / now[1]), d = 1 / avoidZero(b + a * now[2]);
    return Iteration{{now[0] * (c * d), c, d},
                     (abs(c * d - 1) > getEpsilon(c)) &
                         (count < kMaxFractionTerms)};
  };
  first = avoidZero(first);
  return iterate(isWanted, {first, first, first.like(0)}, step).front();
}

//===----------------------------------------------------------------------===//
// The inverse error function
//===----------------------------------------------------------------------===//

/// The x >= 0 with erf(x) = y and erfc(x) = rest. Only the lesser of the two
/// need be accurate.
static Expr invertErf(Expr y, Expr rest) {
  constexpr double halfRootPi = 0.5 / std::numbers::inv_sqrtpi;
  // Abramowitz and Stegun's 26.2.23 is good to three digits.
  Expr logRest = log(rest), t = sqrt(-2 * (logRest - std::numbers::ln2));
  Expr guess = t - polynomial(t, {2.515517, 0.802853, 0.010328}) /
                       polynomial(t, {1, 1.432788, 0.189269, 0.001308});
  Expr x = select(y < 0.1, y * halfRootPi, guess / std::numbers::sqrt2);
  // Each step of Halley's method triples them.
  for (int steps = isWide(y) ? 2 : 1; steps > 0; --steps) {
    Expr isCentral = y < 0.5;
    Expr excess = select(isCentral, apply<tg::ErfOp>(x) - y,
                         1 - apply<tg::ErfcOp>(x) / rest);
    Expr u = halfRootPi * excess * exp(x * x + select(isCentral, 0, logRest));
    x = x - u / (1 + x * u);
  }
  return select(equal(rest, 0), kInfinity, x);
}

static Expr erfinv(Expr y) {
  return copySign(invertErf(abs(y), 1 - abs(y)), y);
}

static Expr ndtri(Expr p) {
  Expr y = 2 * p - 1;
  return copySign(std::numbers::sqrt2 * invertErf(abs(y), 2 * min(p, 1 - p)),
                  y);
}

//===----------------------------------------------------------------------===//
// The gamma function's kin
//===----------------------------------------------------------------------===//

/// The sum of (q + k)^-s over all k >= 0: its first terms, then the rest by the
/// Euler-Maclaurin formula.
static Expr zeta(Expr s, Expr q) {
  auto power = [&](Expr base) { return apply<tg::PowOp>(base, -s); };
  auto matters = [](Expr term, Expr sum) {
    return abs(term) >= 0.25 * getEpsilon(sum) * abs(sum);
  };
  auto addTerm = [&](ArrayRef<Expr> now, Expr count) {
    Expr w = now[1] + 1, term = power(w), sum = now[0] + term;
    return Iteration{{sum, w}, ((count < 8) | (w < 10)) & matters(term, sum)};
  };
  Exprs last = iterate((s > 1) & !isPole(q), {power(q), q}, addTerm);
  Expr sum = last[0], w = last[1], term = power(w);

  Expr integral = w / (s - 1), tail = integral - 0.5, factor = s / (2 * w);
  for (int k : llvm::seq<int>(1, isWide(s) ? kBernoulli.size() + 1 : 6)) {
    tail = tail + kBernoulli[k - 1] * factor;
    factor = factor * ((s + (2 * k - 1)) / w) * ((s + 2 * k) / w) /
             ((2 * k + 1) * (2 * k + 2));
  }
  // Where the terms vanished early, the series for the tail may diverge.
  tail = select(matters(term, sum), tail, integral);
  Expr total = select((term > 0) & isFinite(sum), sum + term * tail, sum);

  Expr isEven = equal(floor(0.5 * s), 0.5 * s);
  total = select(isPole(q), select(isEven, kInfinity, s.like(kNan)), total);
  return select(s > 1, total, select(equal(s, 1), kInfinity, s.like(kNan)));
}

static Expr polygamma(Expr n, Expr x) {
  Expr size = exp(lgamma(n + 1)) * zeta(n + 1, x);
  Expr isEven = equal(floor(0.5 * n), 0.5 * n);
  Expr value = select(equal(n, 0), select(equal(x, 0), kNan, digamma(x)),
                      select(isEven, -size, size));
  return select((n >= 0) & equal(floor(n), n), value, kNan);
}

static Expr getGammaScale(Expr a, Expr x) {
  return exp(a * log(x) - x - lgamma(a));
}

/// The regularized incomplete gamma function. A series gives the lower one up
/// to about the mean, and a continued fraction the upper one beyond.
template <bool isUpper>
static Expr incompleteGamma(Expr a, Expr x) {
  Expr isDefined = (a > 0) & (x >= 0);
  Expr isOrdinary = isDefined & !isInf(a) & !isInf(x);
  Expr isBelow = (x < 1) | (x < a);
  Expr scale = getGammaScale(a, x);

  auto addTerm = [&](ArrayRef<Expr> now, Expr count) {
    Expr term = now[1] * (x / (a + (count + 1))), sum = now[0] + term;
    return Iteration{{sum, term}, term > 0.25 * getEpsilon(x) * sum};
  };
  // With no scale to speak of, the sums could only take long.
  Expr isNeeded = isOrdinary & (scale > 0);
  Expr series = iterate(isNeeded & isBelow, {a.like(1), a.like(1)}, addTerm)[0];
  Expr fraction =
      continuedFraction(isNeeded & !isBelow, x - a + 1, [&](Expr k) {
        return std::pair(k * (a - k), x - a + (2 * k + 1));
      });
  Expr part =
      select(isOrdinary, scale * select(isBelow, series / a, 1 / fraction), 0);
  Expr value = select(isUpper ? !isBelow : isBelow, part, 1 - part);
  value = select(isDefined, value, kNan);
  return isUpper ? value : select(equal(x, 0), 0, value);
}

/// The derivative in `a` of the lower incomplete gamma function, over its scale
/// x^a exp(-x) / Gamma(a). It differentiates the same series and fraction.
static Expr scaledGammaSlope(Expr a, Expr x) {
  Expr isOrdinary = (a > 0) & (x > 0) & !isInf(a) & !isInf(x);
  Expr isBelow = (x < 1) | (x < a), zero = a.like(0);
  double epsilon = getEpsilon(x);

  auto addTerm = [&](ArrayRef<Expr> now, Expr count) {
    Expr inverse = 1 / (a + (count + 1));
    Expr term = now[1] * x * inverse, weight = now[2] - inverse;
    return Iteration{{now[0] + term * weight, term, weight},
                     term > 0.25 * epsilon};
  };
  Expr weight = log(x) - digamma(a + 1);
  Expr below =
      iterate(isOrdinary & isBelow, {weight, a.like(1), weight}, addTerm)[0];

  // The fraction, Lentz's two ratios, and the slope of the logarithm of each.
  auto step = [&](ArrayRef<Expr> now, Expr count) {
    Expr k = count + 1, top = k * (a - k), bottom = x - a + (2 * k + 1);
    Expr c = bottom + top / now[1], d = 1 / (bottom + top * now[2]);
    Expr cSlope = ((k - top * now[4]) / now[1] - 1) / c;
    Expr dSlope = (1 - (k + top * now[5]) * now[2]) * d;
    Expr change = cSlope + dSlope;
    return Iteration{{now[0] * (c * d), c, d, now[3] + change, cSlope, dSlope},
                     (max(abs(c * d - 1), abs(change)) > epsilon) &
                         (count < kMaxFractionTerms)};
  };
  Expr first = x - a + 1;
  Exprs last =
      iterate(isOrdinary & !isBelow,
              {first, first, zero, -1 / first, -1 / first, zero}, step);
  Expr above = (last[3] + digamma(a) - log(x)) / last[0];
  return select(isOrdinary, select(isBelow, below / a, above), kNan);
}

static Expr incompleteGammaSlope(Expr a, Expr x) {
  return select(equal(x, 0), 0, getGammaScale(a, x) * scaledGammaSlope(a, x));
}

/// How a gamma-distributed sample moves with its shape, at a fixed quantile.
static Expr gammaSampleSlope(Expr a, Expr x) {
  return select(equal(x, 0), 0, -x * scaledGammaSlope(a, x));
}

static Expr incompleteBeta(Expr alpha, Expr beta, Expr point) {
  // The fraction converges quickly below the mean, and I(a, b, x) is
  // 1 - I(b, a, 1 - x).
  Expr isMirrored = point > (alpha + 1) / (alpha + beta + 2);
  Expr a = select(isMirrored, beta, alpha), b = select(isMirrored, alpha, beta);
  Expr x = select(isMirrored, 1 - point, point);
  Expr scale = exp(alpha * log(point) + beta * log1p(-point) +
                   (lgamma(a + b) - lgamma(a) - lgamma(b)));
  Expr isUndefined =
      (a < 0) | (b < 0) | equal(a + b, 0) | (point < 0) | (point > 1);
  // Two terms at a time, since every other one may change next to nothing.
  auto getOdd = [&](Expr m) {
    return -(a + m) / (a + 2 * m) * ((a + b + m) / (a + 2 * m + 1)) * x;
  };
  Expr fraction = continuedFraction(
      !isUndefined & (scale > 0), 1 + getOdd(a.like(0)), [&](Expr m) {
        Expr even = m / (a + 2 * m - 1) * ((b - m) / (a + 2 * m)) * x;
        return std::pair(-getOdd(m - 1) * even, 1 + even + getOdd(m));
      });
  Expr part = scale / (a * fraction);
  Expr value = select(isMirrored, 1 - part, part);
  value = select(equal(point, 0) | equal(point, 1), point, value);
  value = select(equal(alpha, 0), 1, select(equal(beta, 0), 0, value));
  return select(isUndefined, kNan, value);
}

static Outputs betainc(Node &node) {
  Exprs inputs = node.inputs();
  Expr model = *llvm::max_element(
      inputs, [](Expr lhs, Expr rhs) { return lhs.rank() < rhs.rank(); });
  for (Expr &input : inputs)
    input = (input.rank() == 0 ? input : node.sameShape(input, model)).widen();
  return incompleteBeta(inputs[0], inputs[1], inputs[2]).cast(model.dtype());
}

//===----------------------------------------------------------------------===//
// Modified Bessel functions
//===----------------------------------------------------------------------===//

/// I(x) exp(-|x|) for an `order` of 0 or 1, from its power series or from its
/// asymptotic one.
template <int order>
static Expr scaledBessel(Expr x) {
  // The power series is in (x / limit)^2, so that its coefficients fit an f32.
  double limit = isWide(x) ? 20 : 10;
  SmallVector<double> near = {1}, far = {1};
  for (int k : llvm::seq(1, isWide(x) ? 36 : 18))
    near.push_back(near.back() * limit * limit / (4 * k * (k + order)));
  for (int k : llvm::seq(1, isWide(x) ? 24 : 11))
    far.push_back(far.back() * ((2 * k - 1) * (2 * k - 1) - 4 * order) /
                  (8 * k));
  Expr size = abs(x), scaled = size / limit;
  Expr series = polynomial(scaled * scaled, near) * exp(-size);
  Expr value =
      select(size < limit, order == 0 ? series : 0.5 * size * series,
             polynomial(1 / size, far) * rsqrt(size) / std::sqrt(2 * pi));
  return order == 0 ? value : copySign(value, x);
}

template <int order>
static Expr bessel(Expr x) {
  // In two halves, since the result is finite further than exp(x) is.
  Expr half = exp(0.5 * abs(x));
  return scaledBessel<order>(x) * half * half;
}

template <Expr (*formula)(Expr)>
static Expr widened(Expr x) {
  return formula(x.widen()).cast(x.dtype());
}

template <Expr (*formula)(Expr, Expr)>
static Expr bothWidened(Expr x, Expr y) {
  return formula(x.widen(), y.widen()).cast(x.dtype());
}

void addSpecialRules(RuleTable &table) {
  table.add("BesselI0", widened<bessel<0>>);
  table.add("BesselI0e", widened<scaledBessel<0>>);
  table.add("BesselI1", widened<bessel<1>>);
  table.add("BesselI1e", widened<scaledBessel<1>>);
  table.add("Betainc", betainc);
  table.add("Digamma", widened<digamma>);
  table.add("Erfinv", widened<erfinv>);
  table.add("Igamma", bothWidened<incompleteGamma<false>>);
  table.add("IgammaGradA", bothWidened<incompleteGammaSlope>);
  table.add("Igammac", bothWidened<incompleteGamma<true>>);
  table.add("Ndtri", widened<ndtri>);
  table.add("Polygamma", bothWidened<polygamma>);
  table.add("RandomGammaGrad", bothWidened<gammaSampleSlope>);
  table.add("Zeta", bothWidened<zeta>);
}

} // namespace mlir::graft::tf
