#include "Constraints.h"
#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

//===----------------------------------------------------------------------===//
// MatMulOp
//===----------------------------------------------------------------------===//

RankedTensorType MatMulOp::inferType(Adaptor op) {
  RankedTensorType type = getTensorType(op.getLhs());
  ArrayRef<int64_t> lhs = type.getShape(), rhs = getShape(op.getRhs());
  if (lhs.size() < 2 || rhs.size() < 2)
    return type;
  Shape shape = broadcastShapes(lhs.drop_back(2), rhs.drop_back(2));
  shape.append({lhs.drop_back().back(), rhs.back()});
  return type.clone(shape);
}

LogicalResult MatMulOp::verify() {
  ArrayRef<int64_t> lhs = getShape(getLhs()), rhs = getShape(getRhs());
  auto reject = [&](StringRef reason) {
    return emitError() << "cannot multiply " << formatShape(lhs) << " by "
                       << formatShape(rhs) << ": " << reason;
  };
  if (lhs.size() < 2 || rhs.size() < 2)
    return reject("both need a rank of at least 2");
  if (!mayBeEqual(lhs.back(), rhs.drop_back().back()))
    return reject("the inner sizes differ");
  if (!mayBroadcast(lhs.drop_back(2), rhs.drop_back(2)))
    return reject("the leading sizes do not broadcast");
  return success();
}

//===----------------------------------------------------------------------===//
// ConvOp
//===----------------------------------------------------------------------===//

RankedTensorType ConvOp::inferType(Adaptor op) {
  RankedTensorType input = getTensorType(op.getInput());
  ArrayRef<int64_t> filter = getShape(op.getFilter());
  if (input.getRank() < 3 || filter.empty())
    return input;
  Shape shape(input.getShape());
  for (auto [size, window, stride, dilation] : llvm::zip(
           llvm::drop_begin(shape), filter, op.getStrides(), op.getDilations()))
    size = countWindows(size, window, stride, dilation);
  shape.back() = filter.back();
  return getTypeWithSizes(shape, input.getElementType());
}

LogicalResult ConvOp::verify() {
  ArrayRef<int64_t> input = getShape(getInput());
  ArrayRef<int64_t> filter = getShape(getFilter());
  auto reject = [&] {
    return emitError() << "cannot convolve " << formatShape(input)
                       << " with the filter " << formatShape(filter) << ": ";
  };
  if (input.size() < 3 || filter.size() != input.size())
    return reject() << "both need the same rank, at least 3";
  size_t spatialRank = input.size() - 2;
  if (failed(verifyPositiveList(*this, "strides", spatialRank, getStrides())) ||
      failed(
          verifyPositiveList(*this, "dilations", spatialRank, getDilations())))
    return failure();

  int64_t groups = getGroups(), outputs = filter.back();
  if (groups <= 0 || (ShapedType::isStatic(outputs) && outputs % groups != 0) ||
      !mayBeEqual(input.back(), multiplySizes({filter[spatialRank], groups})))
    return reject() << "the channels do not form " << groups << " group(s)";
  for (auto [size, window, stride, dilation] :
       llvm::zip(input.drop_front(), filter, getStrides(), getDilations()))
    if (failed(verifyWindowFits(*this, size, window, stride, dilation)))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// CholeskyOp, LUOp and TriangularSolveOp
//===----------------------------------------------------------------------===//

/// The shape of `tensor` without the axis that holds pairs.
static ArrayRef<int64_t> getMatrixShape(Value tensor, bool pairs) {
  ArrayRef<int64_t> shape = getShape(tensor);
  return shape.drop_back(pairs && !shape.empty() ? 1 : 0);
}

static LogicalResult verifySquare(Operation *op, Value tensor, bool pairs) {
  ArrayRef<int64_t> shape = getMatrixShape(tensor, pairs);
  if (shape.size() < 2 || !mayBeEqual(shape.back(), shape.drop_back().back()))
    return op->emitError() << "expected square matrices but got the shape "
                           << formatShape(shape);
  if (pairs && (getShape(tensor).back() != 2 ||
                !isa<FloatType>(getElementTypeOrSelf(tensor))))
    return op->emitError()
           << "pairs must be floats along a last axis of size 2";
  return success();
}

RankedTensorType CholeskyOp::inferType(Adaptor op) {
  return getTensorType(op.getInput());
}

LogicalResult CholeskyOp::verify() {
  return verifySquare(*this, getInput(), getPairs());
}

LogicalResult LUOp::inferReturnTypes(MLIRContext *context,
                                     std::optional<Location>, Adaptor op,
                                     SmallVectorImpl<Type> &types) {
  ArrayRef<int64_t> shape = getMatrixShape(op.getInput(), op.getPairs());
  types.assign({op.getInput().getType(),
                RankedTensorType::get(shape.drop_back(shape.empty() ? 0 : 1),
                                      IntegerType::get(context, 64))});
  return success();
}

LogicalResult LUOp::verify() {
  return verifySquare(*this, getInput(), getPairs());
}

RankedTensorType TriangularSolveOp::inferType(Adaptor op) {
  return getTensorType(op.getRhs());
}

LogicalResult TriangularSolveOp::verify() {
  if (failed(verifySquare(*this, getMatrix(), getPairs())))
    return failure();
  Shape shape(getShape(getMatrix()));
  shape[shape.size() - (getPairs() ? 2 : 1)] = ShapedType::kDynamic;
  return verifyShape(*this, "right-hand side", getRhs(), shape);
}

} // namespace mlir::graft::tg
