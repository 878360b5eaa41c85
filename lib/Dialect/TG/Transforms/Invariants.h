// Checking a loop's shape invariants, and taking them away.

#ifndef GRAFT_LIB_DIALECT_TG_TRANSFORMS_INVARIANTS_H
#define GRAFT_LIB_DIALECT_TG_TRANSFORMS_INVARIANTS_H

#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

/// "loop 'name'", or "the loop" if it has none.
std::string describe(StringRef noun, Operation *op);

bool haveDifferentRanks(Type lhs, Type rhs);

/// The rank of `type`, and none of its sizes.
Type forgetSizes(Type type);

/// Whether the types of the results of `op` follow from its operands.
inline bool hasInferredType(Operation *op) {
  return isa<BitcastOp, CastOp, InferTypeOpInterface>(op);
}

/// Checks that the initial values of `loop` may fit its invariants.
LogicalResult verifyInitialShapes(WhileOp loop);

/// Reports that `variable` of `loop` becomes `next`, where it needs the
/// invariant `fitting`.
LogicalResult reportBrokenInvariant(WhileOp loop, unsigned variable, Value next,
                                    Type fitting);

/// Reports that `variable` of `loop` becomes `next`, which has another rank,
/// and that the loop cannot be unrolled because of `obstacle`.
LogicalResult reportChangingRank(WhileOp loop, unsigned variable, Value next,
                                 const Twine &obstacle);

/// Checks at run time those of the initial values, or of the yielded ones, that
/// are not known to fit the invariants.
void checkInitialShapes(WhileOp loop);
void checkYieldedShapes(WhileOp loop);

/// Makes the invariant of `variable` admit anything, and forgets the shapes
/// that followed from it. The ops that use it are valid again once refined.
void dropInvariant(WhileOp loop, unsigned variable);

} // namespace mlir::graft::tg

#endif // GRAFT_LIB_DIALECT_TG_TRANSFORMS_INVARIANTS_H
