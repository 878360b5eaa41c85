#include "Backward.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::tg {

const GradientRules::Rule *GradientRules::find(Operation *op) const {
  auto found = rules.find(op->getName().getTypeID());
  return found == rules.end() ? nullptr : &found->second;
}

static const GradientRules &getRules() {
  static const GradientRules rules = [] {
    GradientRules all;
    addControlFlowGradients(all);
    addElementwiseGradients(all);
    addIndexingGradients(all);
    addLinearAlgebraGradients(all);
    addListGradients(all);
    addMarkerGradients(all);
    addReductionGradients(all);
    return all;
  }();
  return rules;
}

Expr toExpr(ExprBuilder &builder, OpFoldResult size) {
  std::optional<int64_t> constant = getConstantIntValue(size);
  return constant ? builder.index(*constant) : builder.wrap(cast<Value>(size));
}

Backward::Backward(GradientOp request)
    : ExprBuilder(request), activity(request) {
  for (Operation &op : request->getParentOfType<func::FuncOp>().front())
    sizes.visit(&op);
}

void Backward::reverse(llvm::iterator_range<Block::iterator> forward) {
  Location outer = ops.getLoc();
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(forward)))) {
    if (hasFailed() || llvm::none_of(op->getResults(), [&](Value result) {
          return hasGradient(result) && activity.passesOn(result);
        }))
      continue;
    ops.setLoc(op->getLoc());
    if (const GradientRules::Rule *rule = getRules().find(op))
      (*rule)(op, *this);
    else
      refuse() << "cannot differentiate: '" << op->getName()
               << "' has no derivative; stop the gradient before it";
  }
  ops.setLoc(outer);
}

Expr Backward::gradientOf(Value value) {
  if (Value sum = gradients.lookup(value))
    return wrap(sum);
  return isList(value.getType()) ? createZeroList(*this, value)
                                 : zerosLike(wrap(value));
}

void Backward::add(Value value, function_ref<Expr()> term) {
  if (!isActive(value))
    return;
  Expr sum = term();
  Value earlier = gradients.lookup(value);
  if (isList(value.getType())) {
    gradients[value] = earlier ? addLists(value, wrap(earlier), sum) : sum;
    return;
  }
  sum = create<EnsureShapeOp>(meetTypes(Value(sum).getType(), value.getType()),
                              sum);
  gradients[value] = earlier ? wrap(earlier) + sum : sum;
}

void Backward::update(Value value, function_ref<Expr(Expr)> addTerm) {
  if (!isActive(value))
    return;
  Expr sum = addTerm(gradientOf(value));
  gradients.erase(value);
  add(value, sum);
}

Expr Backward::sumTo(Expr term, Value operand, Value result, int64_t skipped) {
  Expr x = wrap(operand);
  int64_t added = term.rank() - x.rank();
  auto axes = llvm::to_vector(llvm::seq(added));
  SmallVector<int64_t> units, undecided;
  for (int64_t axis : llvm::seq(x.rank() - skipped)) {
    if (sizes.areEqual(operand, axis, result, axis + added))
      continue;
    if (x.shape()[axis] == 1) {
      axes.push_back(axis + added);
      units.push_back(axis);
    } else if (ShapedType::isDynamic(x.shape()[axis])) {
      undecided.push_back(axis);
    }
  }
  if (!axes.empty())
    term = term.reduce(Reduction::sum, axes).expand(units);
  if (undecided.empty())
    return term;

  // Each such axis splits into one that is summed and one that stays. At run
  // time one of the two has size 1.
  Exprs wanted = x.sizes(), split = wanted;
  Expr fits = boolean(true);
  axes.clear();
  for (int64_t axis : undecided) {
    Expr full = wrap(result).size(axis + added);
    Expr isFull = equal(wanted[axis], full);
    fits = fits & isFull;
    axes.push_back(axis + std::ssize(axes));
    split.insert(split.begin() + axes.back(), select(isFull, 1, full));
  }
  return branch(
             fits, [&] { return term; },
             [&] { return term.reshape(split).reduce(Reduction::sum, axes); })
      .reshape(wanted);
}

} // namespace mlir::graft::tg
