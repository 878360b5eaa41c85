#include "Constraints.h"
#include "Folding.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::graft::tg {

//===----------------------------------------------------------------------===//
// DimOp
//===----------------------------------------------------------------------===//

LogicalResult DimOp::verify() {
  return verifyAxis(*this, getAxis(), getRank(getInput()));
}

OpFoldResult DimOp::fold(FoldAdaptor) {
  int64_t size = getShape(getInput())[getAxis()];
  if (ShapedType::isStatic(size))
    return DenseElementsAttr::get(getType(), size);
  // Another tg.dim is the only size that says as much as this op: that it is
  // not negative.
  if (auto reshape = getInput().getDefiningOp<ReshapeOp>()) {
    auto given = dyn_cast<Value>(reshape.getMixedSizes()[getAxis()]);
    if (given && given.getDefiningOp<DimOp>())
      return given;
  }
  return {};
}

//===----------------------------------------------------------------------===//
// ReshapeOp
//===----------------------------------------------------------------------===//

LogicalResult ReshapeOp::verify() {
  ArrayRef<int64_t> from = getShape(getInput()), to = getStaticSizes();
  if (failed(verifySizeList(*this, "sizes", to.size(), to, getSizes())))
    return failure();
  if (!mayBeEqual(multiplySizes(from), multiplySizes(to)))
    return emitError() << "cannot reshape " << formatShape(from) << " to "
                       << formatShape(to) << ": the numbers of elements differ";
  return success();
}

/// Whether `reshape` only adds and drops axes of size 1, and so cannot fail.
static bool keepsOtherAxes(ReshapeOp reshape) {
  SmallVector<OpFoldResult> sizes = reshape.getMixedSizes();
  llvm::erase_if(sizes, isOneInteger);
  SmallVector<int64_t> axes;
  for (int64_t axis : llvm::seq(getRank(reshape.getInput())))
    if (getShape(reshape.getInput())[axis] != 1)
      axes.push_back(axis);
  return llvm::equal(sizes, axes, [&](OpFoldResult size, int64_t axis) {
    return isSizeOf(size, reshape.getInput(), axis);
  });
}

/// Whether `outer` would fail on the input of `inner` whenever `inner` does.
static bool subsumes(ReshapeOp outer, ReshapeOp inner) {
  return keepsOtherAxes(inner) ||
         (inner.getSizes().empty() &&
          (outer.getSizes().empty() ||
           getTensorType(inner.getInput()).hasStaticShape()));
}

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  auto fitsInput = [&](ArrayRef<int64_t> sizes, Value input) {
    return mayBeEqual(multiplySizes(sizes), multiplySizes(getShape(input)));
  };
  if (auto sizes = absorbConstants(
          getStaticSizes(), getSizesMutable(), [&](ArrayRef<int64_t> sizes) {
            return areSizesOf(sizes, getType()) && fitsInput(sizes, getInput());
          })) {
    setStaticSizes(*sizes);
    return getResult();
  }
  if (getInput().getType() == getType() &&
      areSizesOf(getMixedSizes(), getInput()))
    return getInput();
  if (auto inner = getInput().getDefiningOp<ReshapeOp>();
      inner && subsumes(*this, inner) &&
      fitsInput(getStaticSizes(), inner.getInput())) {
    getInputMutable().assign(inner.getInput());
    return getResult();
  }

  if (!getSizes().empty() || !getType().hasStaticShape())
    return {};
  if (auto dense = dyn_cast_if_present<DenseElementsAttr>(adaptor.getInput()))
    return dense.reshape(getType());
  if (auto blob =
          dyn_cast_if_present<DenseResourceElementsAttr>(adaptor.getInput()))
    return DenseResourceElementsAttr::get(getType(), blob.getRawHandle());
  return {};
}

//===----------------------------------------------------------------------===//
// BroadcastToOp
//===----------------------------------------------------------------------===//

static bool mayBroadcastTo(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return from.size() <= to.size() &&
         llvm::equal(from, to.take_back(from.size()),
                     [](int64_t size, int64_t wanted) {
                       return size == 1 || mayBeEqual(size, wanted);
                     });
}

LogicalResult BroadcastToOp::verify() {
  ArrayRef<int64_t> from = getShape(getInput()), to = getStaticSizes();
  if (failed(verifySizeList(*this, "sizes", to.size(), to, getSizes())))
    return failure();
  if (!mayBroadcastTo(from, to))
    return emitError() << "cannot broadcast " << formatShape(from) << " to "
                       << formatShape(to);
  return success();
}

OpFoldResult BroadcastToOp::fold(FoldAdaptor adaptor) {
  if (auto sizes = absorbConstants(
          getStaticSizes(), getSizesMutable(), [&](ArrayRef<int64_t> sizes) {
            return areSizesOf(sizes, getType()) &&
                   mayBroadcastTo(getShape(getInput()), sizes);
          })) {
    setStaticSizes(*sizes);
    return getResult();
  }
  if (getInput().getType() == getType() &&
      areSizesOf(getMixedSizes(), getInput()))
    return getInput();
  std::optional input = Elements::read(adaptor.getInput());
  if (!input || !getSizes().empty())
    return {};
  return generateConstant(getType(), input->isSplat(),
                          [&](Index index) { return (*input)[index]; });
}

//===----------------------------------------------------------------------===//
// IotaOp
//===----------------------------------------------------------------------===//

RankedTensorType IotaOp::inferType(Adaptor op) {
  MLIRContext *context = op.getStaticSizesAttr().getContext();
  return getTypeWithSizes(op.getStaticSizes(), IntegerType::get(context, 64));
}

LogicalResult IotaOp::verify() {
  return verifySizeList(*this, "sizes", 1, getStaticSizes(), getSizes());
}

OpFoldResult IotaOp::fold(FoldAdaptor) {
  if (auto sizes = absorbConstants(getStaticSizes(), getSizesMutable(),
                                   [&](ArrayRef<int64_t> sizes) {
                                     return areSizesOf(sizes, getType());
                                   })) {
    setStaticSizes(*sizes);
    return getResult();
  }
  if (!getSizes().empty())
    return {};
  return generateConstant(getType(), /*isSplat=*/false,
                          [](Index index) { return APInt(64, index[0]); });
}

//===----------------------------------------------------------------------===//
// TransposeOp
//===----------------------------------------------------------------------===//

static bool permutesAxesOf(Value input, ArrayRef<int64_t> permutation) {
  auto axes = llvm::to_vector(llvm::seq(getRank(input)));
  return std::ranges::is_permutation(permutation, axes);
}

RankedTensorType TransposeOp::inferType(Adaptor op) {
  RankedTensorType input = getTensorType(op.getInput());
  if (!permutesAxesOf(op.getInput(), op.getPermutation()))
    return input;
  return input.clone(applyPermutation(input.getShape(), op.getPermutation()));
}

LogicalResult TransposeOp::verify() {
  if (!permutesAxesOf(getInput(), getPermutation()))
    return emitError() << formatShape(getPermutation())
                       << " is not a permutation of " << getRank(getInput())
                       << " axes";
  return success();
}

OpFoldResult TransposeOp::fold(FoldAdaptor adaptor) {
  if (isIdentityPermutation(getPermutation()) &&
      getInput().getType() == getType())
    return getInput();
  if (auto inner = getInput().getDefiningOp<TransposeOp>()) {
    setPermutation(applyPermutation(inner.getPermutation(), getPermutation()));
    getInputMutable().assign(inner.getInput());
    return getResult();
  }
  std::optional input = Elements::read(adaptor.getInput());
  if (!input)
    return {};
  SmallVector<int64_t> inverse = invertPermutationVector(getPermutation());
  return generateConstant(getType(), input->isSplat(), [&](Index index) {
    return (*input)[applyPermutation(index, inverse)];
  });
}

//===----------------------------------------------------------------------===//
// EnsureShapeOp
//===----------------------------------------------------------------------===//

LogicalResult EnsureShapeOp::verify() {
  if (!areCompatible(getInput().getType(), getType()))
    return emitError() << "expected " << getType() << " but got "
                       << getInput().getType();
  return success();
}

OpFoldResult EnsureShapeOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : OpFoldResult();
}

} // namespace mlir::graft::tg
