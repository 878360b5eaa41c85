// The gradients of the ops that say what a derivative is.

#include "Backward.h"

namespace mlir::graft::tg {

static Expr watchGradient(WatchOp, Expr dy, Expr) { return dy; }

static void customGradient(CustomGradientOp op, Backward &g) {
  Block &formula = op.getBackward().front();
  SmallVector<Value> arguments(op.getResults());
  for (Value result : op.getResults())
    arguments.push_back(g.gradientOf(result));
  IRMapping copies;
  copies.map(formula.getArguments(), arguments);
  for (Operation &step : formula.without_terminator())
    g.ops.clone(step, copies);
  for (auto [input, term] :
       llvm::zip_equal(op.getInputs(), formula.getTerminator()->getOperands()))
    g.add(input, g.wrap(copies.lookupOrDefault(term)));
}

static void preventGradient(PreventGradientOp op, Backward &g) {
  g.refuse() << "cannot differentiate: " << op.getReason()
             << "; stop the gradient before it";
}

void addMarkerGradients(GradientRules &rules) {
  rules.add(customGradient);
  rules.add(preventGradient);
  rules.add(watchGradient);
}

} // namespace mlir::graft::tg
