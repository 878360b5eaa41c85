// What the rule for the gradient of one typed op is given.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_BACKWARD_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_BACKWARD_H

#include "Activity.h"
#include "EqualSizes.h"
#include "Saving.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

namespace mlir::graft::tg {

/// Writes the backward pass in front of a request. Rules use forward values
/// freely, even those within a loop or a branch: `reversals` lists the blocks
/// that have yet to be given theirs.
///
/// A tensor's gradient has its shape. For a complex one it is the gradient of
/// the real part plus i times that of the imaginary part, as in TensorFlow. A
/// list's gradient is a list at least as long, in which unset elements are
/// zero.
class Backward : public ExprBuilder {
public:
  using Gradients = DenseMap<Value, Value>;

  explicit Backward(GradientOp request);

  /// Applies the rule of each of the `forward` ops, the last first.
  void reverse(llvm::iterator_range<Block::iterator> forward);

  bool isActive(Value value) const { return activity.isActive(value); }
  bool hasGradient(Value value) const { return gradients.contains(value); }
  /// The sum of the terms so far, or zeros.
  Expr gradientOf(Value value);

  /// These do nothing unless `value` is active.
  void add(Value value, function_ref<Expr()> term);
  void add(Value value, Expr term) {
    add(value, [&] { return term; });
  }
  /// For a term that is cheaper to add in place.
  void update(Value value, function_ref<Expr(Expr sum)> addTerm);

  /// Sums `term` over the axes along which `operand` was broadcast to `result`.
  /// The last `skipped` axes take no part.
  Expr sumTo(Expr term, Value operand, Value result, int64_t skipped = 0);

  Activity activity;
  EqualSizes sizes;
  /// Of the values that the block being reversed can see.
  Gradients gradients;
  /// Inner ones first.
  SmallVector<Reversal> reversals;
};

/// The rule for each op that has a derivative. It runs if some result has a
/// gradient, and some operand is active.
class GradientRules {
public:
  using Rule = std::function<void(Operation *, Backward &)>;

  template <typename Op>
  void add(std::function<void(Op, Backward &)> rule) {
    rules[TypeID::get<Op>()] = [rule = std::move(rule)](Operation *op,
                                                        Backward &g) {
      rule(cast<Op>(op), g);
    };
  }
  template <typename Op>
  void add(void (*rule)(Op, Backward &)) {
    add(std::function(rule));
  }

  /// For an op whose first operand alone has a gradient, which `formula` gives.
  template <typename Op>
  void add(Expr (*formula)(Op op, Expr dy, Expr x)) {
    add<Op>(std::function([formula](Op op, Backward &g) {
      Expr x = g.wrap(op->getOperand(0));
      g.add(x, formula(op, g.gradientOf(op->getResult(0)), x));
    }));
  }

  /// Null if the op has no derivative.
  const Rule *find(Operation *op) const;

private:
  DenseMap<TypeID, Rule> rules;
};

void addControlFlowGradients(GradientRules &rules);
void addElementwiseGradients(GradientRules &rules);
void addIndexingGradients(GradientRules &rules);
void addLinearAlgebraGradients(GradientRules &rules);
void addListGradients(GradientRules &rules);
void addMarkerGradients(GradientRules &rules);
void addReductionGradients(GradientRules &rules);

/// Adds `dy` to `sum` where `tg.gather` would have taken it from.
Expr addGathered(Expr sum, Expr dy, Expr indices, int64_t axis,
                 int64_t batchDims);

/// `rows`, with zeros for those whose index comes again, and so overwrites
/// them.
Expr keepLastOfEach(Expr rows, Expr indices);

/// A product's gradient is exact at zeros if they are counted, and not
/// multiplied. `divideOut` gives that of `factor`, from the number of `zeros`
/// among all factors, and from the gradient times the product of the others.
inline Expr countZero(Expr x) {
  return equal(x, 0).cast(x.builder().ops.getI32Type());
}
inline Expr skipZero(Expr x) { return select(equal(x, 0), 1, x); }
inline Expr divideOut(Expr scaled, Expr zeros, Expr factor) {
  return select(equal(zeros, countZero(factor)),
                scaled / conj(skipZero(factor)), 0);
}

Expr toExpr(ExprBuilder &builder, OpFoldResult size);

/// Two gradients of `list`, and the one that is zero.
Expr addLists(Value list, Expr lhs, Expr rhs);
Expr createZeroList(ExprBuilder &builder, Value list);

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_GRADIENT_BACKWARD_H
