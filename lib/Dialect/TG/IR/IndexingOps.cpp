#include "Constraints.h"
#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

//===----------------------------------------------------------------------===//
// SliceOp
//===----------------------------------------------------------------------===//

void SliceOp::build(OpBuilder &builder, OperationState &state, Value input,
                    ArrayRef<OpFoldResult> starts, ArrayRef<OpFoldResult> sizes,
                    ArrayRef<OpFoldResult> strides) {
  auto [fixedStarts, startValues] = decomposeMixedValues(starts);
  auto [fixedSizes, sizeValues] = decomposeMixedValues(sizes);
  auto [fixedStrides, strideValues] = decomposeMixedValues(strides);
  build(builder, state, input, startValues, sizeValues, strideValues,
        fixedStarts, fixedSizes, fixedStrides);
}

RankedTensorType SliceOp::inferType(Adaptor op) {
  return getTypeWithSizes(op.getStaticSizes(),
                          getElementTypeOrSelf(op.getInput()));
}

LogicalResult SliceOp::verify() {
  int64_t rank = getRank(getInput());
  if (failed(verifyMixedList(*this, "starts", rank, getStaticStarts(),
                             getStarts())) ||
      failed(
          verifySizeList(*this, "sizes", rank, getStaticSizes(), getSizes())))
    return failure();
  return verifyMixedList(*this, "strides", rank, getStaticStrides(),
                         getStrides());
}

//===----------------------------------------------------------------------===//
// ConcatOp
//===----------------------------------------------------------------------===//

/// Extends `shape` by `next` along `axis`, unless they disagree elsewhere.
static LogicalResult appendShape(Shape &shape, ArrayRef<int64_t> next,
                                 int64_t axis) {
  if (shape.size() != next.size())
    return failure();
  Shape joined = shape;
  for (auto [index, size, other] : llvm::enumerate(joined, next)) {
    if (std::cmp_equal(index, axis))
      size = addSizes(size, other);
    else if (!mayBeEqual(size, other))
      return failure();
    else if (ShapedType::isDynamic(size))
      size = other;
  }
  shape = joined;
  return success();
}

RankedTensorType ConcatOp::inferType(Adaptor op) {
  RankedTensorType first = getTensorType(op.getInputs().front());
  Shape shape(first.getShape());
  for (Value input : op.getInputs().drop_front())
    if (failed(appendShape(shape, getShape(input), op.getAxis())))
      break;
  return first.clone(shape);
}

LogicalResult ConcatOp::verify() {
  Shape shape(getShape(getInputs().front()));
  if (failed(verifyAxis(*this, getAxis(), std::ssize(shape))))
    return failure();
  for (Value input : getInputs().drop_front())
    if (failed(appendShape(shape, getShape(input), getAxis())))
      return emitError() << "cannot concatenate " << formatShape(shape)
                         << " and " << formatShape(getShape(input))
                         << " along axis " << getAxis();
  return success();
}

//===----------------------------------------------------------------------===//
// PadOp
//===----------------------------------------------------------------------===//

void PadOp::build(OpBuilder &builder, OperationState &state, Value input,
                  Value paddingValue, ArrayRef<OpFoldResult> low,
                  ArrayRef<OpFoldResult> high) {
  auto [fixedLow, lowValues] = decomposeMixedValues(low);
  auto [fixedHigh, highValues] = decomposeMixedValues(high);
  build(builder, state, input, paddingValue, lowValues, highValues, fixedLow,
        fixedHigh);
}

RankedTensorType PadOp::inferType(Adaptor op) {
  Shape shape(getShape(op.getInput()));
  for (auto [size, low, high] :
       llvm::zip(shape, op.getStaticLow(), op.getStaticHigh()))
    size = addSizes(size, addSizes(low, high));
  return getTypeWithSizes(shape, getElementTypeOrSelf(op.getInput()));
}

LogicalResult PadOp::verify() {
  int64_t rank = getRank(getInput());
  if (failed(verifySizeList(*this, "low paddings", rank, getStaticLow(),
                            getLow())))
    return failure();
  return verifySizeList(*this, "high paddings", rank, getStaticHigh(),
                        getHigh());
}

//===----------------------------------------------------------------------===//
// GatherOp
//===----------------------------------------------------------------------===//

static bool hasValidBatch(GatherOp::Adaptor op) {
  return op.getBatchDims() >= 0 &&
         op.getBatchDims() <= std::min(op.getAxis(), getRank(op.getIndices()));
}

RankedTensorType GatherOp::inferType(Adaptor op) {
  RankedTensorType input = getTensorType(op.getInput());
  if (!hasValidBatch(op) || op.getAxis() >= input.getRank())
    return input;
  ArrayRef<int64_t> indices = getShape(op.getIndices());
  Shape shape(input.getShape().take_front(op.getAxis()));
  for (int64_t axis : llvm::seq(op.getBatchDims()))
    if (ShapedType::isDynamic(shape[axis]))
      shape[axis] = indices[axis];
  llvm::append_range(shape, indices.drop_front(op.getBatchDims()));
  llvm::append_range(shape, input.getShape().drop_front(op.getAxis() + 1));
  return input.clone(shape);
}

LogicalResult GatherOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput());
  ArrayRef<int64_t> indices = getShape(getIndices());
  if (failed(verifyAxis(*this, getAxis(), std::ssize(input))))
    return failure();
  if (!hasValidBatch(*this))
    return emitError() << "batch_dims is " << getBatchDims()
                       << " but must be at least 0, and at most the axis ("
                       << getAxis() << ") and the rank of the indices ("
                       << indices.size() << ")";
  if (!llvm::equal(input.take_front(getBatchDims()),
                   indices.take_front(getBatchDims()), mayBeEqual))
    return emitError() << "the input " << formatShape(input)
                       << " and the indices " << formatShape(indices)
                       << " differ in their first " << getBatchDims()
                       << " sizes";
  return success();
}

} // namespace mlir::graft::tg
