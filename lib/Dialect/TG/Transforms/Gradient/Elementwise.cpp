#include "Backward.h"

#include <numbers>

namespace mlir::graft::tg {

namespace {
/// `z = op(x, y)`, all conjugated, and the gradient of `z`.
struct Binary {
  Expr dz, x, y, z;
};
} // namespace

/// For `y = op(x)`. Both are conjugated, so one formula serves complex numbers
/// too.
template <typename Op>
static void addUnary(GradientRules &rules,
                     Expr (*formula)(Expr dy, Expr x, Expr y)) {
  rules.add<Op>(std::function([formula](Op op, Backward &g) {
    Value x = op.getInput();
    g.add(x, formula(g.gradientOf(op), conj(g.wrap(x)), conj(g.wrap(op))));
  }));
}

static void addBroadcast(Backward &g, Operation *op, Value operand,
                         function_ref<Expr()> term) {
  g.add(operand, [&] { return g.sumTo(term(), operand, op->getResult(0)); });
}

template <typename Op>
static void addBinary(GradientRules &rules, Expr (*left)(Binary),
                      Expr (*right)(Binary)) {
  rules.add<Op>(std::function([left, right](Op op, Backward &g) {
    Value x = op->getOperand(0), y = op->getOperand(1);
    Binary given{g.gradientOf(op), conj(g.wrap(x)), conj(g.wrap(y)),
                 conj(g.wrap(op))};
    addBroadcast(g, op, x, [&] { return left(given); });
    addBroadcast(g, op, y, [&] { return right(given); });
  }));
}

static void selectGradient(SelectOp op, Backward &g) {
  Expr dy = g.gradientOf(op), holds = g.wrap(op.getCondition());
  addBroadcast(g, op, op.getOnTrue(), [&] { return select(holds, dy, 0); });
  addBroadcast(g, op, op.getOnFalse(), [&] { return select(holds, 0, dy); });
}

static Expr cosh(Expr x) { return apply<CoshOp>(x); }
static Expr sinh(Expr x) { return apply<SinhOp>(x); }

static Expr erfSlope(Expr x) {
  return 2 * std::numbers::inv_sqrtpi * exp(-x * x);
}

/// The exponent has no effect on a base that has no logarithm.
static Expr exponentGradient(Binary v) {
  Expr hasLogarithm = v.x.isComplex() ? notEqual(v.x, 0) : v.x > 0;
  return v.dz * v.z * log(select(hasLogarithm, v.x, 1));
}

static Expr unchanged(Binary v) { return v.dz; }

static Expr fftGradient(FFTOp op, Expr dy, Expr x) {
  return conj(dy.builder().create<FFTOp>(Value(conj(dy)), op.getAxis()))
      .cast(x.dtype());
}

static void addUnaryGradients(GradientRules &rules) {
  addUnary<AbsOp>(rules,
                  [](Expr dy, Expr x, Expr) { return dy * apply<SignOp>(x); });
  addUnary<AcosOp>(
      rules, [](Expr dy, Expr x, Expr) { return -dy * rsqrt(1 - x * x); });
  addUnary<AcoshOp>(rules, [](Expr dy, Expr, Expr y) { return dy / sinh(y); });
  addUnary<AsinOp>(rules,
                   [](Expr dy, Expr x, Expr) { return dy * rsqrt(1 - x * x); });
  addUnary<AsinhOp>(rules, [](Expr dy, Expr, Expr y) { return dy / cosh(y); });
  addUnary<AtanOp>(rules,
                   [](Expr dy, Expr x, Expr) { return dy / (1 + x * x); });
  addUnary<AtanhOp>(rules,
                    [](Expr dy, Expr x, Expr) { return dy / (1 - x * x); });
  addUnary<CastOp>(rules,
                   [](Expr dy, Expr x, Expr) { return dy.cast(x.dtype()); });
  addUnary<CosOp>(rules, [](Expr dy, Expr x, Expr) { return -dy * sin(x); });
  addUnary<CoshOp>(rules, [](Expr dy, Expr x, Expr) { return dy * sinh(x); });
  addUnary<ErfOp>(rules,
                  [](Expr dy, Expr x, Expr) { return dy * erfSlope(x); });
  addUnary<ErfcOp>(rules,
                   [](Expr dy, Expr x, Expr) { return -dy * erfSlope(x); });
  addUnary<ExpOp>(rules, [](Expr dy, Expr, Expr y) { return dy * y; });
  addUnary<Expm1Op>(rules, [](Expr dy, Expr x, Expr) { return dy * exp(x); });
  addUnary<LgammaOp>(rules, [](Expr dy, Expr x, Expr) {
    return dy * digamma(x.widen()).cast(x.dtype());
  });
  addUnary<Log1pOp>(rules, [](Expr dy, Expr x, Expr) { return dy / (1 + x); });
  addUnary<LogOp>(rules, [](Expr dy, Expr x, Expr) { return dy / x; });
  addUnary<NegOp>(rules, [](Expr dy, Expr, Expr) { return -dy; });
  addUnary<RsqrtOp>(rules, [](Expr dy, Expr, Expr y) {
    return unlessZero(dy, -0.5 * (dy * y) * (y * y));
  });
  addUnary<SigmoidOp>(rules,
                      [](Expr dy, Expr, Expr y) { return dy * y * (1 - y); });
  addUnary<SinOp>(rules, [](Expr dy, Expr x, Expr) { return dy * cos(x); });
  addUnary<SinhOp>(rules, [](Expr dy, Expr x, Expr) { return dy * cosh(x); });
  addUnary<SqrtOp>(rules, [](Expr dy, Expr, Expr y) {
    return unlessZero(dy, 0.5 * dy / y);
  });
  addUnary<TanOp>(rules,
                  [](Expr dy, Expr, Expr y) { return dy * (1 + y * y); });
  addUnary<TanhOp>(rules,
                   [](Expr dy, Expr, Expr y) { return dy * (1 - y * y); });
}

static void addBinaryGradients(GradientRules &rules) {
  addBinary<AddOp>(rules, unchanged, unchanged);
  addBinary<SubOp>(rules, unchanged, [](Binary v) { return -v.dz; });
  addBinary<MulOp>(
      rules, [](Binary v) { return v.dz * v.y; },
      [](Binary v) { return v.dz * v.x; });
  addBinary<DivOp>(
      rules, [](Binary v) { return v.dz / v.y; },
      [](Binary v) { return -v.dz * (v.z / v.y); });
  addBinary<RemOp>(rules, unchanged, [](Binary v) {
    return v.dz * apply<RoundOp>((v.z - v.x) / v.y);
  });
  addBinary<FloorModOp>(rules, unchanged,
                        [](Binary v) { return -v.dz * floorDiv(v.x, v.y); });
  addBinary<PowOp>(
      rules, [](Binary v) { return v.dz * v.y * apply<PowOp>(v.x, v.y - 1); },
      exponentGradient);
  addBinary<Atan2Op>(
      rules, [](Binary v) { return v.dz / (v.x * v.x + v.y * v.y) * v.y; },
      [](Binary v) { return v.dz / (v.x * v.x + v.y * v.y) * -v.x; });
  // A tie goes to the left operand.
  addBinary<MaxOp>(
      rules, [](Binary v) { return select(v.x >= v.y, v.dz, 0); },
      [](Binary v) { return select(v.x >= v.y, 0, v.dz); });
  addBinary<MinOp>(
      rules, [](Binary v) { return select(v.x <= v.y, v.dz, 0); },
      [](Binary v) { return select(v.x <= v.y, 0, v.dz); });
}

void addElementwiseGradients(GradientRules &rules) {
  addUnaryGradients(rules);
  addBinaryGradients(rules);
  rules.add(selectGradient);

  addBinary<ComplexOp>(
      rules, [](Binary v) { return real(v.dz); },
      [](Binary v) { return imag(v.dz); });
  addUnary<RealOp>(rules,
                   [](Expr dy, Expr, Expr) { return complex(dy, dy.like(0)); });
  addUnary<ImagOp>(rules,
                   [](Expr dy, Expr, Expr) { return complex(dy.like(0), dy); });
  rules.add(fftGradient);
}

} // namespace mlir::graft::tg
