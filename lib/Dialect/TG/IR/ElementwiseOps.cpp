#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

LogicalResult verifyBroadcast(Operation *op) {
  Shape shape;
  for (Value operand : op->getOperands()) {
    if (!mayBroadcast(shape, getShape(operand)))
      return op->emitError()
             << "shapes " << formatShape(shape) << " and "
             << formatShape(getShape(operand)) << " do not broadcast";
    shape = broadcastShapes(shape, getShape(operand));
  }
  return success();
}

RankedTensorType inferElementwiseType(ValueRange operands, Type elementType) {
  Shape shape;
  for (Value operand : operands)
    shape = broadcastShapes(shape, getShape(operand));
  return RankedTensorType::get(shape, elementType);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

LogicalResult BitcastOp::verify() {
  Type from = getElementTypeOrSelf(getInput()), to = getType().getElementType();
  if (from.getIntOrFloatBitWidth() != to.getIntOrFloatBitWidth())
    return emitError() << from << " and " << to << " differ in width";
  return success();
}

RankedTensorType PhiloxOp::inferType(Adaptor op) {
  return inferElementwiseType(op.getOperands(),
                              getElementTypeOrSelf(op.getKey()));
}

RankedTensorType CompareOp::inferType(Adaptor op) {
  return inferElementwiseType(op.getOperands(),
                              IntegerType::get(op.getLhs().getContext(), 1));
}

LogicalResult CompareOp::verify() {
  if (isa<ComplexType>(getElementTypeOrSelf(getLhs())) &&
      getPredicate() != Predicate::eq && getPredicate() != Predicate::ne)
    return emitError("complex numbers have no order");
  return success();
}

RankedTensorType SelectOp::inferType(Adaptor op) {
  return inferElementwiseType(op.getOperands(),
                              getElementTypeOrSelf(op.getOnTrue()));
}

} // namespace mlir::graft::tg
