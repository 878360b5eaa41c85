// The training steps of TensorFlow's optimizers. Each formula gives the new
// values of its op's variables, in order, and serves all the forms of that op.

#include "Positions.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {
namespace {

/// A node's inputs, by the names in its op's signature.
class Step {
public:
  explicit Step(Node &node);

  /// The gradient, or the part of a variable that it is for.
  Expr tensor(StringRef name);
  Expr scalar(StringRef name) { return node.ranked(inputs.at(name), 0); }
  bool has(StringRef name) const { return inputs.contains(name); }

  /// The variables, with the new values of their parts in place.
  Exprs finish(Exprs parts);

  Node &node;

private:
  /// In a sparse step, the rows that the gradient is for.
  Expr getRows() { return node.ranked(inputs.at("indices"), 1); }

  llvm::StringMap<unsigned> inputs;
};

using Formula = Exprs (*)(Step &);

} // namespace

Step::Step(Node &node) : node(node) {
  std::optional<Ports> ports =
      OpSignature::find(node.op.getOpType())->getInputs(node.op.getNodeAttrs());
  for (auto [name, input] : ports.value_or(Ports()).arguments)
    inputs[name] = input;
}

Expr Step::tensor(StringRef name) {
  unsigned input = inputs.at(name);
  if (!has("indices"))
    return node.sameShape(node[input], node[0]);
  Exprs sizes = node.rankedAtLeast(0, 1).sizes();
  if (name != "grad")
    return node.sized(input, sizes).gather(getRows(), 0);
  sizes.front() = getRows().size(0);
  return node.sized(input, sizes);
}

Exprs Step::finish(Exprs parts) {
  if (!has("indices") || node.hasFailed())
    return parts;
  // TensorFlow would take one step after another for a repeated row.
  Expr rows = getRows(), positions = node.iota(rows.size(0));
  Expr last =
      collect(std::nullopt, node.index(0), node[0].size(0), rows, positions);
  node.check(
      equal(last.gather(rows, 0), positions).reduceAll(Reduction::min),
      "an index is repeated; sum the gradient's rows for each index first");
  for (auto [variable, part] : llvm::enumerate(parts))
    part = scatter(std::nullopt, node[variable], rows, part);
  return parts;
}

/// Moves a running average towards `x`.
static Expr decay(Expr average, Expr x, Expr rate) {
  return average + (x - average) * (1 - rate);
}

/// A step of `rate` that L1 and L2 regularization then shrink.
static Expr proximalStep(Step &step, Expr gradient, Expr rate) {
  Expr moved = step.tensor("var") - gradient * rate;
  return sign(moved) * max(abs(moved) - rate * max(step.scalar("l1"), 0), 0) /
         (1 + step.scalar("l2") * rate);
}

static Exprs gradientDescent(Step &step) {
  return {step.tensor("var") - step.tensor("delta") * step.scalar("alpha")};
}

static Exprs proximalGradientDescent(Step &step) {
  return {proximalStep(step, step.tensor(step.has("grad") ? "grad" : "delta"),
                       step.scalar("alpha"))};
}

static Exprs momentum(Step &step) {
  Expr gradient = step.tensor("grad"), kept = step.scalar("momentum");
  Expr velocity = step.tensor("accum") * kept + gradient;
  Expr direction = step.node.boolAttr("use_nesterov")
                       ? gradient + velocity * kept
                       : velocity;
  return {step.tensor("var") - direction * step.scalar("lr"), velocity};
}

static Exprs kerasMomentum(Step &step) {
  Expr descent = step.tensor("grad") * step.scalar("lr"),
       kept = step.scalar("momentum");
  Expr velocity = step.tensor("accum") * kept - descent;
  Expr change =
      step.node.boolAttr("use_nesterov") ? velocity * kept - descent : velocity;
  return {step.tensor("var") + change, velocity};
}

static Exprs adagrad(Step &step) {
  Expr gradient = step.tensor("grad"), squares = step.tensor("accum");
  if (step.node.boolAttr("update_slots"))
    squares = squares + gradient * gradient;
  Expr root = step.has("epsilon") ? sqrt(squares) + step.scalar("epsilon")
                                  : sqrt(squares);
  return {step.tensor("var") - gradient * step.scalar("lr") / root, squares};
}

static Exprs proximalAdagrad(Step &step) {
  Expr gradient = step.tensor("grad"), rate = step.scalar("lr");
  step.node.check((rate > 0) & (step.scalar("l1") >= 0) &
                      (step.scalar("l2") >= 0),
                  "lr must be positive, and l1 and l2 must not be negative");
  Expr squares = step.tensor("accum") + gradient * gradient;
  return {proximalStep(step, gradient, rate * rsqrt(squares)), squares};
}

static Exprs adadelta(Step &step) {
  Expr gradient = step.tensor("grad"), changes = step.tensor("accum_update");
  Expr rho = step.scalar("rho"), epsilon = step.scalar("epsilon");
  Expr squares = decay(step.tensor("accum"), gradient * gradient, rho);
  Expr change = sqrt(changes + epsilon) * rsqrt(squares + epsilon) * gradient;
  return {step.tensor("var") - change * step.scalar("lr"), squares,
          decay(changes, change * change, rho)};
}

static Exprs rmsProp(Step &step) {
  Expr gradient = step.tensor("grad"), rho = step.scalar("rho");
  Expr squares = decay(step.tensor("ms"), gradient * gradient, rho),
       variance = squares;
  Exprs slots;
  if (step.has("mg")) {
    Expr mean = slots.emplace_back(decay(step.tensor("mg"), gradient, rho));
    variance = squares - mean * mean;
  }
  Expr velocity =
      step.tensor("mom") * step.scalar("momentum") +
      gradient * step.scalar("lr") / sqrt(variance + step.scalar("epsilon"));
  slots.insert(slots.begin(), step.tensor("var") - velocity);
  slots.append({squares, velocity});
  return slots;
}

static Exprs adam(Step &step) {
  Expr gradient = step.tensor("grad"), beta1 = step.scalar("beta1");
  Expr mean = decay(step.tensor("m"), gradient, beta1);
  Exprs slots{
      mean, decay(step.tensor("v"), gradient * gradient, step.scalar("beta2"))};
  if (step.has("vhat"))
    slots.push_back(max(step.tensor("vhat"), slots.back()));
  else if (step.node.boolAttr("use_nesterov"))
    mean = decay(mean, gradient, beta1);
  Expr rate = step.scalar("lr") * sqrt(1 - step.scalar("beta2_power")) /
              (1 - step.scalar("beta1_power"));
  Expr change = mean * rate / (sqrt(slots.back()) + step.scalar("epsilon"));
  slots.insert(slots.begin(), step.tensor("var") - change);
  return slots;
}

static Exprs adaMax(Step &step) {
  Expr gradient = step.tensor("grad");
  Expr mean = decay(step.tensor("m"), gradient, step.scalar("beta1"));
  Expr peak = max(step.tensor("v") * step.scalar("beta2"), abs(gradient));
  Expr rate = step.scalar("lr") / (1 - step.scalar("beta1_power"));
  return {step.tensor("var") - rate * (mean / (peak + step.scalar("epsilon"))),
          mean, peak};
}

static Exprs ftrl(Step &step) {
  Expr x = step.tensor("var"), gradient = step.tensor("grad"),
       before = step.tensor("accum");
  Expr rate = step.scalar("lr"), power = -step.scalar("lr_power");
  Expr l1 = step.scalar("l1"), l2 = step.scalar("l2");
  bool isScaled = step.node.boolAttr("multiply_linear_by_lr");
  step.node.check(
      (isScaled ? rate >= 0 : rate > 0) & (l1 >= 0) & (l2 >= 0) & (power >= 0),
      "lr must be positive, l1 and l2 not negative, and lr_power not positive");
  Expr squares = before + gradient * gradient;
  if (step.has("l2_shrinkage")) {
    step.node.check(step.scalar("l2_shrinkage") >= 0,
                    "l2_shrinkage must not be negative");
    gradient = gradient + 2 * step.scalar("l2_shrinkage") * x;
  }

  // The scaled form is the other one with every term multiplied by the rate.
  Expr scale = isScaled ? rate : rate.like(1),
       divisor = isScaled ? rate.like(1) : rate;
  Expr root = apply<tg::PowOp>(squares, power);
  Expr linear = step.tensor("linear") + gradient * scale -
                (root - apply<tg::PowOp>(before, power)) / divisor * x;
  Expr solved =
      (l1 * scale * sign(linear) - linear) / (root / divisor + 2 * l2 * scale);
  return {select(abs(linear) > l1 * scale, solved, 0), squares, linear};
}

/// Adds those forms of the op `name` that TensorFlow has.
static void addOptimizer(RuleTable &table, StringRef name, Formula formula) {
  for (StringRef form :
       {"Apply", "ResourceApply", "ResourceSparseApply", "SparseApply"})
    if (const OpSignature *op = OpSignature::find((form + name).str()))
      table.add(op->name, [formula](Node &node) {
        Step step(node);
        return step.finish(formula(step));
      });
}

void addOptimizerRules(RuleTable &table) {
  addOptimizer(table, "AdaMax", adaMax);
  addOptimizer(table, "Adadelta", adadelta);
  addOptimizer(table, "Adagrad", adagrad);
  addOptimizer(table, "AdagradV2", adagrad);
  addOptimizer(table, "Adam", adam);
  addOptimizer(table, "AdamWithAmsgrad", adam);
  addOptimizer(table, "CenteredRMSProp", rmsProp);
  addOptimizer(table, "Ftrl", ftrl);
  addOptimizer(table, "FtrlV2", ftrl);
  addOptimizer(table, "GradientDescent", gradientDescent);
  addOptimizer(table, "KerasMomentum", kerasMomentum);
  addOptimizer(table, "Momentum", momentum);
  addOptimizer(table, "ProximalAdagrad", proximalAdagrad);
  addOptimizer(table, "ProximalGradientDescent", proximalGradientDescent);
  addOptimizer(table, "RMSProp", rmsProp);
}

} // namespace mlir::graft::tf
