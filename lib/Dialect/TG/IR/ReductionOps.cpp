#include "Constraints.h"
#include "Folding.h"
#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

static Shape dropAxes(Value input, ArrayRef<int64_t> axes) {
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(getShape(input)))
    if (!llvm::is_contained(axes, static_cast<int64_t>(axis)))
      shape.push_back(size);
  return shape;
}

//===----------------------------------------------------------------------===//
// ReduceOp
//===----------------------------------------------------------------------===//

RankedTensorType ReduceOp::inferType(Adaptor op) {
  return getTensorType(op.getInput())
      .clone(dropAxes(op.getInput(), op.getAxes()));
}

LogicalResult ReduceOp::verify() {
  ArrayRef<int64_t> axes = getAxes();
  for (int64_t axis : axes)
    if (failed(verifyAxis(*this, axis, getRank(getInput()))))
      return failure();
  if (std::ranges::adjacent_find(axes, std::greater_equal()) != axes.end())
    return emitError() << "the axes " << formatShape(axes) << " must ascend";
  return verifyReduction(*this, getKind(), getInput());
}

static APInt combine(Reduction kind, const APInt &x, const APInt &y,
                     bool isSigned) {
  if (!isExtremum(kind))
    return kind == Reduction::sum ? x + y : x * y;
  bool isLess = isSigned ? x.slt(y) : x.ult(y);
  return isLess == (kind == Reduction::min) ? x : y;
}

static APInt getIdentity(Reduction kind, IntegerType type) {
  unsigned width = type.getWidth();
  if (!isExtremum(kind))
    return {width, kind == Reduction::prod ? 1U : 0U};
  APInt lowest =
      isSigned(type) ? APInt::getSignedMinValue(width) : APInt::getZero(width);
  return kind == Reduction::max ? lowest : ~lowest;
}

OpFoldResult ReduceOp::fold(FoldAdaptor adaptor) {
  if (getAxes().empty() && getInput().getType() == getType())
    return getInput();
  // The order of a sum of floats is the target's choice.
  auto element = dyn_cast<IntegerType>(getType().getElementType());
  std::optional input = Elements::read(adaptor.getInput());
  if (!element || !input || !isSmallEnoughToFold(input->getShape()))
    return {};
  Shape reduced = llvm::map_to_vector(
      getAxes(), [&](int64_t axis) { return input->getShape()[axis]; });
  return generateConstant(getType(), /*isSplat=*/false, [&](Index kept) {
    std::optional<APInt> total;
    forEachIndex(reduced, [&](Index positions) {
      Shape source(kept);
      for (auto [axis, position] : llvm::zip_equal(getAxes(), positions))
        source.insert(source.begin() + axis, position);
      APInt next = (*input)[source];
      total =
          total ? combine(getKind(), *total, next, isSigned(element)) : next;
    });
    return total ? *total : getIdentity(getKind(), element);
  });
}

//===----------------------------------------------------------------------===//
// ScanOp
//===----------------------------------------------------------------------===//

RankedTensorType ScanOp::inferType(Adaptor op) {
  return getTensorType(op.getInput());
}

LogicalResult ScanOp::verify() {
  return failure(failed(verifyAxis(*this, getAxis(), getRank(getInput()))) ||
                 failed(verifyReduction(*this, getKind(), getInput())));
}

/// Graphs scan their shapes, which are short vectors of integers.
OpFoldResult ScanOp::fold(FoldAdaptor adaptor) {
  auto element = dyn_cast<IntegerType>(getType().getElementType());
  std::optional input = Elements::read(adaptor.getInput());
  if (!element || !input || getType().getRank() != 1)
    return {};
  std::optional<APInt> total;
  return generateConstant(getType(), /*isSplat=*/false, [&](Index index) {
    APInt next = (*input)[index];
    total = total ? combine(getKind(), *total, next, isSigned(element)) : next;
    return total;
  });
}

//===----------------------------------------------------------------------===//
// ArgReduceOp
//===----------------------------------------------------------------------===//

RankedTensorType ArgReduceOp::inferType(Adaptor op) {
  return RankedTensorType::get(
      dropAxes(op.getInput(), op.getAxis()),
      IntegerType::get(op.getInput().getContext(), 64));
}

LogicalResult ArgReduceOp::verify() {
  if (!isExtremum(getKind()))
    return emitError() << "a " << stringifyEnum(getKind())
                       << " has no position; use min or max";
  return verifyAxis(*this, getAxis(), getRank(getInput()));
}

//===----------------------------------------------------------------------===//
// ReduceWindowOp
//===----------------------------------------------------------------------===//

RankedTensorType ReduceWindowOp::inferType(Adaptor op) {
  Shape shape(getShape(op.getInput()));
  for (auto [size, window, stride] :
       llvm::zip(shape, op.getWindow(), op.getStrides()))
    size = countWindows(size, window, stride);
  return getTypeWithSizes(shape, getElementTypeOrSelf(op.getInput()));
}

LogicalResult ReduceWindowOp::verify() {
  int64_t rank = getRank(getInput());
  if (failed(verifyPositiveList(*this, "window sizes", rank, getWindow())) ||
      failed(verifyPositiveList(*this, "strides", rank, getStrides())))
    return failure();
  for (auto [size, window, stride] :
       llvm::zip_equal(getShape(getInput()), getWindow(), getStrides()))
    if (failed(verifyWindowFits(*this, size, window, stride)))
      return failure();
  return success();
}

} // namespace mlir::graft::tg
