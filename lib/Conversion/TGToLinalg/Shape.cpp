#include "Lowering.h"

#include "graft/Support/Storage.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::graft {
namespace {

LogicalResult lowerConstant(tg::ConstantOp op, Lowering &b) {
  RankedTensorType type = getSignlessType(op.getValue().getType());
  TypedAttr value;
  if (auto dense = dyn_cast<DenseElementsAttr>(op.getValue()))
    value = dense.bitcast(type.getElementType());
  auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
  if (resource &&
      std::ssize(resource.getData()) ==
          type.getNumElements() * getStorageBytes(type.getElementType()))
    value = DenseResourceElementsAttr::get(type, resource.getRawHandle());
  if (!value)
    return emitError(op.getLoc())
           << "a constant must be dense, or a dense_resource with all its data";
  b.setResult(op, b.measure(arith::ConstantOp::create(b, value)));
  return success();
}

void lowerDim(tg::DimOp op, Lowering &b) {
  b.setSize(op, b.get(op.getInput()).sizes[op.getAxis()]);
}

void lowerEnsureShape(tg::EnsureShapeOp op, Lowering &b) {
  b.setResult(op, b.get(op.getInput()));
}

/// The sizes that are not 1. Comparing these proves most reshapes right.
Values dropUnits(ValueRange sizes) {
  return llvm::filter_to_vector(
      sizes, [](Value size) { return getConstant(size) != 1; });
}

void lowerReshape(tg::ReshapeOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  Values sizes = b.getSizes(op.getMixedSizes());
  if (!llvm::equal(dropUnits(input.sizes), dropUnits(sizes), isSameSize)) {
    b.checkSizes(sizes);
    b.check(b.product(input.sizes).equals(b.product(sizes)),
            "cannot reshape " + formatShape(input.rank()) + " to " +
                formatShape(sizes.size()),
            llvm::to_vector(llvm::concat<Value>(input.sizes, sizes)));
  }
  b.setResult(op, b.reshape(input, sizes));
}

void lowerBroadcastTo(tg::BroadcastToOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  Values sizes = b.getSizes(op.getMixedSizes());
  b.checkSizes(sizes);
  Int fits = b.boolean(true);
  for (auto [from, to] :
       llvm::zip(llvm::reverse(input.sizes), llvm::reverse(sizes)))
    fits = fits & (b(from).equals(to) | b(from).equals(1));
  b.check(fits,
          "cannot broadcast " + formatShape(input.rank()) + " to " +
              formatShape(sizes.size()),
          llvm::to_vector(llvm::concat<Value>(input.sizes, sizes)));
  b.define(op, sizes, [&](ValueRange indices) {
    return b.readBroadcast(input, indices, sizes);
  });
}

void lowerIota(tg::IotaOp op, Lowering &b) {
  Values sizes = b.getSizes(op.getMixedSizes());
  b.checkSizes(sizes);
  b.define(op, sizes, [&](ValueRange indices) { return b.toI64(indices[0]); });
}

void lowerTranspose(tg::TransposeOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  SmallVector<int64_t> inverse = invertPermutationVector(op.getPermutation());
  b.define(op, applyPermutation(input.sizes, op.getPermutation()),
           [&](ValueRange indices) {
             return b.read(input, applyPermutation(Values(indices), inverse));
           });
}

} // namespace

void addShapeLowerings(Lowering &lowering) {
  lowering.add(lowerBroadcastTo);
  lowering.add(lowerConstant);
  lowering.add(lowerDim);
  lowering.add(lowerEnsureShape);
  lowering.add(lowerIota);
  lowering.add(lowerReshape);
  lowering.add(lowerTranspose);
}

} // namespace mlir::graft
