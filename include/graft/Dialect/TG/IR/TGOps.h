#ifndef GRAFT_DIALECT_TG_IR_TGOPS_H
#define GRAFT_DIALECT_TG_IR_TGOPS_H

#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/Dialect/TG/IR/TGDialect.h"
#include "graft/Dialect/TG/IR/TGTypes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "graft/Dialect/TG/IR/TGEnums.h.inc"

namespace mlir::graft::tg {

/// Checks that the operands of `op` broadcast to one shape.
LogicalResult verifyBroadcast(Operation *op);

/// The type of `elementType`s in the shape that `operands` broadcast to.
RankedTensorType inferElementwiseType(ValueRange operands, Type elementType);

/// Marks an op that computes each element of its result from the same element
/// of its operands, after broadcasting them.
template <typename ConcreteOp>
struct ElementwiseTrait : OpTrait::TraitBase<ConcreteOp, ElementwiseTrait> {
  // A region trait is verified after the operands' types.
  static LogicalResult verifyRegionTrait(Operation *op) {
    return verifyBroadcast(op);
  }
};

} // namespace mlir::graft::tg

#define GET_OP_CLASSES
#include "graft/Dialect/TG/IR/TGOps.h.inc"

namespace mlir::graft::tg {

/// Whether `op` is a `tg.if` or a `tg.case`: its one operand chooses a region,
/// which yields its results. The functions below take either.
inline bool isConditional(Operation *op) { return isa<IfOp, CaseOp>(op); }

/// The terminator of each branch.
SmallVector<YieldOp, 2> getYields(Operation *conditional);

/// Makes the users of each result that all branches agree on use the yielded
/// value instead. Fails if there are none.
LogicalResult forwardCommonResults(Operation *conditional,
                                   RewriterBase &rewriter);

/// Replaces the op by one branch. Fails unless its operand is constant.
LogicalResult inlineTakenBranch(Operation *conditional, RewriterBase &rewriter);

/// Replaces the op by one without the results that nothing uses, and returns
/// that. Returns the op itself if there are none.
Operation *removeUnusedResults(Operation *conditional, RewriterBase &rewriter);

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_IR_TGOPS_H
