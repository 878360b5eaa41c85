#ifndef GRAFT_DIALECT_TG_IR_TGOPS_H
#define GRAFT_DIALECT_TG_IR_TGOPS_H

#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/Dialect/TG/IR/TGDialect.h"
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

#endif // GRAFT_DIALECT_TG_IR_TGOPS_H
