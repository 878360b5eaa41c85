// A node's derivative is that of its typed ops, unless a rule here says
// otherwise: because TensorFlow's differs, or the formula would give NaN, or be
// slow.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_DERIVATIVES_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_DERIVATIVES_H

#include "Node.h"

namespace mlir::graft::tf {

/// Whether `node` has such a rule.
bool hasOwnDerivative(tg::NodeOp node);

/// Rewrites `node` as typed ops that are marked with its derivative.
Outputs applyRuleWithDerivative(Node &node);

/// Adds the rules for the nodes that Graft itself adds to take gradients.
void addGradientRequestRules(RuleTable &table);

/// A node that has been rewritten, and the means to mark its outputs.
class Derivative {
public:
  /// Gives the gradient of each input from the outputs and their gradients.
  using Formula = function_ref<Exprs(ArrayRef<Expr> y, ArrayRef<Expr> dy)>;

  Derivative(Node &node, Outputs outputs, int order)
      : node(node), outputs(std::move(outputs)), order(order) {}

  /// Marks the first `count` outputs.
  void define(ArrayRef<Expr> inputs, size_t count, Formula formula);
  /// For one output, to which the `inputs` broadcast.
  void defineElementwise(ArrayRef<Expr> inputs,
                         function_ref<Exprs(Expr y, Expr dy)> formula);
  /// Makes the first output's derivative that of another tensor like it.
  void follow(Expr model);
  void prevent(const Twine &reason);

  /// The outputs of another op with this node's attributes and `overrides`,
  /// without its checks. Their elements are of `dtype`, or else like those of
  /// the first input.
  Exprs call(StringRef opType, ArrayRef<Expr> inputs, Type dtype = {},
             ArrayRef<NamedAttribute> overrides = {});
  Expr callOne(StringRef opType, ArrayRef<Expr> inputs, Type dtype = {}) {
    return call(opType, inputs, dtype).front();
  }

  Node &node;
  Outputs outputs;

private:
  /// How many derivatives' formulas this node is within.
  int order;
};

using DerivativeTable = llvm::StringMap<std::function<void(Derivative &)>>;

void addDecompositionDerivatives(DerivativeTable &table);
void addElementwiseDerivatives(DerivativeTable &table);
void addLayerDerivatives(DerivativeTable &table);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_DERIVATIVES_H
