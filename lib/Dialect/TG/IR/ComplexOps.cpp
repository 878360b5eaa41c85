#include "Constraints.h"
#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

/// The complex type of floats. Any other type is left for `verify` to report.
static Type getComplexType(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return isa<FloatType>(element) ? ComplexType::get(element) : element;
}

static RankedTensorType inferPartType(Value tensor) {
  auto complex = dyn_cast<ComplexType>(getElementTypeOrSelf(tensor));
  RankedTensorType type = getTensorType(tensor);
  return complex ? type.clone(complex.getElementType()) : type;
}

RankedTensorType ComplexOp::inferType(Adaptor op) {
  return inferElementwiseType(op.getOperands(), getComplexType(op.getReal()));
}

RankedTensorType RealOp::inferType(Adaptor op) {
  return inferPartType(op.getInput());
}

RankedTensorType ImagOp::inferType(Adaptor op) {
  return inferPartType(op.getInput());
}

RankedTensorType FFTOp::inferType(Adaptor op) {
  return getTensorType(op.getInput()).clone(getComplexType(op.getInput()));
}

LogicalResult FFTOp::verify() {
  return verifyAxis(*this, getAxis(), getRank(getInput()));
}

} // namespace mlir::graft::tg
