#include "Parts.h"

namespace mlir::graft {

Parts Parts::fromPairs(Expr pairs) {
  ExprBuilder &b = pairs.builder();
  int64_t last = pairs.rank() - 1;
  auto take = [&](int64_t part) {
    return pairs.sliceAlong(last, b.index(part), b.index(1)).squeeze(last);
  };
  return {take(0), take(1)};
}

Expr Parts::toPairs() const {
  int64_t last = re.rank();
  return re.builder().concat({re.expand(last), im.expand(last)}, last);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static Parts operator-(Parts z) { return {-z.re, -z.im}; }
static Parts operator+(Parts z, double x) { return {z.re + x, z.im}; }

static Parts choose(Expr condition, Parts onTrue, Parts onFalse) {
  return {select(condition, onTrue.re, onFalse.re),
          select(condition, onTrue.im, onFalse.im)};
}

static Parts constantLike(Parts z, double x) {
  return {z.re.like(x), z.re.like(0)};
}

Parts operator*(Parts z, Parts w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

/// Smith's method, which squares nothing and so does not overflow early.
Parts operator/(Parts z, Parts w) {
  Expr isWide = abs(w.re) >= abs(w.im);
  Expr lesser = select(isWide, w.im, w.re);
  Expr ratio = select(equal(lesser, 0), 0, lesser / select(isWide, w.re, w.im));
  Expr c = select(isWide, 1, ratio), d = select(isWide, ratio, 1);
  Expr divisor = w.re * c + w.im * d;
  return {(z.re * c + z.im * d) / divisor, (z.im * c - z.re * d) / divisor};
}

Parts multiplyMatrices(Parts z, Parts w) {
  auto times = apply<tg::MatMulOp, Expr, Expr>;
  return {times(z.re, w.re) - times(z.im, w.im),
          times(z.re, w.im) + times(z.im, w.re)};
}

/// Multiplies the two halves of a list until one element is left.
Parts multiplyAlong(Parts z, ArrayRef<int64_t> axes) {
  ExprBuilder &b = z.re.builder();
  SmallVector<int64_t> order(axes);
  for (int64_t axis : llvm::seq(z.re.rank()))
    if (!llvm::is_contained(axes, axis))
      order.push_back(axis);
  Parts list = z.map([&](Expr part) {
    return part.transpose(order).flatten(0, std::ssize(axes)).loosen(0);
  });
  auto halve = [&](ArrayRef<Expr> parts) {
    Expr count = parts[0].size(0), zero = b.index(0);
    Expr half = max((count + 1) / 2, 1), missing = 2 * half - count;
    Parts even = {parts[0].padAlong(0, z.re.like(1), zero, missing),
                  parts[1].padAlong(0, z.re.like(0), zero, missing)};
    auto from = [&](Expr start) {
      return even.map(
          [&](Expr part) { return part.sliceAlong(0, start, half); });
    };
    Parts product = from(zero) * from(half);
    return Exprs{product.re, product.im};
  };
  Exprs last = b.loop(
      {list.re, list.im},
      [](ArrayRef<Expr> parts) { return notEqual(parts[0].size(0), 1); },
      halve);
  return {last[0].squeeze(0), last[1].squeeze(0)};
}

/// After each trip, every element is the product of twice as many.
Parts multiplyCumulatively(Parts z, int64_t axis) {
  ExprBuilder &b = z.re.builder();
  Expr size = z.re.size(axis), zero = b.index(0);
  auto step = [&](ArrayRef<Expr> now) {
    Expr distance = now[2];
    auto shift = [&](Expr part, int fill) {
      return part.padAlong(axis, part.like(fill), distance, zero)
          .sliceAlong(axis, zero, size);
    };
    Parts product =
        Parts{now[0], now[1]} * Parts{shift(now[0], 1), shift(now[1], 0)};
    return Exprs{product.re, product.im, 2 * distance};
  };
  Exprs last = b.loop(
      {z.re, z.im, b.index(1)},
      [&](ArrayRef<Expr> now) { return now[2] < size; }, step);
  return {last[0], last[1]};
}

/// One row a trip, since an index may repeat.
Parts multiplyRows(Parts z, Expr indices, Parts factors, bool drop) {
  ExprBuilder &b = z.re.builder();
  Expr one = b.index(1);
  auto step = [&](ArrayRef<Expr> now) {
    auto takeNext = [&](Expr list) { return list.sliceAlong(0, now[2], one); };
    Expr index = takeNext(indices);
    auto put = [&](Expr part, Expr row) {
      return b.create<tg::ScatterOp>(tg::ReductionAttr(), Value(part),
                                     Value(index), Value(row), drop);
    };
    Expr source =
        drop ? max(min(index.cast(one.dtype()), z.re.size(0) - 1), 0) : index;
    Parts product = Parts{now[0].gather(source, 0), now[1].gather(source, 0)} *
                    factors.map(takeNext);
    return Exprs{put(now[0], product.re), put(now[1], product.im), now[2] + 1};
  };
  Expr count = indices.size(0);
  if (drop)
    count = select(z.re.size(0) > 0, count, 0);
  Exprs last = b.loop(
      {z.re, z.im, b.index(0)},
      [&](ArrayRef<Expr> now) { return now[2] < count; }, step);
  return {last[0], last[1]};
}

//===----------------------------------------------------------------------===//
// Powers and logarithms
//===----------------------------------------------------------------------===//

/// Keeps a real argument's result real, even where `size` overflows.
static Expr timesSine(Expr size, Expr angle) {
  return select(equal(angle, 0), angle, size * sin(angle));
}

Parts exp(Parts z) {
  Expr size = exp(z.re);
  return {size * cos(z.im), timesSine(size, z.im)};
}

Parts expm1(Parts z) {
  Expr sine = sin(0.5 * z.im);
  return {expm1(z.re) * cos(z.im) - 2 * sine * sine,
          timesSine(exp(z.re), z.im)};
}

Parts log(Parts z) { return {log(hypot(z.re, z.im)), atan2(z.im, z.re)}; }

Parts log1p(Parts z) {
  Parts far = log(z + 1);
  Expr near = 0.5 * log1p(z.re * (z.re + 2) + z.im * z.im);
  return {select(max(abs(z.re), abs(z.im)) < 0.5, near, far.re), far.im};
}

Parts pow(Parts z, Parts w) {
  Expr vanishes = equal(z.re, 0) & equal(z.im, 0) & (w.re > 0);
  return choose(vanishes, constantLike(z, 0), exp(w * log(z)));
}

Parts sqrt(Parts z) {
  Expr greater = sqrt(0.5 * abs(z.re) + hypot(0.5 * z.re, 0.5 * z.im));
  Expr lesser = select(equal(z.im, 0) | isInf(z.im), abs(z.im),
                       0.5 * abs(z.im) / greater);
  return {select(z.re < 0, lesser, greater),
          copySign(select(z.re < 0, greater, lesser), z.im)};
}

Parts rsqrt(Parts z) { return constantLike(z, 1) / sqrt(z); }

Parts sigmoid(Parts z) {
  Parts small = exp(choose(z.re < 0, z, -z));
  return choose(z.re < 0, small, constantLike(z, 1)) / (small + 1);
}

//===----------------------------------------------------------------------===//
// Circular and hyperbolic functions
//===----------------------------------------------------------------------===//

/// Reflecting both the argument and the result turns an odd circular function
/// into its hyperbolic twin, and back.
static Parts reflect(Parts z) { return {z.im, z.re}; }

Parts sinh(Parts z) {
  return {apply<tg::SinhOp>(z.re) * cos(z.im),
          timesSine(apply<tg::CoshOp>(z.re), z.im)};
}

Parts cosh(Parts z) {
  return {apply<tg::CoshOp>(z.re) * cos(z.im),
          timesSine(apply<tg::SinhOp>(z.re), z.im)};
}

Parts tanh(Parts z) {
  // The result has settled by then, and the squares still fit an f32.
  constexpr double limit = 40;
  Expr x = max(min(z.re, limit), -limit);
  Expr growth = apply<tg::SinhOp>(x), cosine = cos(z.im);
  Expr divisor = growth * growth + cosine * cosine;
  return {growth * apply<tg::CoshOp>(x) / divisor,
          sin(z.im) * cosine / divisor};
}

Parts sin(Parts z) { return reflect(sinh(reflect(z))); }
Parts cos(Parts z) { return cosh({-z.im, z.re}); }
Parts tan(Parts z) { return reflect(tanh(reflect(z))); }

// These three take the roots of 1 - z and 1 + z apart, as Kahan does, so that
// nothing cancels near the branch points.

Parts asin(Parts z) {
  Parts u = sqrt(-z + 1), v = sqrt(z + 1);
  return {atan2(z.re, u.re * v.re - u.im * v.im),
          asinh(u.re * v.im - u.im * v.re)};
}

Parts acos(Parts z) {
  Parts u = sqrt(-z + 1), v = sqrt(z + 1);
  return {2 * atan2(u.re, v.re), asinh(v.re * u.im - v.im * u.re)};
}

Parts acosh(Parts z) {
  Parts u = sqrt(z + -1), v = sqrt(z + 1);
  return {asinh(u.re * v.re + u.im * v.im), 2 * atan2(u.im, v.re)};
}

Parts atanh(Parts z) {
  Parts u = log1p(z), v = log1p(-z);
  return {0.5 * (u.re - v.re), 0.5 * (u.im - v.im)};
}

Parts asinh(Parts z) { return reflect(asin(reflect(z))); }
Parts atan(Parts z) { return reflect(atanh(reflect(z))); }

} // namespace mlir::graft
