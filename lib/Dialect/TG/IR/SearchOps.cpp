#include "Constraints.h"
#include "Folding.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::tg {

static constexpr int64_t any = ShapedType::kDynamic;

static RankedTensorType getPositionsType(Value context,
                                         ArrayRef<int64_t> shape) {
  return getTypeWithSizes(shape, IntegerType::get(context.getContext(), 64));
}

static int64_t getKnownSize(Value size) {
  APInt known;
  return matchPattern(size, m_ConstantInt(&known)) ? known.getSExtValue() : any;
}

static int64_t getFirstSize(Value tensor) {
  return getRank(tensor) > 0 ? getShape(tensor).front() : any;
}

//===----------------------------------------------------------------------===//
// TopKOp
//===----------------------------------------------------------------------===//

RankedTensorType TopKOp::inferType(Adaptor op) {
  Shape shape(getShape(op.getInput()));
  if (!shape.empty())
    shape.back() = getKnownSize(op.getK());
  return getPositionsType(op.getInput(), shape);
}

LogicalResult TopKOp::verify() {
  if (getRank(getInput()) == 0)
    return emitError() << "a scalar has no axis to choose along";
  return success();
}

//===----------------------------------------------------------------------===//
// NonzeroOp
//===----------------------------------------------------------------------===//

static std::optional<Shape> findNonzero(Value input) {
  Attribute constant;
  matchPattern(input, m_Constant(&constant));
  std::optional mask = Elements::read(constant);
  if (!mask || mask->getShape().size() != 1 ||
      !isSmallEnoughToFold(mask->getShape()))
    return std::nullopt;
  return llvm::filter_to_vector(
      llvm::seq(mask->getShape().front()),
      [&](int64_t position) { return !(*mask)[position].isZero(); });
}

RankedTensorType NonzeroOp::inferType(Adaptor op) {
  std::optional<Shape> positions = findNonzero(op.getInput());
  return getPositionsType(op.getInput(),
                          positions ? std::ssize(*positions) : any);
}

LogicalResult NonzeroOp::verify() {
  return verifyShape(*this, "mask", getInput(), any);
}

OpFoldResult NonzeroOp::fold(FoldAdaptor) {
  std::optional<Shape> positions = findNonzero(getInput());
  if (!positions || getType().getDimSize(0) != std::ssize(*positions))
    return {};
  return DenseElementsAttr::get(getType(), ArrayRef(*positions));
}

//===----------------------------------------------------------------------===//
// FindOp and SearchSortedOp
//===----------------------------------------------------------------------===//

RankedTensorType FindOp::inferType(Adaptor op) {
  return getPositionsType(op.getKeys(), getFirstSize(op.getKeys()));
}

LogicalResult FindOp::verify() {
  return failure(failed(verifyShape(*this, "keys", getKeys(), {any, any})) ||
                 failed(verifyShape(*this, "table", getTable(),
                                    {any, getShape(getKeys()).back()})));
}

/// Gradients look axes up among axes, so single integers are worth folding.
OpFoldResult FindOp::fold(FoldAdaptor adaptor) {
  std::optional keys = Elements::read(adaptor.getKeys());
  std::optional table = Elements::read(adaptor.getTable());
  if (!keys || !table || !getElementTypeOrSelf(getKeys()).isInteger() ||
      keys->getShape().back() != 1 || table->getShape().back() != 1 ||
      !isSmallEnoughToFold({keys->getShape()[0], table->getShape()[0]}))
    return {};
  return generateConstant(getType(), /*isSplat=*/false, [&](Index key) {
    for (int64_t row : llvm::seq(table->getShape().front()))
      if ((*table)[{row, 0}] == (*keys)[{key.front(), 0}])
        return APInt(64, row);
    return APInt::getAllOnes(64);
  });
}

RankedTensorType SearchSortedOp::inferType(Adaptor op) {
  return getPositionsType(op.getKeys(), getShape(op.getKeys()));
}

LogicalResult SearchSortedOp::verify() {
  return failure(failed(verifyShape(*this, "keys", getKeys(), {any, any})) ||
                 failed(verifyShape(*this, "table", getTable(),
                                    {getFirstSize(getKeys()), any})));
}

//===----------------------------------------------------------------------===//
// SuppressOp
//===----------------------------------------------------------------------===//

LogicalResult SuppressOp::inferReturnTypes(MLIRContext *context,
                                           std::optional<Location>, Adaptor op,
                                           SmallVectorImpl<Type> &types) {
  RankedTensorType positions =
      getPositionsType(op.getScores(), {getFirstSize(op.getScores()),
                                        getKnownSize(op.getLimit())});
  types.assign({positions, positions.clone(Float32Type::get(context))});
  return success();
}

LogicalResult SuppressOp::verify() {
  if (failed(verifyShape(*this, "boxes", getBoxes(), {any, any, 4})))
    return failure();
  return verifyShape(*this, "scores", getScores(),
                     getShape(getBoxes()).drop_back());
}

} // namespace mlir::graft::tg
