// Turns functions of indices into linalg ops.

#include "Lowering.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft {
namespace {

SmallVector<int64_t> getShape(ValueRange sizes) {
  return llvm::map_to_vector(sizes, [](Value size) {
    int64_t known = getConstant(size).value_or(-1);
    return known < 0 ? ShapedType::kDynamic : known;
  });
}

/// Builds one `linalg.generic`. Its body is first written with `tensor.extract`
/// alone, and then the reads that a map can express become inputs.
class GenericBuilder {
public:
  /// Moves the insertion point into the body until `finish`.
  GenericBuilder(Lowering &b, ValueRange extents)
      : b(b), extents(extents), outside(b.saveInsertionPoint()) {
    b.setInsertionPointToEnd(body.get());
    for (size_t axis = 0; axis < extents.size(); ++axis)
      indices.push_back(linalg::IndexOp::create(b, axis));
  }

  ValueRange getIndices() const { return indices; }

  /// Makes an op whose first axes are those of `output`. If there are more, it
  /// reduces them with `combiner`, and `window` has their extents.
  linalg::GenericOp finish(Value element, Value output,
                           std::optional<kernel::Combiner> combiner = {},
                           Value window = {}) {
    size_t rank = cast<ShapedType>(output.getType()).getRank();
    AffineMap identity = b.getMultiDimIdentityMap(extents.size());
    Value previous = body->addArgument(element.getType(), b.getLoc());
    if (combiner)
      element = kernel::buildCombine(b, *combiner, previous, element);
    linalg::YieldOp::create(b, element);

    promoteReads();
    if (!boundsAxesFrom(rank))
      addInput(window, identity.getSliceMap(rank, extents.size() - rank));
    maps.push_back(identity.getSliceMap(0, rank));
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*body)))
      if (isa<linalg::IndexOp, arith::ConstantOp>(op) && op.use_empty())
        op.erase();

    SmallVector iterators(extents.size(), utils::IteratorType::reduction);
    std::fill_n(iterators.begin(), rank, utils::IteratorType::parallel);
    b.restoreInsertionPoint(outside);
    auto op = linalg::GenericOp::create(b, output.getType(), inputs, output,
                                        maps, iterators);
    op.getRegion().push_back(body.release());
    return op;
  }

private:
  Value addInput(Value tensor, AffineMap map) {
    Value element = body->insertArgument(
        inputs.size(), getElementTypeOrSelf(tensor), b.getLoc());
    inputs.push_back(tensor);
    maps.push_back(map);
    return element;
  }

  void promoteReads() {
    for (auto read :
         llvm::make_early_inc_range(body->getOps<tensor::ExtractOp>())) {
      if (AffineMap map = getMap(read)) {
        read.replaceAllUsesWith(addInput(read.getTensor(), map));
        read.erase();
      }
    }
  }

  /// The map for `read`, if each of its axes is walked whole or has size 1.
  AffineMap getMap(tensor::ExtractOp read) const {
    SmallVector<int64_t> shape = getShape(extents);
    SmallVector<AffineExpr> results;
    Values sizes = b.getSizesRead(read);
    for (auto [index, size, value] : llvm::zip_equal(
             read.getIndices(), read.getTensor().getType().getShape(), sizes)) {
      auto loop = index.getDefiningOp<linalg::IndexOp>();
      if (loop && size == shape[loop.getDim()] &&
          isSameSize(value, extents[loop.getDim()]))
        results.push_back(b.getAffineDimExpr(loop.getDim()));
      else if (size == 1 && getConstant(index) == 0)
        results.push_back(b.getAffineConstantExpr(0));
      else
        return {};
    }
    return AffineMap::get(extents.size(), 0, results, b.getContext());
  }

  /// Whether some input gives the extent of each axis from `first` on.
  bool boundsAxesFrom(size_t first) const {
    return llvm::all_of(llvm::seq(first, extents.size()), [&](size_t axis) {
      return llvm::any_of(
          maps, [&](AffineMap map) { return map.isFunctionOfDim(axis); });
    });
  }

  Lowering &b;
  Values extents;
  OpBuilder::InsertPoint outside;
  std::unique_ptr<Block> body = std::make_unique<Block>();
  Values indices, inputs;
  SmallVector<AffineMap> maps;
};

} // namespace

Value Lowering::buildEmpty(Type element, ValueRange sizes) {
  SmallVector<int64_t> shape = getShape(sizes);
  Values dynamicSizes;
  for (auto [size, known] : llvm::zip_equal(sizes, shape))
    if (ShapedType::isDynamic(known))
      dynamicSizes.push_back(size);
  return tensor::EmptyOp::create(*this, shape, element, dynamicSizes);
}

Tensor Lowering::generate(Type element, ValueRange sizes,
                          ElementFunction body) {
  Value empty = buildEmpty(element, sizes);
  if (llvm::is_contained(getShape(sizes), 0))
    return {empty, sizes};
  GenericBuilder generic(*this, sizes);
  Value result = body(generic.getIndices());
  return {generic.finish(result, empty).getResult(0), sizes};
}

Tensor Lowering::reduce(kernel::Combiner combiner, Type element,
                        ValueRange sizes, ValueRange reducedSizes,
                        TermFunction body) {
  Value identity =
      arith::ConstantOp::create(*this, kernel::getIdentity(combiner, element));
  Value start =
      linalg::FillOp::create(*this, identity, buildEmpty(element, sizes))
          .getResult(0);
  Values extents = llvm::to_vector(llvm::concat<Value>(sizes, reducedSizes));
  if (llvm::is_contained(getShape(extents), 0))
    return {start, sizes};

  Value window = buildEmpty(element, reducedSizes);
  GenericBuilder generic(*this, extents);
  ValueRange indices = generic.getIndices();
  Value term =
      body(indices.take_front(sizes.size()), indices.drop_front(sizes.size()));
  linalg::GenericOp op = generic.finish(term, start, combiner, window);
  if (window.use_empty())
    window.getDefiningOp()->erase();
  return {op.getResult(0), sizes};
}

void Lowering::checkElements(const Tensor &tensor,
                             function_ref<void(Value)> body) {
  if (llvm::is_contained(getShape(tensor.sizes), 0))
    return;
  linalg::GenericOp::create(
      *this, TypeRange(), tensor.value, ValueRange(),
      getMultiDimIdentityMap(tensor.rank()),
      SmallVector(tensor.rank(), utils::IteratorType::parallel),
      [&](OpBuilder &, Location, ValueRange elements) {
        InsertionGuard guard(*this);
        setInsertionPointToEnd(elements.front().getParentBlock());
        body(elements.front());
        linalg::YieldOp::create(*this);
      });
}

Tensor Lowering::reshape(const Tensor &tensor, ValueRange sizes) {
  RankedTensorType type = tensor.type().clone(getShape(sizes));
  // The op would not verify, and the check before it is sure to fail.
  if (type.hasStaticShape() && tensor.type().hasStaticShape() &&
      type.getNumElements() != tensor.type().getNumElements())
    return {buildEmpty(tensor.elementType(), sizes), sizes};
  Value shape = tensor::FromElementsOp::create(
      *this, RankedTensorType::get(std::ssize(sizes), getIndexType()), sizes);
  return {tensor::ReshapeOp::create(*this, type, tensor.value, shape), sizes};
}

} // namespace mlir::graft
