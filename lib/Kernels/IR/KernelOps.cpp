#include "graft/Kernels/IR/KernelOps.h"

#include "graft/Support/ScalarBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::kernel {

/// Checks that the body of `op` maps `rank` indices to an `element`.
template <typename Op>
static LogicalResult verifyBody(Op op, size_t rank, Type element) {
  if (op.getBody()->getNumArguments() != rank ||
      !llvm::all_of(op.getBody()->getArgumentTypes(), llvm::IsaPred<IndexType>))
    return op.emitOpError("needs one index argument for each extent");
  auto yield = dyn_cast<YieldOp>(op.getBody()->back());
  if (!yield)
    return op.emitOpError("must end in kernel.yield");
  Type yielded = yield.getValue() ? yield.getValue().getType() : Type();
  if (yielded != element)
    return op.emitOpError("must yield its result's element type");
  return success();
}

/// An axis of extent 1 changes nothing in a flat array.
template <typename Op>
static LogicalResult dropUnitAxes(Op op, PatternRewriter &rewriter) {
  bool changed = false;
  for (unsigned axis = op.getExtents().size(); axis-- > 0;) {
    if (getConstant(op.getExtents()[axis]) != 1)
      continue;
    rewriter.replaceAllUsesWith(
        op.getIndices()[axis],
        arith::ConstantIndexOp::create(rewriter, op.getLoc(), 0));
    rewriter.modifyOpInPlace(op, [&] {
      op.getBody()->eraseArgument(axis);
      op.getExtentsMutable().erase(axis);
    });
    changed = true;
  }
  return success(changed);
}

Value GenerateOp::getYielded() {
  return cast<YieldOp>(getBody()->getTerminator()).getValue();
}

LogicalResult GenerateOp::verifyRegions() {
  return verifyBody(*this, getExtents().size(),
                    getResult() ? getElementType(getResult()) : Type());
}

LogicalResult GenerateOp::canonicalize(GenerateOp op,
                                       PatternRewriter &rewriter) {
  return dropUnitAxes(op, rewriter);
}

LogicalResult ReduceOp::verifyRegions() {
  return verifyBody(*this, getExtents().size(), getType());
}

LogicalResult ReduceOp::canonicalize(ReduceOp op, PatternRewriter &rewriter) {
  if (!op.getExtents().empty())
    return dropUnitAxes(op, rewriter);
  Value term = op.getYielded();
  rewriter.eraseOp(op.getBody()->getTerminator());
  rewriter.inlineBlockBefore(op.getBody(), op);
  rewriter.replaceOp(op, term);
  return success();
}

LogicalResult RowOp::verifyRegions() {
  if (!getType().hasStaticCount())
    return emitOpError("needs a static length");
  return verifyBody(*this, /*rank=*/1, getType().getElementType());
}

LogicalResult RoutineOp::verifyRegions() {
  if (getExtents().size() != rank)
    return emitOpError("needs three extents");
  if (getCounts().size() != getNumResults() ||
      getInits().size() > getNumResults())
    return emitOpError(
        "needs one count, and at most one init, for each result");
  ValueRange arguments = getBody()->getArguments();
  if (arguments.size() != rank + getNumResults() ||
      !llvm::equal(arguments.take_front(rank).getTypes(),
                   getExtents().getTypes()) ||
      !llvm::all_of(arguments.drop_front(rank).getTypes(),
                    llvm::IsaPred<MemRefType>))
    return emitOpError("needs three indices, then a memref for each result");
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getValue())
    return emitOpError("must end in kernel.yield with no value");
  return success();
}

LogicalResult LoadOp::verify() {
  if (getNumOperands() % 2 == 0)
    return emitOpError("needs one size for each index");
  return success();
}

/// The offset that `load` reads, if it is a constant within its sizes.
static std::optional<int64_t> getConstantOffset(LoadOp load) {
  int64_t offset = 0;
  for (auto [index, size] : llvm::zip(load.getIndices(), load.getSizes())) {
    std::optional<int64_t> position = getConstant(index);
    std::optional<int64_t> extent = getConstant(size);
    if (!position || !extent || *position < 0 || *position >= *extent)
      return std::nullopt;
    offset = offset * *extent + *position;
  }
  return offset;
}

OpFoldResult LoadOp::fold(FoldAdaptor) {
  if (auto cast = getArray().getDefiningOp<CastOp>()) {
    getArrayMutable().assign(cast.getInput());
    return getResult();
  }
  std::optional<int64_t> offset = getConstantOffset(*this);
  if (auto list = getArray().getDefiningOp<FromElementsOp>()) {
    ValueRange elements = list.getElements();
    if (!elements.empty() && llvm::all_equal(elements))
      return elements.front();
    if (offset && *offset < std::ssize(elements))
      return elements[*offset];
  }
  if (auto constant = getArray().getDefiningOp<ConstantOp>()) {
    auto dense = dyn_cast<DenseElementsAttr>(constant.getValue());
    if (dense && offset && *offset < dense.getNumElements())
      return dense.getValues<Attribute>()[*offset];
  }
  return {};
}

LogicalResult LoadOp::canonicalize(LoadOp op, PatternRewriter &rewriter) {
  Values indices, sizes;
  for (auto [index, size] : llvm::zip(op.getIndices(), op.getSizes())) {
    if (getConstant(size) == 1)
      continue;
    indices.push_back(index);
    sizes.push_back(size);
  }
  if (sizes.size() == op.getSizes().size())
    return failure();
  rewriter.replaceOpWithNewOp<LoadOp>(op, op.getArray(), indices, sizes);
  return success();
}

LogicalResult FromElementsOp::verify() {
  if (getType().getCount() != std::ssize(getElements()))
    return emitOpError("needs as many elements as its result holds");
  for (Type type : getElements().getTypes())
    if (type != getType().getElementType())
      return emitOpError("needs elements of its result's element type");
  return success();
}

LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

} // namespace mlir::graft::kernel
