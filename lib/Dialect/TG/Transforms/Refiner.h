// The forward walk that infers types and folds.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_REFINER_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_REFINER_H

#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/Dialect/TG/Transforms/ShapeRefinement.h"
#include "mlir/Rewrite/PatternApplicator.h"

namespace mlir::graft::tg {

using Types = SmallVector<Type>;

class Refiner {
public:
  /// What a loop's variables are taken to be.
  enum class Invariants : uint8_t {
    /// All that their invariants admit, which is TensorFlow's rule.
    Keep,
    /// Only the shapes that they can come to have.
    Sharpen
  };

  Refiner(MLIRContext *context, const FrozenRewritePatternSet &patterns,
          Invariants invariants, RewriteHook hook, const size_t *revisions);

  LogicalResult refine(func::FuncOp function);

private:
  /// A copy of a loop, refined on the guess that its variables have `types`.
  struct Trial {
    enum class Outcome : uint8_t {
      /// The guess holds on every trip.
      Fits,
      /// The guess would hold, but a trip breaks an invariant.
      BreaksInvariant,
      ChangesRank,
      Fails
    };

    Outcome outcome = Outcome::Fails;
    Types types;
    OwningOpRef<WhileOp> copy;
    /// The variable that breaks its invariant or changes its rank.
    unsigned variable = 0;
    /// Why it fails.
    std::optional<Diagnostic> error;
  };

  LogicalResult refineRegion(Region &region);
  /// Whether `op` was changed or replaced, and so needs another visit.
  FailureOr<bool> visit(Operation *op);
  bool fold(Operation *op);
  LogicalResult refineBranches(Operation *conditional);

  /// Notes that a branch or inner loop failed, and says whether to go on as if
  /// it never ran. A trial does, to learn from the rest of the body.
  bool skipFailedCode();

  // These are in LoopRefinement.cpp.
  FailureOr<bool> refineLoop(WhileOp loop);
  Types getFirstGuess(WhileOp loop);
  Trial findFixedPoint(WhileOp loop, Types types);
  bool runTrial(WhileOp loop, Trial &trial, bool &isComplete);
  Type findFittingInvariant(WhileOp loop, const Trial &broken);
  std::optional<bool> evaluateFirstTest(WhileOp loop);
  void peel(WhileOp loop, bool runsBody);
  void numberLoops(Operation *root);
  static void eraseLoopNumbers(Operation *root);

  PatternRewriter rewriter;
  PatternApplicator applicator;
  Invariants invariants;
  RewriteHook hook;
  const size_t *revisions;

  /// Where the innermost trial notes skipped code. Null outside all trials.
  bool *skippedCode = nullptr;
  /// For each loop, by its number, the types that it last came to. Each trial
  /// of an outer loop starts its inner ones from these, so their trials add up
  /// rather than multiply.
  SmallVector<Types> lastTypes;
  /// Bounds the trips unrolled and the trials that follow a failure.
  static constexpr int kMaxRetries = 512;
  int retriesLeft = kMaxRetries;
};

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_REFINER_H
