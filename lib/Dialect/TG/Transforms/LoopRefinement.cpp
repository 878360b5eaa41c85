// A loop's types are found by guessing that its variables keep their initial
// ones, and widening the guess until it holds. Refining bakes the guess in, so
// each trial is on a copy.

#include "Invariants.h"
#include "Refiner.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

#include <thread>

namespace mlir::graft::tg {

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

static OwningOpRef<WhileOp> copyLoop(WhileOp loop) {
  return cast<WhileOp>(OpBuilder(loop).clone(*loop));
}

//===----------------------------------------------------------------------===//
// Knowing a loop among its copies
//===----------------------------------------------------------------------===//

static constexpr llvm::StringLiteral kNumberAttr = "tg.loop_number";

void Refiner::numberLoops(Operation *root) {
  root->walk([&](WhileOp loop) {
    loop->setAttr(kNumberAttr, rewriter.getIndexAttr(std::ssize(lastTypes)));
    lastTypes.emplace_back();
  });
}

void Refiner::eraseLoopNumbers(Operation *root) {
  root->walk([](WhileOp loop) { loop->removeAttr(kNumberAttr); });
}

static size_t getNumber(WhileOp loop) {
  return loop->getAttrOfType<IntegerAttr>(kNumberAttr).getInt();
}

//===----------------------------------------------------------------------===//
// The fixed point
//===----------------------------------------------------------------------===//

Types Refiner::getFirstGuess(WhileOp loop) {
  if (invariants == Invariants::Keep)
    return Types(loop.getResultTypes());
  Types types(loop.getInits().getTypes());
  for (auto [type, last] : llvm::zip(types, lastTypes[getNumber(loop)]))
    if (!haveDifferentRanks(type, last))
      type = joinTypes(type, last);
  return types;
}

/// Whether the trial reached the end of the body. It `isComplete` if it skipped
/// nothing on the way.
bool Refiner::runTrial(WhileOp loop, Trial &trial, bool &isComplete) {
  trial.copy = copyLoop(loop);
  for (auto [index, type] : llvm::enumerate(trial.types))
    trial.copy->setInvariant(index, type);
  bool skipped = false;
  llvm::SaveAndRestore inTrial(skippedCode, &skipped);
  bool finished = succeeded(attempt(loop.getContext(), trial.error, [&] {
    return failure(failed(refineRegion(trial.copy->getCond())) ||
                   failed(refineRegion(trial.copy->getBody())));
  }));
  isComplete = finished && !skipped;
  return finished;
}

static bool isNeverRead(WhileOp loop, unsigned variable) {
  return loop.getResult(variable).use_empty() &&
         loop.getCond().getArgument(variable).use_empty() &&
         loop.getBody().getArgument(variable).use_empty();
}

Refiner::Trial Refiner::findFixedPoint(WhileOp loop, Types types) {
  using enum Trial::Outcome;
  std::optional<Diagnostic> sharpError;
  while (true) {
    Trial trial;
    trial.types = types;
    size_t revision = revisions ? *revisions : 0;
    bool isComplete = false;
    if (runTrial(loop, trial, isComplete)) {
      trial.outcome = isComplete ? Fits : Fails;
      for (auto [index, type, yielded, invariant] :
           llvm::enumerate(types, trial.copy->getYieldOp()->getOpOperands(),
                           loop.getResultTypes())) {
        Type next = yielded.get().getType();
        if (!areCompatible(next, invariant)) {
          if (trial.outcome == Fits) {
            trial.outcome = BreaksInvariant;
            trial.variable = index;
          }
        } else if (!haveDifferentRanks(next, type)) {
          type = joinTypes(type, meetTypes(next, invariant));
        } else if (isNeverRead(loop, index)) {
          yielded.set(trial.copy->getBody().getArgument(index));
        } else {
          trial.outcome = ChangesRank;
          trial.variable = index;
          return trial;
        }
      }
    }
    if (types != trial.types || (revisions && *revisions != revision))
      continue;
    if (isComplete)
      return trial;

    // An error may be in code that never runs with the first trip's sizes.
    for (auto [type, invariant] : llvm::zip_equal(types, loop.getResultTypes()))
      type = meetTypes(forgetSizes(type), invariant);
    if (!sharpError)
      sharpError = std::move(trial.error);
    if (types == trial.types || --retriesLeft < 0) {
      trial.error = std::move(sharpError);
      return trial;
    }
  }
}

/// The least that an invariant must be loosened to admit every trip.
Type Refiner::findFittingInvariant(WhileOp loop, const Trial &broken) {
  unsigned variable = broken.variable;
  Type fitting = joinTypes(
      loop.getResultTypes()[variable],
      WhileOp(broken.copy.get()).getYieldOp().getOperand(variable).getType());
  if (!isa<RankedTensorType>(fitting) || --retriesLeft < 0)
    return fitting;
  // Later trips may change other sizes.
  OwningOpRef<WhileOp> free = copyLoop(loop);
  for (unsigned each : llvm::seq(loop.getNumResults()))
    dropInvariant(*free, each);
  llvm::SaveAndRestore sharpen(invariants, Invariants::Sharpen);
  Trial trial = findFixedPoint(*free, Types(loop.getInits().getTypes()));
  return trial.outcome == Trial::Outcome::Fits
             ? joinTypes(fitting, trial.types[variable])
             : fitting;
}

//===----------------------------------------------------------------------===//
// Unrolling
//===----------------------------------------------------------------------===//

/// Whether the loop makes a first trip, if that is known at compile time.
std::optional<bool> Refiner::evaluateFirstTest(WhileOp loop) {
  OwningOpRef<WhileOp> copy = copyLoop(loop);
  for (auto [variable, init] :
       llvm::zip_equal(copy->getCond().getArguments(), loop.getInits()))
    variable.replaceAllUsesWith(init);
  std::optional<Diagnostic> ignored;
  llvm::SaveAndRestore<bool *> noTrial(skippedCode, nullptr);
  if (failed(attempt(loop.getContext(), ignored,
                     [&] { return refineRegion(copy->getCond()); })))
    return std::nullopt;
  Value condition = copy->getConditionOp().getCondition();
  std::optional<int64_t> holds = getConstantIntValue(condition);
  if (!holds || getRank(condition) != 0)
    return std::nullopt;
  return *holds != 0;
}

/// Moves the first test and the first trip before the loop, or replaces the
/// loop by that test if there is no trip.
void Refiner::peel(WhileOp loop, bool runsBody) {
  rewriter.setInsertionPoint(loop);
  auto inlineCopy = [&](Block *block) {
    IRMapping copies;
    copies.map(block->getArguments(), loop.getInits());
    for (Operation &op : block->without_terminator())
      numberLoops(rewriter.clone(op, copies));
    return llvm::map_to_vector(
        block->getTerminator()->getOperands(),
        [&](Value value) { return copies.lookupOrDefault(value); });
  };
  inlineCopy(loop.getCondBlock());
  if (!runsBody)
    return rewriter.replaceOp(loop, llvm::to_vector(loop.getInits()));
  loop->setOperands(inlineCopy(loop.getBodyBlock()));
  numberLoops(loop);
}

//===----------------------------------------------------------------------===//
// Refining a loop
//===----------------------------------------------------------------------===//

FailureOr<bool> Refiner::refineLoop(WhileOp loop) {
  using enum Trial::Outcome;
  if (failed(verifyInitialShapes(loop)))
    return failure();
  checkInitialShapes(loop);
  // The hook makes loops too.
  if (!loop->hasAttr(kNumberAttr))
    numberLoops(loop);

  Trial trial = findFixedPoint(loop, getFirstGuess(loop));
  auto getCulprit = [&] {
    return trial.copy->getYieldOp().getOperand(trial.variable);
  };
  if (trial.outcome == Fits) {
    for (auto [to, from] :
         llvm::zip_equal(loop.getRegions(), trial.copy->getRegions()))
      to->takeBody(*from);
    checkYieldedShapes(loop);
    for (auto [index, type] : llvm::enumerate(trial.types))
      loop.setInvariant(index, type);
    lastTypes[getNumber(loop)] = trial.types;
    return false;
  }
  if (trial.outcome == BreaksInvariant)
    return reportBrokenInvariant(loop, trial.variable, getCulprit(),
                                 findFittingInvariant(loop, trial));

  // Trips may make sense one by one, as where a counter is an axis.
  std::optional<bool> runs = invariants == Invariants::Sharpen
                                 ? evaluateFirstTest(loop)
                                 : std::nullopt;
  if (runs && --retriesLeft >= 0) {
    trial.copy = nullptr;
    peel(loop, *runs);
    return true;
  }
  if (trial.outcome == ChangesRank)
    return reportChangingRank(
        loop, trial.variable, getCulprit(),
        runs ? "there are too many trips to unroll"
             : "the number of trips depends on input values, so its rank does");
  if (trial.error)
    loop.getContext()->getDiagEngine().emit(std::move(*trial.error));
  if (!skipFailedCode())
    return failure();
  for (auto [result, init] :
       llvm::zip_equal(loop.getResults(), loop.getInits()))
    result.setType(init.getType());
  return false;
}

} // namespace mlir::graft::tg
