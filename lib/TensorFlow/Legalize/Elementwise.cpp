#include "Node.h"
#include "graft/TensorFlow/OpTable.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/APSInt.h"

#include <cmath>

namespace mlir::graft::tf {

/// The powers that stay within 4 ulp as a chain of multiplications.
static constexpr int64_t kLowestChainedPower = -2, kHighestChainedPower = 4;

template <typename Op>
static Expr unary(Expr x) {
  return apply<Op>(x);
}

template <typename Op>
static Expr binary(Expr x, Expr y) {
  return apply<Op>(x, y);
}

static Outputs constant(Node &node) {
  ElementsAttr value = getTensorAttr(node.op, "value");
  if (!value)
    return node.refuse() << "Const needs the attribute 'value' to be a tensor";
  return node.create<tg::ConstantOp>(value);
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static Expr square(Expr x) { return x * x; }

static Expr round(Expr x) { return x.isFloat() ? apply<tg::RoundOp>(x) : x; }

static Expr squaredDifference(Expr x, Expr y) {
  Expr difference = x - y;
  return conj(difference) * difference;
}

/// Adds up the bits in fields that double in width.
static Expr populationCount(Expr integers) {
  Expr counts = integers.bits();
  unsigned width = counts.dtype().getIntOrFloatBitWidth();
  for (unsigned field = 1; field < width; field *= 2) {
    uint64_t lowFields = UINT64_MAX / ((uint64_t{1} << field) + 1);
    counts = (counts & lowFields) + (counts >> field & lowFields);
  }
  return counts.cast(
      counts.builder().ops.getIntegerType(8, /*isSigned=*/false));
}

/// Works on the bits, since arithmetic would flush subnormals.
static Expr nextAfter(Expr from, Expr to) {
  Expr signBit = from.like(-0.0).bits();
  Expr start = from.bits(), end = to.bits();
  Expr size = start & !signBit, goal = end & !signBit;
  Expr shrinks = (goal < size) | notEqual((start ^ end) & signBit, 0);
  Expr next = select(equal(size, 0), (end & signBit) | 1,
                     select(shrinks, start - 1, start + 1));
  Expr hasArrived = equal(start, end) | equal(size | goal, 0);
  return select(isNan(from) | isNan(to), from + to,
                select(hasArrived, end, next).bitcast(from.dtype()));
}

static Expr truncateDiv(Expr x, Expr y) {
  Expr quotient = x / y;
  return x.isFloat() ? select(quotient < 0, ceil(quotient), floor(quotient))
                     : quotient;
}

static Outputs addN(Node &node) {
  Exprs terms = node.inputs();
  if (terms.empty())
    return node.refuse() << "AddN needs an input";
  Expr sum = terms.front();
  for (Expr term : llvm::drop_begin(terms))
    sum = sum + node.sameShape(term, terms.front());
  return sum;
}

static Outputs biasAdd(Node &node) {
  Expr x = node[0];
  if (x.rank() < 2)
    return node.refuse() << node.describeInput(0)
                         << " needs a rank of at least 2 but has the shape "
                         << x.formatShape();
  return x + node.perChannel(1, x, node.hasChannelsFirst() ? 1 : x.rank() - 1);
}

/// The value of every element of `x`, if that is one known whole number.
static std::optional<int64_t> getWholeNumber(Expr x) {
  APFloat real(0.0);
  if (!matchPattern(Value(x), m_ConstantFloat(&real)))
    return x.constant();
  llvm::APSInt whole(64, /*isUnsigned=*/false);
  bool isExact = false;
  if (real.convertToInteger(whole, APFloat::rmTowardZero, &isExact) !=
      APFloat::opOK)
    return std::nullopt;
  return whole.getExtValue();
}

static Outputs power(Node &node) {
  Expr x = node[0];
  std::optional<int64_t> exponent = getWholeNumber(node[1]);
  int64_t lowest = x.isFloat() ? kLowestChainedPower : 0;
  if (!exponent || *exponent < lowest || *exponent > kHighestChainedPower)
    return apply<tg::PowOp>(x, node[1]);
  Expr base = *exponent < 0 ? 1 / x.widen() : x.widen();
  std::optional<Expr> product;
  for (int64_t bits = std::abs(*exponent); bits > 0; bits /= 2) {
    if (bits % 2 == 1)
      product = product ? *product * base : base;
    base = square(base);
  }
  Expr result =
      product ? product->cast(x.dtype()) : x.like(1).broadcastTo(x.sizes());
  if (node[1].rank() == 0)
    return result;
  return result * x.like(1).broadcastTo(node[1].sizes());
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

static Outputs leakyRelu(Node &node) {
  Expr x = node[0];
  return select(x > 0, x, x * node.floatAttr("alpha"));
}

static Expr selu(Expr x) {
  constexpr double scale = 1.0507009873554805, alpha = 1.6732632423543772;
  return select(x < 0, scale * alpha * expm1(x), scale * x);
}

/// log(1 + exp(x)), in a form that never overflows.
static Expr softplus(Expr narrow) {
  Expr x = narrow.widen();
  return (max(x, 0) + log1p(exp(-abs(x)))).cast(narrow.dtype());
}

void addElementwiseRules(RuleTable &table) {
  table.add("Const", constant);

  table.add("Abs", unary<tg::AbsOp>);
  table.add("Acos", unary<tg::AcosOp>);
  table.add("Acosh", unary<tg::AcoshOp>);
  table.add("Asin", unary<tg::AsinOp>);
  table.add("Asinh", unary<tg::AsinhOp>);
  table.add("Atan", unary<tg::AtanOp>);
  table.add("Atanh", unary<tg::AtanhOp>);
  table.add("Ceil", unary<tg::CeilOp>);
  table.add("Cos", unary<tg::CosOp>);
  table.add("Cosh", unary<tg::CoshOp>);
  table.add("Erf", unary<tg::ErfOp>);
  table.add("Erfc", unary<tg::ErfcOp>);
  table.add("Exp", unary<tg::ExpOp>);
  table.add("Expm1", unary<tg::Expm1Op>);
  table.add("Floor", unary<tg::FloorOp>);
  table.add("Inv", [](Expr x) { return 1 / x; });
  table.add("Lgamma", unary<tg::LgammaOp>);
  table.add("Log", unary<tg::LogOp>);
  table.add("Log1p", unary<tg::Log1pOp>);
  table.add("Neg", unary<tg::NegOp>);
  table.add("Reciprocal", [](Expr x) { return 1 / x; });
  table.add("Rint", round);
  table.add("Round", round);
  table.add("Rsqrt", unary<tg::RsqrtOp>);
  table.add("Sign", sign);
  table.add("Sin", unary<tg::SinOp>);
  table.add("Sinh", unary<tg::SinhOp>);
  table.add("Sqrt", unary<tg::SqrtOp>);
  table.add("Square", square);
  table.add("Tan", unary<tg::TanOp>);

  table.add("Add", binary<tg::AddOp>);
  table.add("AddN", addN);
  table.add("AddV2", binary<tg::AddOp>);
  table.add("Atan2", binary<tg::Atan2Op>);
  table.add("BiasAdd", biasAdd);
  table.add("BiasAddV1", biasAdd);
  table.add("Div", binary<tg::DivOp>);
  table.add("DivNoNan",
            [](Expr x, Expr y) { return select(equal(y, 0.0), 0, x / y); });
  table.add("FloorDiv", binary<tg::FloorDivOp>);
  table.add("FloorMod", binary<tg::FloorModOp>);
  table.add("Maximum", binary<tg::MaxOp>);
  table.add("Minimum", binary<tg::MinOp>);
  table.add("Mod", binary<tg::RemOp>);
  table.add("Mul", binary<tg::MulOp>);
  table.add("MulNoNan",
            [](Expr x, Expr y) { return select(equal(y, 0), 0, x * y); });
  table.add("NextAfter", nextAfter);
  table.add("Pow", power);
  table.add("RealDiv", binary<tg::DivOp>);
  table.add("SquaredDifference", squaredDifference);
  table.add("Sub", binary<tg::SubOp>);
  table.add("TruncateDiv", truncateDiv);
  table.add("TruncateMod", binary<tg::RemOp>);
  table.add("Xdivy",
            [](Expr x, Expr y) { return select(equal(x, 0.0), x, x / y); });
  table.add("Xlog1py", [](Expr x, Expr y) {
    return select(equal(x, 0), x, x * log1p(y));
  });
  table.add("Xlogy",
            [](Expr x, Expr y) { return select(equal(x, 0), x, x * log(y)); });

  table.add("BitwiseAnd", binary<tg::AndOp>);
  table.add("BitwiseOr", binary<tg::OrOp>);
  table.add("BitwiseXor", binary<tg::XorOp>);
  table.add("Invert", unary<tg::NotOp>);
  table.add("LeftShift", binary<tg::ShiftLeftOp>);
  table.add("LogicalAnd", binary<tg::AndOp>);
  table.add("LogicalNot", unary<tg::NotOp>);
  table.add("LogicalOr", binary<tg::OrOp>);
  table.add("PopulationCount", populationCount);
  table.add("RightShift", binary<tg::ShiftRightOp>);

  table.add("Elu", [](Expr x) { return select(x < 0, expm1(x), x); });
  table.add("LeakyRelu", leakyRelu);
  table.add("Relu", [](Expr x) { return max(x, 0); });
  table.add("Relu6", [](Expr x) { return min(max(x, 0), 6); });
  table.add("Selu", selu);
  table.add("Sigmoid", unary<tg::SigmoidOp>);
  table.add("Softplus", softplus);
  table.add("Softsign", [](Expr x) { return x / (abs(x) + 1); });
  table.add("Tanh", unary<tg::TanhOp>);
}

} // namespace mlir::graft::tf
