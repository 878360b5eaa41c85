#include "graft/Dialect/TG/Transforms/ShapeRefinement.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <thread>

namespace mlir::graft::tg {

#define GEN_PASS_DEF_INFERSHAPESPASS
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

using Types = SmallVector<Type>;

//===----------------------------------------------------------------------===//
// Diagnostics
//===----------------------------------------------------------------------===//

/// "loop 'name'", or "the loop" if it has none.
static std::string describe(StringRef noun, Operation *op) {
  StringRef name = getNodeName(op->getLoc());
  return (name.empty() ? "the " + noun : noun + " '" + name + "'").str();
}

static InFlightDiagnostic emitVariableError(WhileOp loop, size_t variable) {
  return emitError(loop.getLoc())
         << "variable " << variable << " of " << describe("loop", loop) << " ";
}

static bool haveDifferentRanks(Type lhs, Type rhs) {
  auto left = dyn_cast<RankedTensorType>(lhs);
  auto right = dyn_cast<RankedTensorType>(rhs);
  return left && right && left.getRank() != right.getRank();
}

/// Checks that the values that `loop` yields fit `invariants`.
static LogicalResult verifyYields(WhileOp loop, TypeRange invariants) {
  for (auto [index, next, invariant] :
       llvm::enumerate(loop.getYieldOp().getValues(), invariants)) {
    if (areCompatible(next.getType(), invariant))
      continue;
    InFlightDiagnostic error = emitVariableError(loop, index)
                               << "becomes " << next.getType()
                               << ", which does not fit its shape invariant "
                               << invariant
                               << "; loosen it in shape_invariants";
    error.attachNote(next.getLoc()) << "the shape changes here";
    return error;
  }
  return success();
}

/// Checks that no trip changes the rank of a variable.
static LogicalResult verifyRanks(WhileOp loop) {
  for (auto [index, next, type] :
       llvm::enumerate(loop.getYieldOp().getValues(), loop.getResultTypes())) {
    if (!haveDifferentRanks(next.getType(), type))
      continue;
    InFlightDiagnostic error = emitVariableError(loop, index)
                               << "enters as " << type << " but becomes "
                               << next.getType()
                               << "; give it the same rank on every trip";
    error.attachNote(next.getLoc()) << "the rank changes here";
    return error;
  }
  return success();
}

/// Runs `action`, and keeps its first diagnostic rather than reporting any.
static LogicalResult attempt(MLIRContext *context,
                             std::optional<Diagnostic> &firstError,
                             function_ref<LogicalResult()> action) {
  // Handlers are shared with the threads that refine other functions.
  std::thread::id thread = std::this_thread::get_id();
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &diagnostic) {
    if (std::this_thread::get_id() != thread)
      return failure();
    if (!firstError)
      firstError = std::move(diagnostic);
    return success();
  });
  return action();
}

//===----------------------------------------------------------------------===//
// Refiner
//===----------------------------------------------------------------------===//

namespace {
class Refiner {
public:
  Refiner(MLIRContext *context, const FrozenRewritePatternSet &patterns,
          RewriteHook hook)
      : rewriter(context), applicator(patterns), hook(hook) {
    applicator.applyDefaultCostModel();
  }

  LogicalResult refineRegions(Operation *op);

private:
  /// Whether `op` was changed or replaced, and so needs another visit.
  FailureOr<bool> visit(Operation *op);
  bool fold(Operation *op);
  LogicalResult refineBranches(IfOp op);
  LogicalResult refineLoop(WhileOp loop);
  LogicalResult findFixedPoint(WhileOp loop, Types types);

  PatternRewriter rewriter;
  PatternApplicator applicator;
  RewriteHook hook;
};
} // namespace

LogicalResult Refiner::refineRegions(Operation *op) {
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      Operation *done = nullptr;
      while (Operation *next = done ? done->getNextNode() : &block.front()) {
        FailureOr<bool> changed = visit(next);
        if (failed(changed))
          return failure();
        if (!*changed)
          done = next;
      }
    }
  }
  return success();
}

/// Adds what the operands of `op` now say to its result's type.
static void inferResultType(Operation *op) {
  Types inferred;
  if (isa<BitcastOp, CastOp, EnsureShapeOp>(op)) {
    inferred.push_back(
        cast<TensorType>(op->getOperand(0).getType())
            .cloneWith(std::nullopt, getElementTypeOrSelf(op->getResult(0))));
  } else if (auto inference = dyn_cast<InferTypeOpInterface>(op);
             !inference ||
             failed(inference.inferReturnTypes(
                 op->getContext(), op->getLoc(), op->getOperands(),
                 op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
                 op->getRegions(), inferred))) {
    return;
  }
  for (auto [result, type] : llvm::zip_equal(op->getResults(), inferred))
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
    return failed(refineLoop(loop)) ? FailureOr<bool>() : false;
  if (auto branches = dyn_cast<IfOp>(op)) {
    // An untaken branch need not make sense for these shapes.
    if (succeeded(branches.inlineTakenBranch(rewriter)))
      return true;
    return failed(refineBranches(branches)) ? FailureOr<bool>() : false;
  }

  if (failed(verify(op)))
    return failure();
  inferResultType(op);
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

LogicalResult Refiner::refineBranches(IfOp op) {
  if (failed(refineRegions(op)))
    return failure();
  for (auto [index, result, onTrue, onFalse] :
       llvm::enumerate(op.getResults(), op.getThenYield().getOperandTypes(),
                       op.getElseYield().getOperandTypes())) {
    Type declared = result.getType();
    bool fits =
        areCompatible(onTrue, declared) && areCompatible(onFalse, declared);
    if (!fits || haveDifferentRanks(onTrue, onFalse)) {
      InFlightDiagnostic error = emitError(op.getLoc())
                                 << "result " << index << " of "
                                 << describe("conditional", op) << " is "
                                 << onTrue << " in one branch and " << onFalse
                                 << " in the other";
      return fits ? error << "; give both the same rank"
                  : error << ", but is declared as " << declared;
    }
    result.setType(
        joinTypes(meetTypes(onTrue, declared), meetTypes(onFalse, declared)));
  }
  return success();
}

LogicalResult Refiner::refineLoop(WhileOp loop) {
  Types types;
  for (auto [index, init, invariant] :
       llvm::enumerate(loop.getInits().getTypes(), loop.getResultTypes())) {
    if (!areCompatible(init, invariant))
      return emitVariableError(loop, index)
             << "enters as " << init
             << ", which does not fit its shape invariant " << invariant;
    types.push_back(meetTypes(init, invariant));
  }
  if (!llvm::equal(types, loop.getResultTypes()))
    return findFixedPoint(loop, std::move(types));
  return failure(failed(refineRegions(loop)) ||
                 failed(verifyYields(loop, loop.getResultTypes())));
}

/// The rank of `type`, and only the sizes that `invariant` gives.
static Type forgetSizes(Type type, Type invariant) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  if (!ranked)
    return invariant;
  return meetTypes(ranked.clone(Shape(ranked.getRank(), ShapedType::kDynamic)),
                   invariant);
}

/// Assumes that the variables have `types` on every trip, and widens them until
/// that is true. Refining bakes the assumption in, so each try is on a copy.
LogicalResult Refiner::findFixedPoint(WhileOp loop, Types types) {
  Types invariants(loop.getResultTypes());
  std::optional<Diagnostic> firstError;
  while (true) {
    rewriter.setInsertionPoint(loop);
    OwningOpRef trial = cast<WhileOp>(rewriter.clone(*loop));
    for (auto [index, type] : llvm::enumerate(types))
      trial->setInvariant(index, type);
    LogicalResult outcome = attempt(loop.getContext(), firstError, [&] {
      return failure(failed(refineRegions(*trial)) ||
                     failed(verifyYields(*trial, invariants)));
    });
    if (succeeded(outcome) && failed(verifyRanks(*trial)))
      return failure();

    // An error may be in code that never runs with the first trip's sizes.
    Types widened;
    for (auto [type, next, invariant] : llvm::zip_equal(
             types, trial->getYieldOp().getOperandTypes(), invariants))
      widened.push_back(failed(outcome)
                            ? forgetSizes(type, invariant)
                            : joinTypes(type, meetTypes(next, invariant)));
    if (widened != types) {
      types = std::move(widened);
      continue;
    }
    if (failed(outcome)) {
      if (firstError)
        loop.getContext()->getDiagEngine().emit(std::move(*firstError));
      return failure();
    }
    loop.getCond().takeBody(trial->getCond());
    loop.getBody().takeBody(trial->getBody());
    for (auto [index, type] : llvm::enumerate(types))
      loop.setInvariant(index, type);
    return success();
  }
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
    else if (auto branches = dyn_cast<IfOp>(op))
      (void)branches.forwardCommonResults(rewriter);
  });
}

LogicalResult refineShapes(func::FuncOp function, RewriteHook hook) {
  if (function.isExternal())
    return success();
  if (!function.getBody().hasOneBlock())
    return function.emitError(
        "expected one block; write control flow with tg.while and tg.if");
  MLIRContext *context = function.getContext();
  FrozenRewritePatternSet patterns = getCanonicalizations(context);
  forwardCaptures(function);
  if (failed(Refiner(context, patterns, hook).refineRegions(function)))
    return failure();
  function.setType(
      FunctionType::get(context, function.getArgumentTypes(),
                        function.front().getTerminator()->getOperandTypes()));
  // The result is right whether or not the patterns converge.
  (void)applyPatternsGreedily(function, patterns);
  return success();
}

namespace {
struct InferShapesPass : impl::InferShapesPassBase<InferShapesPass> {
  void runOnOperation() override {
    if (failed(refineShapes(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::graft::tg
