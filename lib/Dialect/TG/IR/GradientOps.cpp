#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

static bool areAlike(ValueRange lhs, ValueRange rhs) {
  return llvm::equal(lhs.getTypes(), rhs.getTypes(), areCompatible);
}

LogicalResult GradientOp::inferReturnTypes(MLIRContext *,
                                           std::optional<Location>, Adaptor op,
                                           SmallVectorImpl<Type> &types) {
  llvm::append_range(types, op.getXs().getTypes());
  return success();
}

LogicalResult GradientOp::verify() {
  for (Value value : llvm::concat<Value>(getXs(), getYs()))
    if (Type element = getElementTypeOrSelf(value); element.isInteger()) {
      bool isNamed = !getNodeName(value.getLoc()).empty();
      return mlir::emitError(isNamed ? value.getLoc() : getLoc())
             << "a gradient needs floats or complex numbers, but this tensor "
                "holds "
             << element;
    }
  if (!getSeeds().empty()) {
    if (!areAlike(getSeeds(), getYs()))
      return emitError() << "the seeds " << getSeeds().getTypes()
                         << " must be like the outputs " << getYs().getTypes();
    return success();
  }
  for (Value y : getYs())
    if (getRank(y) > 0 || !isa<FloatType>(getElementTypeOrSelf(y)))
      return emitError() << "a gradient needs an output that is a real scalar, "
                            "but this one is "
                         << y.getType() << "; reduce it first";
  return success();
}

OpFoldResult StopGradientOp::fold(FoldAdaptor adaptor) {
  bool isInert =
      adaptor.getInput() || getElementTypeOrSelf(getType()).isInteger();
  return isInert && getInput().getType() == getType() ? getInput() : Value();
}

LogicalResult CustomGradientOp::inferReturnTypes(MLIRContext *,
                                                 std::optional<Location>,
                                                 Adaptor op,
                                                 SmallVectorImpl<Type> &types) {
  llvm::append_range(types, op.getValues().getTypes());
  return success();
}

LogicalResult CustomGradientOp::verify() {
  Block &block = getBackward().front();
  SmallVector<Value> twice(getValues());
  llvm::append_range(twice, getValues());
  if (!areAlike(block.getArguments(), twice))
    return emitOpError("needs a region that takes the results, and then their "
                       "gradients");
  if (block.empty() || !isa<YieldOp>(block.back()) ||
      !areAlike(block.back().getOperands(), getInputs()))
    return emitOpError("must yield one tensor like each input");
  return success();
}

LogicalResult
PreventGradientOp::inferReturnTypes(MLIRContext *, std::optional<Location>,
                                    Adaptor op, SmallVectorImpl<Type> &types) {
  types.push_back(op.getValue().getType());
  return success();
}

} // namespace mlir::graft::tg
