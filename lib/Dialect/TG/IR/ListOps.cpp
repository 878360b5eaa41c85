#include "Constraints.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

template <typename Op>
static LogicalResult verifyElementShape(Op op) {
  ArrayRef<int64_t> sizes = op.getStaticShape().value_or(ArrayRef<int64_t>());
  return verifyMixedList(op, "sizes", sizes.size(), sizes, op.getShape());
}

static LogicalResult verifyHasRows(Operation *op, Value tensor) {
  if (getRank(tensor) == 0)
    return op->emitError("a scalar has no rows to serve as a list's elements");
  return success();
}

LogicalResult ListCreateOp::verify() {
  if (isa<ListType>(getType()) &&
      (getWriteOnce() || getReadOnce() || getSameShapes()))
    return emitOpError("has flags, which only a !tg.mutable_list can have");
  return verifyElementShape(*this);
}

LogicalResult ListReadOp::verify() { return verifyElementShape(*this); }

LogicalResult ListGatherOp::verify() {
  return failure(failed(verifyHasRows(*this, getResult())) ||
                 failed(verifyElementShape(*this)));
}

LogicalResult ListConcatOp::verify() {
  return failure(failed(verifyHasRows(*this, getResult())) ||
                 failed(verifyElementShape(*this)));
}

LogicalResult ListScatterOp::verify() {
  if (failed(verifyHasRows(*this, getRows())))
    return failure();
  int64_t indices = tg::getShape(getIndices()).front();
  int64_t rows = tg::getShape(getRows()).front();
  if (!mayBeEqual(indices, rows))
    return emitError() << "there are " << indices << " indices for " << rows
                       << " rows";
  return success();
}

LogicalResult ListSplitOp::verify() { return verifyHasRows(*this, getRows()); }

//===----------------------------------------------------------------------===//
// Lists that are a tensor's rows
//===----------------------------------------------------------------------===//

/// The tensor whose rows are just the elements of `list`, if making that list
/// cannot fail. Otherwise null.
static Value matchUnstacked(Value list) {
  auto scatter = list.getDefiningOp<ListScatterOp>();
  if (!scatter || !isa<ListType>(list.getType()))
    return {};
  Value rows = scatter.getRows();
  auto empty = scatter.getList().getDefiningOp<ListCreateOp>();
  OpFoldResult count = matchIota(scatter.getIndices());
  if (!empty || !isZeroInteger(empty.getLength()) ||
      getConstantIntValue(empty.getLimit()) != -1 || !count ||
      !isSizeOf(count, rows, 0))
    return {};
  std::optional<ArrayRef<int64_t>> shape = empty.getStaticShape();
  auto admits = [](int64_t wanted, int64_t size) {
    return wanted == -1 || (wanted >= 0 && wanted == size);
  };
  return !shape || llvm::equal(*shape, getShape(rows).drop_front(), admits)
             ? rows
             : Value();
}

LogicalResult ListLengthOp::canonicalize(ListLengthOp op,
                                         PatternRewriter &rewriter) {
  Value rows = matchUnstacked(op.getList());
  if (!rows)
    return failure();
  rewriter.replaceOpWithNewOp<DimOp>(op, rows, 0);
  return success();
}

/// A slice fuses with its readers, and shares its sizes with the tensor.
LogicalResult ListReadOp::canonicalize(ListReadOp op,
                                       PatternRewriter &rewriter) {
  Value rows = matchUnstacked(op.getList());
  if (!rows)
    return failure();
  RankedTensorType type = getTensorType(rows);
  if (!areCompatible(type.clone(type.getShape().drop_front()), op.getType()))
    return failure();
  Location location = op.getLoc();
  OpFoldResult one = rewriter.getI64IntegerAttr(1);
  SmallVector<OpFoldResult> starts{op.getIndex()}, sizes{one};
  for (int64_t axis : llvm::seq<int64_t>(1, type.getRank())) {
    starts.push_back(rewriter.getI64IntegerAttr(0));
    sizes.push_back(rewriter.createOrFold<DimOp>(location, rows, axis));
  }
  Value row = SliceOp::create(rewriter, location, rows, starts, sizes,
                              SmallVector<OpFoldResult>(sizes.size(), one));
  row =
      ReshapeOp::create(rewriter, location, row, ArrayRef(sizes).drop_front());
  rewriter.replaceOpWithNewOp<EnsureShapeOp>(op, op.getType(), row);
  return success();
}

} // namespace mlir::graft::tg
