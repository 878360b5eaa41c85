#include "Constraints.h"
#include "Folding.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "llvm/Support/CheckedArithmetic.h"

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

bool SliceOp::isStaticallyInBounds() {
  if (getNumOperands() != 1)
    return false;
  for (auto [limit, start, size, stride] :
       llvm::zip_equal(getShape(getInput()), getStaticStarts(),
                       getStaticSizes(), getStaticStrides())) {
    if (size == 0)
      continue;
    int64_t last = llvm::checkedMulAdd(size - 1, stride, start).value_or(-1);
    if (std::min(start, last) < 0 || std::max(start, last) >= limit)
      return false;
  }
  return true;
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  if (auto starts = absorbConstants(getStaticStarts(), getStartsMutable())) {
    setStaticStarts(*starts);
    return getResult();
  }
  if (auto sizes = absorbConstants(getStaticSizes(), getSizesMutable(),
                                   [&](ArrayRef<int64_t> sizes) {
                                     return areSizesOf(sizes, getType());
                                   })) {
    setStaticSizes(*sizes);
    return getResult();
  }
  if (auto strides = absorbConstants(getStaticStrides(), getStridesMutable())) {
    setStaticStrides(*strides);
    return getResult();
  }
  if (getInput().getType() == getType() &&
      llvm::all_of(getMixedStarts(), isZeroInteger) &&
      llvm::all_of(getMixedStrides(), isOneInteger) &&
      areSizesOf(getMixedSizes(), getInput()))
    return getInput();

  std::optional input = Elements::read(adaptor.getInput());
  if (!input || !isStaticallyInBounds())
    return {};
  return generateConstant(getType(), input->isSplat(), [&](Index index) {
    Shape source(index);
    for (auto [position, start, stride] :
         llvm::zip_equal(source, getStaticStarts(), getStaticStrides()))
      position = start + position * stride;
    return (*input)[source];
  });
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

OpFoldResult ConcatOp::fold(FoldAdaptor adaptor) {
  if (getInputs().size() == 1 && getInputs().front().getType() == getType())
    return getInputs().front();
  std::optional inputs = Elements::readAll(adaptor.getInputs());
  if (!inputs)
    return {};
  return generateConstant(getType(), /*isSplat=*/false, [&](Index index) {
    Shape source(index);
    const Elements *input = inputs->begin();
    for (; source[getAxis()] >= input->getShape()[getAxis()]; ++input)
      source[getAxis()] -= input->getShape()[getAxis()];
    return (*input)[source];
  });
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

OpFoldResult PadOp::fold(FoldAdaptor adaptor) {
  // A new amount could contradict a size that the result type declares.
  auto accept = [&](ArrayRef<int64_t> before, ArrayRef<int64_t> after) {
    for (auto [old, amount, size] :
         llvm::zip_equal(before, after, getType().getShape()))
      if (amount != old && (amount < 0 || ShapedType::isStatic(size)))
        return false;
    return true;
  };
  if (auto low = absorbConstants(getStaticLow(), getLowMutable(),
                                 std::bind_front(accept, getStaticLow()))) {
    setStaticLow(*low);
    return getResult();
  }
  if (auto high = absorbConstants(getStaticHigh(), getHighMutable(),
                                  std::bind_front(accept, getStaticHigh()))) {
    setStaticHigh(*high);
    return getResult();
  }
  if (getInput().getType() == getType() &&
      llvm::all_of(getMixedLow(), isZeroInteger) &&
      llvm::all_of(getMixedHigh(), isZeroInteger))
    return getInput();

  std::optional input = Elements::read(adaptor.getInput());
  std::optional padding = Elements::read(adaptor.getPaddingValue());
  if (!input || !padding || !getLow().empty() || !getHigh().empty())
    return {};
  return generateConstant(getType(), /*isSplat=*/false, [&](Index index) {
    Shape source(index);
    for (auto [position, low, size] :
         llvm::zip_equal(source, getStaticLow(), input->getShape())) {
      position -= low;
      if (position < 0 || position >= size)
        return (*padding)[{}];
    }
    return (*input)[source];
  });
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

OpFoldResult GatherOp::fold(FoldAdaptor adaptor) {
  std::optional input = Elements::read(adaptor.getInput());
  std::optional indices = Elements::read(adaptor.getIndices());
  if (!input || !indices)
    return {};
  int64_t axis = getAxis(), batchRank = getBatchDims();
  int64_t ownRank = getRank(getIndices()) - batchRank;
  auto lookUp = [&](Index index) -> std::optional<APInt> {
    Shape where(index.take_front(batchRank));
    llvm::append_range(where, index.slice(axis, ownRank));
    int64_t position = (*indices)[where].getSExtValue();
    if (position < 0 || position >= input->getShape()[axis])
      return std::nullopt;
    Shape source(index.take_front(axis));
    source.push_back(position);
    llvm::append_range(source, index.drop_front(axis + ownRank));
    return (*input)[source];
  };
  return generateConstant(getType(), /*isSplat=*/false, lookUp);
}

//===----------------------------------------------------------------------===//
// ScatterOp
//===----------------------------------------------------------------------===//

RankedTensorType ScatterOp::inferType(Adaptor op) {
  return getTensorType(op.getInput());
}

LogicalResult ScatterOp::verify() {
  Shape rows(getShape(getInput()));
  if (rows.empty())
    return emitError() << "cannot scatter into a scalar";
  if (failed(verifyShape(*this, "indices", getIndices(), ShapedType::kDynamic)))
    return failure();
  rows.front() = getShape(getIndices()).front();
  if (failed(verifyShape(*this, "updates", getUpdates(), rows)))
    return failure();
  std::optional<Reduction> kind = getKind();
  return kind ? verifyReduction(*this, *kind, getInput()) : success();
}

} // namespace mlir::graft::tg
