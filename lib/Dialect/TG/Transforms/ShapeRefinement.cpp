#include "graft/Dialect/TG/Transforms/ShapeRefinement.h"

#include "Invariants.h"
#include "Refiner.h"
#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::graft::tg {

#define GEN_PASS_DEF_CHECKSHAPEINVARIANTSPASS
#define GEN_PASS_DEF_INFERSHAPEINVARIANTSPASS
#define GEN_PASS_DEF_INFERSHAPESPASS
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

//===----------------------------------------------------------------------===//
// Refiner
//===----------------------------------------------------------------------===//

Refiner::Refiner(MLIRContext *context, const FrozenRewritePatternSet &patterns,
                 Invariants invariants, RewriteHook hook,
                 const size_t *revisions)
    : rewriter(context), applicator(patterns), invariants(invariants),
      hook(hook), revisions(revisions) {
  applicator.applyDefaultCostModel();
}

LogicalResult Refiner::refine(func::FuncOp function) {
  if (function.isExternal())
    return success();
  if (!function.getBody().hasOneBlock())
    return function.emitError(
        "expected one block; write control flow with tg.while and tg.if");
  numberLoops(function);
  LogicalResult outcome = refineRegion(function.getBody());
  eraseLoopNumbers(function);
  function.setType(rewriter.getFunctionType(
      function.getArgumentTypes(),
      function.front().getTerminator()->getOperandTypes()));
  return outcome;
}

LogicalResult Refiner::refineRegion(Region &region) {
  Operation *done = nullptr;
  while (Operation *next =
             done ? done->getNextNode() : &region.front().front()) {
    FailureOr<bool> changed = visit(next);
    if (failed(changed))
      return failure();
    if (!*changed)
      done = next;
  }
  return success();
}

/// Adds what the operands of `op` now say to its results' types.
static void inferResultTypes(Operation *op) {
  Types inferred;
  if (auto inference = dyn_cast<InferTypeOpInterface>(op)) {
    if (failed(inference.inferReturnTypes(
            op->getContext(), op->getLoc(), op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), inferred)))
      return;
  } else if (hasInferredType(op) || isa<EnsureShapeOp>(op)) {
    inferred.push_back(
        cast<TensorType>(op->getOperand(0).getType())
            .cloneWith(std::nullopt, getElementTypeOrSelf(op->getResult(0))));
  }
  for (auto [result, type] : llvm::zip(op->getResults(), inferred))
    result.setType(meetTypes(result.getType(), type));
}

FailureOr<bool> Refiner::visit(Operation *op) {
  if (hook)
    if (FailureOr<bool> changed = hook(op); failed(changed) || *changed)
      return changed;
  if (!isa_and_present<TGDialect>(op->getDialect()) || isa<ConstantOp>(op) ||
      op->hasTrait<OpTrait::IsTerminator>())
    return false;

  if (auto loop = dyn_cast<WhileOp>(op))
    return refineLoop(loop);
  if (isConditional(op)) {
    // An untaken branch need not make sense for these shapes.
    if (succeeded(inlineTakenBranch(op, rewriter)))
      return true;
    return failed(refineBranches(op)) ? FailureOr<bool>() : false;
  }

  // An op whose type was dropped with an invariant is valid only with a new
  // one.
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>) &&
      llvm::none_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>))
    inferResultTypes(op);
  if (failed(verify(op)))
    return failure();
  inferResultTypes(op);
  rewriter.setInsertionPoint(op);
  return fold(op) || succeeded(applicator.matchAndRewrite(op, rewriter));
}

bool Refiner::fold(Operation *op) {
  SmallVector<Value> results;
  if (failed(rewriter.tryFold(op, results)))
    return false;
  if (!results.empty())
    rewriter.replaceOp(op, results);
  return true;
}

bool Refiner::skipFailedCode() {
  if (skippedCode)
    *skippedCode = true;
  return skippedCode != nullptr;
}

LogicalResult Refiner::refineBranches(Operation *conditional) {
  SmallVector<Operation *> yields;
  for (Region &branch : conditional->getRegions()) {
    if (succeeded(refineRegion(branch)))
      yields.push_back(branch.front().getTerminator());
    else if (!skipFailedCode())
      return failure();
  }
  if (yields.empty())
    return failure();

  for (auto [index, result] : llvm::enumerate(conditional->getResults())) {
    auto emitIs = [&, index = index](Type type) {
      return emitError(conditional->getLoc())
             << "result " << index << " of "
             << describe("conditional", conditional) << " is " << type
             << " in one branch";
    };
    Type declared = result.getType();
    Type first = yields.front()->getOperand(index).getType();
    Type joined;
    for (Operation *yield : yields) {
      Type type = yield->getOperand(index).getType();
      if (!areCompatible(type, declared))
        return emitIs(type) << ", but is declared as " << declared;
      if (haveDifferentRanks(first, type) && invariants == Invariants::Sharpen)
        return emitIs(first) << " and " << type
                             << " in another, so its rank depends on input "
                                "values; give all the same rank";
      type = meetTypes(type, declared);
      joined = joined ? joinTypes(joined, type) : type;
    }
    result.setType(joined);
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

static FrozenRewritePatternSet getCanonicalizations(MLIRContext *context) {
  RewritePatternSet patterns(context);
  context->getLoadedDialect<TGDialect>()->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName name : context->getRegisteredOperationsByDialect(
           TGDialect::getDialectNamespace()))
    name.getCanonicalizationPatterns(patterns, context);
  return patterns;
}

/// TensorFlow 2 passes each captured value through its loops and branches,
/// which would hide constants. Inner ops come first, and keep their numbering.
static void forwardCaptures(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    if (auto loop = dyn_cast<WhileOp>(op))
      (void)loop.forwardUnchangedVariables(rewriter);
    else if (isConditional(op))
      (void)forwardCommonResults(op, rewriter);
  });
}

LogicalResult refineShapes(func::FuncOp function, RewriteHook hook,
                           const size_t *revisions) {
  MLIRContext *context = function.getContext();
  FrozenRewritePatternSet patterns = getCanonicalizations(context);
  forwardCaptures(function);
  if (failed(Refiner(context, patterns, Refiner::Invariants::Sharpen, hook,
                     revisions)
                 .refine(function)))
    return failure();
  // The result is right whether or not the patterns converge.
  (void)applyPatternsGreedily(function, patterns);
  return success();
}

static LogicalResult checkInvariants(func::FuncOp function) {
  FrozenRewritePatternSet patterns =
      getCanonicalizations(function.getContext());
  return Refiner(function.getContext(), patterns, Refiner::Invariants::Keep,
                 nullptr, nullptr)
      .refine(function);
}

static LogicalResult inferInvariants(func::FuncOp function) {
  // Dropping one invariant may change the type of another's initial value.
  SmallVector<std::pair<WhileOp, unsigned>> unwritten;
  function.walk([&](WhileOp loop) {
    for (auto [index, init, invariant] :
         llvm::enumerate(loop.getInits().getTypes(), loop.getResultTypes()))
      if (init == invariant)
        unwritten.emplace_back(loop, index);
  });
  for (auto [loop, variable] : unwritten)
    dropInvariant(loop, variable);
  return refineShapes(function);
}

/// Refuses nodes, whose loops and shapes would pass unseen.
static LogicalResult forEachTypedFunction(Operation *root,
                                          LogicalResult (*run)(func::FuncOp)) {
  WalkResult nodes = root->walk([](NodeOp node) -> WalkResult {
    return emitError(node.getLoc())
           << "shape invariants need typed ops, but this is a node; run "
              "--tg-from-nodes first";
  });
  auto runOn = [&](func::FuncOp function) -> WalkResult {
    return run(function);
  };
  return failure(nodes.wasInterrupted() || root->walk(runOn).wasInterrupted());
}

namespace {

struct InferShapesPass : impl::InferShapesPassBase<InferShapesPass> {
  void runOnOperation() override {
    if (failed(refineShapes(getOperation())))
      signalPassFailure();
  }
};

struct CheckShapeInvariantsPass
    : impl::CheckShapeInvariantsPassBase<CheckShapeInvariantsPass> {
  void runOnOperation() override {
    if (failed(forEachTypedFunction(getOperation(), checkInvariants)))
      signalPassFailure();
  }
};

struct InferShapeInvariantsPass
    : impl::InferShapeInvariantsPassBase<InferShapeInvariantsPass> {
  void runOnOperation() override {
    if (failed(forEachTypedFunction(getOperation(), inferInvariants)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tg
