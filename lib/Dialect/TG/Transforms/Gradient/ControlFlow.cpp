// A loop's gradient is a loop over the same trips, the last first. A branch's
// is a branch on the same choice.

#include "Backward.h"
#include "Segments.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::graft::tg {

/// The active values that the regions take from outside. Their gradients pass
/// through the backward regions, which add to them.
static SmallVector<Value> getActiveCaptures(MutableArrayRef<Region> regions,
                                            Backward &g) {
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(regions, captures);
  return llvm::filter_to_vector(captures,
                                [&](Value value) { return g.isActive(value); });
}

/// With the sizes of `value` itself, so that lowering sees those stay the same.
static SmallVector<Value> getGradients(ValueRange values, Backward &g) {
  return llvm::map_to_vector(values, [&](Value value) -> Value {
    Expr sum = g.gradientOf(value);
    return isList(value.getType()) ? sum : sum.reshape(g.wrap(value).sizes());
  });
}

static void setGradients(ValueRange values, ValueRange sums, Backward &g) {
  for (auto [value, sum] : llvm::zip_equal(values, sums))
    g.gradients[value] = sum;
}

static void whileGradient(WhileOp loop, Backward &g) {
  SmallVector<unsigned> carried;
  for (BlockArgument variable : loop.getBody().getArguments())
    if (g.isActive(variable))
      carried.push_back(variable.getArgNumber());
  auto choose = [&](ValueRange all) {
    return llvm::map_to_vector(carried, [&](unsigned i) { return all[i]; });
  };
  SmallVector<Value> captures = getActiveCaptures(loop.getBody(), g);

  // The first variable counts the trips that are left. Saving sets its start.
  SmallVector<Value> inits{g.index(0)};
  inits.append(getGradients(choose(loop.getResults()), g));
  inits.append(getGradients(captures, g));
  SmallVector<Value> models{inits.front()};
  models.append(choose(loop.getResults()));
  models.append(captures);

  if (isSegment(loop)) {
    IRMapping copies;
    loop = replaySegment(loop, g, copies);
    g.activity.extendTo(copies);
    g.sizes.visit(loop);
  }
  auto backward = WhileOp::create(g.ops, ValueRange(models).getTypes(), inits);
  {
    OpBuilder::InsertionGuard guard(g.ops);
    g.ops.setInsertionPointToEnd(backward.getCondBlock());
    ConditionOp::create(g.ops, g.wrap(backward.getCond().getArgument(0)) > 0);

    g.ops.setInsertionPointToEnd(backward.getBodyBlock());
    llvm::SaveAndRestore inBody(g.gradients, Backward::Gradients());
    ValueRange variables = backward.getBody().getArguments();
    setGradients(captures, variables.take_back(captures.size()), g);
    for (auto [next, dy] : llvm::zip(choose(loop.getYieldOp().getValues()),
                                     variables.drop_front()))
      g.add(next, g.wrap(dy));
    g.reverse(loop.getBodyBlock()->without_terminator());

    SmallVector<Value> yielded{g.wrap(variables.front()) - 1};
    yielded.append(getGradients(choose(loop.getBody().getArguments()), g));
    yielded.append(getGradients(captures, g));
    YieldOp::create(g.ops, yielded);
  }
  g.reversals.push_back({loop.getBodyBlock(), backward.getBodyBlock()});

  setGradients(captures, backward.getResults().take_back(captures.size()), g);
  for (auto [init, dy] :
       llvm::zip(choose(loop.getInits()), backward.getResults().drop_front()))
    g.add(init, g.wrap(dy));
}

template <typename Op>
static void branchGradient(Op op, Backward &g) {
  SmallVector<Value> captures = getActiveCaptures(op->getRegions(), g);
  OperationState state(op.getLoc(), op->getName(), op->getOperands(),
                       ValueRange(captures).getTypes());
  for (unsigned count = op->getNumRegions(); count > 0; --count)
    state.addRegion()->emplaceBlock();
  Operation *backward = g.ops.OpBuilder::create(state);

  for (auto [branch, reversed] :
       llvm::zip_equal(op->getRegions(), backward->getRegions())) {
    OpBuilder::InsertionGuard guard(g.ops);
    g.ops.setInsertionPointToEnd(&reversed.front());
    llvm::SaveAndRestore outside(g.gradients, Backward::Gradients());
    for (Value capture : captures)
      if (Value sum = outside.get().lookup(capture))
        g.gradients[capture] = sum;
    Block &forward = branch.front();
    for (auto [result, yielded] : llvm::zip_equal(
             op->getResults(), forward.getTerminator()->getOperands()))
      if (Value dy = outside.get().lookup(result))
        g.add(yielded, g.wrap(dy));
    g.reverse(forward.without_terminator());
    YieldOp::create(g.ops, getGradients(captures, g));
    g.reversals.push_back({&forward, &reversed.front()});
  }
  setGradients(captures, backward->getResults(), g);
}

void addControlFlowGradients(GradientRules &rules) {
  rules.add(branchGradient<CaseOp>);
  rules.add(branchGradient<IfOp>);
  rules.add(whileGradient);
}

} // namespace mlir::graft::tg
