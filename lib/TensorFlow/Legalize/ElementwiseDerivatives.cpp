#include "Derivatives.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

#include <numbers>

namespace mlir::graft::tf {

/// `formula` gives the gradients of `inputs`, which it has conjugated.
static void addFormula(DerivativeTable &table, StringRef opType,
                       const SmallVector<unsigned, 2> &inputs,
                       Exprs (*formula)(Derivative &, ArrayRef<Expr> x, Expr y,
                                        Expr dy)) {
  table[opType] = [inputs, formula](Derivative &d) {
    auto chosen =
        llvm::map_to_vector(inputs, [&](unsigned i) { return d.node[i]; });
    d.defineElementwise(chosen, [&](Expr y, Expr dy) {
      return formula(d, llvm::map_to_vector(d.node.inputs(), conj), y, dy);
    });
  };
}

/// For a real function of one input.
static void addSlope(DerivativeTable &table, StringRef opType,
                     Expr (*slope)(Derivative &, Expr x, Expr y)) {
  table[opType] = [slope](Derivative &d) {
    d.defineElementwise(d.node[0], [&](Expr y, Expr dy) {
      return Exprs{dy * slope(d, d.node[0], y)};
    });
  };
}

/// A quotient that is 0 where `isZero` holds, and has no NaN in its derivative.
static Expr divideUnless(Expr isZero, Expr x, Expr y) {
  return select(isZero, 0, x / select(isZero, 1, y));
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

using Inputs = ArrayRef<Expr>;

static Exprs divNoNan(Derivative &, Inputs x, Expr y, Expr dy) {
  Expr isZero = equal(x[1], 0);
  return {divideUnless(isZero, dy, x[1]),
          -dy * divideUnless(isZero, conj(y), x[1])};
}

static Exprs mulNoNan(Derivative &, Inputs x, Expr, Expr dy) {
  return {unlessZero(x[1], dy * x[1]), unlessZero(dy, x[0] * dy)};
}

static Exprs xdivy(Derivative &, Inputs x, Expr y, Expr dy) {
  Expr isZero = equal(x[0], 0);
  return {divideUnless(isZero, dy, x[1]),
          -dy * divideUnless(isZero, conj(y), x[1])};
}

template <int offset>
static Exprs xlogy(Derivative &, Inputs x, Expr, Expr dy) {
  Expr argument = x[1] + offset;
  return {
      dy * (offset ? log1p(x[1]) : log(x[1])),
      dy * divideUnless(equal(x[0], 0) & equal(argument, 0), x[0], argument)};
}

static Exprs complexAbs(Derivative &, Inputs x, Expr y, Expr dy) {
  Expr scale = divideUnless(equal(y, 0), dy, y);
  return {complex(scale * real(x[0]), scale * -imag(x[0]))};
}

static void addArithmeticDerivatives(DerivativeTable &table) {
  addFormula(table, "ComplexAbs", {0}, complexAbs);
  addFormula(table, "DivNoNan", {0, 1}, divNoNan);
  addFormula(table, "MulNoNan", {0, 1}, mulNoNan);
  addFormula(table, "Xdivy", {0, 1}, xdivy);
  addFormula(table, "Xlog1py", {0, 1}, xlogy<1>);
  addFormula(table, "Xlogy", {0, 1}, xlogy<0>);
  addFormula(table, "NextAfter", {0},
             [](Derivative &, Inputs, Expr, Expr dy) { return Exprs{dy}; });
  for (StringRef opType : {"Inv", "Reciprocal"})
    addFormula(table, opType, {0}, [](Derivative &d, Inputs, Expr y, Expr dy) {
      return d.call("ReciprocalGrad", {y, dy});
    });
  table["Cast"] = [](Derivative &d) {
    if (!d.node.resultType().isInteger())
      d.follow(d.node[0].cast(d.node.resultType()));
  };
  table["Sign"] = [](Derivative &d) {
    d.outputs.front() = apply<tg::StopGradientOp>(d.outputs.front());
  };

  for (std::string opType : {"Elu", "Relu", "Relu6", "Selu", "Softplus"})
    table[opType] = [opType](Derivative &d) {
      d.defineElementwise(d.node[0], [&](Expr y, Expr dy) {
        // SoftplusGrad's own derivative overflows.
        if (opType == "Softplus")
          return Exprs{dy * apply<tg::SigmoidOp>(d.node[0])};
        return d.call(opType + "Grad", {dy, y});
      });
    };
}

//===----------------------------------------------------------------------===//
// Special functions
//===----------------------------------------------------------------------===//

static Expr lgamma(Expr x) { return apply<tg::LgammaOp>(x); }

template <int sign>
static Exprs incompleteGamma(Derivative &d, Inputs x, Expr, Expr dy) {
  Expr density = exp((x[0] - 1) * log(x[1]) - x[1] - lgamma(x[0]));
  return {sign * dy * d.callOne("IgammaGradA", x), sign * dy * density};
}

static Exprs incompleteBeta(Derivative &d, Inputs x, Expr, Expr dy) {
  Expr logBeta = lgamma(x[0]) + lgamma(x[1]) - lgamma(x[0] + x[1]);
  return {dy * exp(d.callOne("Xlogy", {x[0] - 1, x[2]}) +
                   d.callOne("Xlog1py", {x[1] - 1, -x[2]}) - logBeta)};
}

/// `y / x` for a Bessel function `y` of order 1.
static Expr overArgument(Expr y, Expr x) {
  return select(equal(x, 0), 0.5, y / select(equal(x, 0), 1, x));
}

static void addSpecialDerivatives(DerivativeTable &table) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  addSlope(table, "BesselI0", [](Derivative &d, Expr x, Expr) {
    return d.callOne("BesselI1", x);
  });
  addSlope(table, "BesselI0e", [](Derivative &d, Expr x, Expr y) {
    return d.callOne("BesselI1e", x) - sign(x) * y;
  });
  addSlope(table, "BesselI1", [](Derivative &d, Expr x, Expr y) {
    return d.callOne("BesselI0", x) - overArgument(y, x);
  });
  addSlope(table, "BesselI1e", [](Derivative &d, Expr x, Expr y) {
    return d.callOne("BesselI0e", x) - sign(x) * y - overArgument(y, x);
  });
  addSlope(table, "Erfinv", [](Derivative &, Expr, Expr y) {
    return 0.5 / inv_sqrtpi * exp(y * y);
  });
  addSlope(table, "Ndtri", [](Derivative &, Expr, Expr y) {
    return sqrt2 / inv_sqrtpi * exp(0.5 * y * y);
  });
  addFormula(table, "Betainc", {2}, incompleteBeta);
  addFormula(table, "Igamma", {0, 1}, incompleteGamma<1>);
  addFormula(table, "Igammac", {0, 1}, incompleteGamma<-1>);
  addFormula(table, "Polygamma", {1},
             [](Derivative &d, Inputs x, Expr, Expr dy) {
               return Exprs{dy * d.callOne("Polygamma", {x[0] + 1, x[1]})};
             });
  addFormula(table, "Zeta", {1}, [](Derivative &d, Inputs x, Expr, Expr dy) {
    return Exprs{-dy * x[0] * d.callOne("Zeta", {x[0] + 1, x[1]})};
  });

  for (StringRef opType :
       {"RandomGamma", "StatelessRandomGammaV2", "StatelessRandomGammaV3"})
    table[opType] = [](Derivative &d) {
      Expr shape = d.node.inputs().back();
      d.defineElementwise(shape, [&](Expr y, Expr dy) {
        return Exprs{dy * d.callOne("RandomGammaGrad", {shape, y})};
      });
    };
}

void addElementwiseDerivatives(DerivativeTable &table) {
  addArithmeticDerivatives(table);
  addSpecialDerivatives(table);
}

} // namespace mlir::graft::tf
