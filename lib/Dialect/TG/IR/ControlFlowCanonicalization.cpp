#include "graft/Dialect/TG/IR/LoopLiveness.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::graft::tg {

/// `value` with exactly the type that a region's edge would have given it.
static Value ensureType(OpBuilder &builder, Location location, Value value,
                        Type type) {
  if (value.getType() == type)
    return value;
  return builder.createOrFold<EnsureShapeOp>(location, type, value);
}

/// Looks through the `tg.ensure_shape` ops that check nothing.
static Value skipWidening(Value value) {
  while (auto ensure = value.getDefiningOp<EnsureShapeOp>()) {
    Type input = ensure.getInput().getType();
    if (meetTypes(input, ensure.getType()) != input)
      break;
    value = ensure.getInput();
  }
  return value;
}

static SmallVector<Value> dropDead(ValueRange values,
                                   const llvm::BitVector &dead) {
  SmallVector<Value> live;
  for (auto [index, value] : llvm::enumerate(values))
    if (!dead[index])
      live.push_back(value);
  return live;
}

/// Moves the regions of `op` to `successor`, which lacks its `dead` results.
static void replaceWithoutDead(RewriterBase &rewriter, Operation *op,
                               Operation *successor,
                               const llvm::BitVector &dead) {
  for (auto [to, from] :
       llvm::zip_equal(successor->getRegions(), op->getRegions()))
    to.takeBody(from);
  rewriter.replaceAllUsesWith(dropDead(op->getResults(), dead),
                              successor->getResults());
  rewriter.eraseOp(op);
}

//===----------------------------------------------------------------------===//
// WhileOp
//===----------------------------------------------------------------------===//

LogicalResult WhileOp::forwardUnchangedVariables(RewriterBase &rewriter) {
  bool changed = false;
  rewriter.setInsertionPoint(*this);
  for (BlockArgument variable : getBody().getArguments()) {
    unsigned index = variable.getArgNumber();
    Value init = getInits()[index];
    Value next = skipWidening(getYieldOp().getOperand(index));
    std::array<Value, 3> copies = {variable, getCond().getArgument(index),
                                   getResult(index)};
    if ((next != variable && next != skipWidening(init)) ||
        !areCompatible(init.getType(), variable.getType()) ||
        llvm::all_of(copies, std::mem_fn(&Value::use_empty)))
      continue;
    init = ensureType(rewriter, getLoc(), init, variable.getType());
    for (Value copy : copies)
      rewriter.replaceAllUsesWith(copy, init);
    changed = true;
  }
  return success(changed);
}

static LogicalResult removeDeadVariables(WhileOp loop, RewriterBase &rewriter) {
  LoopLiveness liveness(loop,
                        [](Operation *op) { return !isMemoryEffectFree(op); });
  const llvm::BitVector &dead = liveness.getDeadVariables();
  if (dead.none())
    return failure();
  YieldOp yield = loop.getYieldOp();
  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(dead); });
  for (Block *block : {loop.getCondBlock(), loop.getBodyBlock()}) {
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
      if (&op != yield && !liveness.isLive(&op))
        rewriter.eraseOp(&op);
    block->eraseArguments(dead);
  }
  rewriter.setInsertionPoint(loop);
  auto successor = WhileOp::create(rewriter, loop.getLoc(),
                                   TypeRange(dropDead(loop.getResults(), dead)),
                                   dropDead(loop.getInits(), dead));
  replaceWithoutDead(rewriter, loop, successor, dead);
  return success();
}

LogicalResult WhileOp::canonicalize(WhileOp op, PatternRewriter &rewriter) {
  bool forwarded = succeeded(op.forwardUnchangedVariables(rewriter));
  return success(succeeded(removeDeadVariables(op, rewriter)) || forwarded);
}

//===----------------------------------------------------------------------===//
// IfOp and CaseOp
//===----------------------------------------------------------------------===//

LogicalResult forwardCommonResults(Operation *conditional,
                                   RewriterBase &rewriter) {
  bool changed = false;
  rewriter.setInsertionPoint(conditional);
  SmallVector<YieldOp, 2> yields = getYields(conditional);
  for (OpResult result : conditional->getResults()) {
    auto values = llvm::map_to_vector(yields, [&](YieldOp yield) {
      return skipWidening(yield.getOperand(result.getResultNumber()));
    });
    // What the only branch of a case yields may be its own.
    if (result.use_empty() || !llvm::all_equal(values) || values.size() == 1)
      continue;
    rewriter.replaceAllUsesWith(result,
                                ensureType(rewriter, conditional->getLoc(),
                                           values.front(), result.getType()));
    changed = true;
  }
  return success(changed);
}

static std::optional<int64_t> getConstantScalar(Value tensor) {
  std::optional<int64_t> value = getConstantIntValue(tensor);
  return value && getRank(tensor) == 0 ? value : std::nullopt;
}

LogicalResult inlineTakenBranch(Operation *conditional,
                                RewriterBase &rewriter) {
  std::optional<int64_t> choice = getConstantScalar(conditional->getOperand(0));
  if (!choice)
    return failure();
  SmallVector<YieldOp, 2> yields = getYields(conditional);
  size_t taken = isa<IfOp>(conditional)
                     ? *choice == 0
                     : std::min<size_t>(*choice, yields.size() - 1);
  YieldOp yield = yields[taken];
  rewriter.inlineBlockBefore(yield->getBlock(), conditional);
  rewriter.setInsertionPoint(conditional);
  SmallVector<Value> results;
  for (auto [value, type] :
       llvm::zip_equal(yield.getValues(), conditional->getResultTypes()))
    results.push_back(ensureType(rewriter, conditional->getLoc(), value, type));
  rewriter.eraseOp(yield);
  rewriter.replaceOp(conditional, results);
  return success();
}

Operation *removeUnusedResults(Operation *conditional, RewriterBase &rewriter) {
  llvm::BitVector dead;
  for (Value result : conditional->getResults())
    dead.push_back(result.use_empty());
  if (dead.none())
    return conditional;
  for (YieldOp yield : getYields(conditional))
    rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(dead); });
  OperationState state(conditional->getLoc(), conditional->getName(),
                       conditional->getOperands(),
                       TypeRange(dropDead(conditional->getResults(), dead)));
  for (size_t count = conditional->getNumRegions(); count > 0; --count)
    state.addRegion();
  rewriter.setInsertionPoint(conditional);
  Operation *successor = rewriter.create(state);
  replaceWithoutDead(rewriter, conditional, successor, dead);
  return successor;
}

static LogicalResult simplifyConditional(Operation *op,
                                         RewriterBase &rewriter) {
  if (succeeded(inlineTakenBranch(op, rewriter)))
    return success();
  bool forwarded = succeeded(forwardCommonResults(op, rewriter));
  return success(removeUnusedResults(op, rewriter) != op || forwarded);
}

LogicalResult IfOp::canonicalize(IfOp op, PatternRewriter &rewriter) {
  return simplifyConditional(op, rewriter);
}

LogicalResult CaseOp::canonicalize(CaseOp op, PatternRewriter &rewriter) {
  return simplifyConditional(op, rewriter);
}

//===----------------------------------------------------------------------===//
// AssertOp
//===----------------------------------------------------------------------===//

LogicalResult AssertOp::canonicalize(AssertOp op, PatternRewriter &rewriter) {
  if (getConstantScalar(op.getCondition()).value_or(0) == 0)
    return failure();
  rewriter.eraseOp(op);
  return success();
}

} // namespace mlir::graft::tg
