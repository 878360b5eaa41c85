#include "Constraints.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::graft::tg {

//===----------------------------------------------------------------------===//
// DimOp
//===----------------------------------------------------------------------===//

LogicalResult DimOp::verify() {
  return verifyAxis(*this, getAxis(), getRank(getInput()));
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

//===----------------------------------------------------------------------===//
// EnsureShapeOp
//===----------------------------------------------------------------------===//

LogicalResult EnsureShapeOp::verify() {
  if (!areCompatible(getInput().getType(), getType()))
    return emitError() << "expected " << getType() << " but got "
                       << getInput().getType();
  return success();
}

} // namespace mlir::graft::tg
