// The ops that TensorFlow writes for the gradients of elementwise ops.

#include "Node.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

namespace mlir::graft::tf {

/// An op over a function's result `y` and then its gradient, which need agree
/// only in their numbers of elements.
static RuleTable::Rule fromResult(Expr (*formula)(Expr y, Expr dy)) {
  return [formula](Node &node) {
    return formula(node[0], node[1].reshape(node[0].sizes()));
  };
}

/// An op over a gradient and then the activation's input or result.
static RuleTable::Rule ofActivation(Expr (*formula)(Expr dy, Expr x)) {
  return [formula](Node &node) {
    return formula(node[0], node.sameShape(node[1], node[0]));
  };
}

// These three conjugate a complex `y`. For the rest, the graph has done so.

static Expr reciprocalGrad(Expr y, Expr dy) {
  return unlessZero(dy, -dy * conj(y) * conj(y));
}

static Expr rsqrtGrad(Expr y, Expr dy) {
  return unlessZero(dy, -0.5 * (dy * conj(y)) * conj(y * y));
}

static Expr sqrtGrad(Expr y, Expr dy) {
  return unlessZero(dy, 0.5 * dy / conj(y));
}

static Expr sigmoidGrad(Expr y, Expr dy) { return dy * y * (1 - y); }

static Expr tanhGrad(Expr y, Expr dy) { return dy * (1 - y * y); }

static Expr eluGrad(Expr dy, Expr y) { return select(y < 0, (y + 1) * dy, dy); }

static Expr reluGrad(Expr dy, Expr x) { return dy * (x > 0).cast(dy.dtype()); }

static Expr relu6Grad(Expr dy, Expr x) {
  return dy * ((x > 0) & (x < 6)).cast(dy.dtype());
}

static Expr seluGrad(Expr dy, Expr y) {
  constexpr double scale = 1.0507009873554805, alpha = 1.6732632423543772;
  return dy * select(y < 0, y + scale * alpha, scale);
}

static Expr softplusGrad(Expr dy, Expr x) { return dy / (exp(-x) + 1); }

static Expr softsignGrad(Expr dy, Expr x) {
  Expr divisor = abs(x) + 1;
  return dy / (divisor * divisor);
}

static Outputs leakyReluGrad(Node &node) {
  Expr dy = node[0], x = node.sameShape(node[1], dy);
  return select(x > 0, dy, dy * node.floatAttr("alpha"));
}

static Outputs biasAddGrad(Node &node) {
  Expr dy = node.rankedAtLeast(0, 2);
  auto axes = llvm::to_vector(llvm::seq(dy.rank()));
  llvm::erase(axes, node.hasChannelsFirst() ? 1 : dy.rank() - 1);
  return dy.widen().reduce(tg::Reduction::sum, axes).cast(dy.dtype());
}

void addGradientRules(RuleTable &table) {
  table.add("InvGrad", fromResult(reciprocalGrad));
  table.add("ReciprocalGrad", fromResult(reciprocalGrad));
  table.add("RsqrtGrad", fromResult(rsqrtGrad));
  table.add("SigmoidGrad", fromResult(sigmoidGrad));
  table.add("SqrtGrad", fromResult(sqrtGrad));
  table.add("TanhGrad", fromResult(tanhGrad));

  table.add("EluGrad", ofActivation(eluGrad));
  table.add("LeakyReluGrad", leakyReluGrad);
  table.add("Relu6Grad", ofActivation(relu6Grad));
  table.add("ReluGrad", ofActivation(reluGrad));
  table.add("SeluGrad", ofActivation(seluGrad));
  table.add("SoftplusGrad", ofActivation(softplusGrad));
  table.add("SoftsignGrad", ofActivation(softsignGrad));

  table.add("BiasAddGrad", biasAddGrad);
}

} // namespace mlir::graft::tf
