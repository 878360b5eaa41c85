#include "Emitter.h"

#include "graft/Dialect/TG/IR/Sizes.h"

namespace mlir::graft::tf {

/// The highest rank that TensorFlow's Slice takes.
static constexpr int64_t kMaxSliceRank = 8;

/// Slice cuts the axes with a stride of 1, and the others are gathered.
static Expr slice(tg::SliceOp op, Emitter &b) {
  Expr x = b.wrap(op.getInput());
  Exprs starts = b.wrapAll(op.getMixedStarts());
  Exprs sizes = b.wrapAll(op.getMixedSizes());
  Exprs strides = b.wrapAll(op.getMixedStrides());
  Exprs firsts(x.rank(), b.index(0)), kept = x.sizes();
  SmallVector<int64_t> gathered;
  tg::Shape shape(x.shape());
  bool cuts = false;
  for (int64_t axis : llvm::seq(x.rank())) {
    bool isDense = strides[axis].constant() == 1;
    if (isDense && starts[axis].constant() == 0 &&
        tg::isSizeOf(op.getMixedSizes()[axis], x, axis))
      continue;
    if (!isDense || x.rank() > kMaxSliceRank) {
      gathered.push_back(axis);
      continue;
    }
    cuts = true;
    // Slice checks a start even if nothing is read from it.
    firsts[axis] = starts[axis].constant() == 0
                       ? starts[axis]
                       : select(equal(sizes[axis], 0), 0, starts[axis]);
    kept[axis] = sizes[axis];
    shape[axis] = op.getType().getDimSize(axis);
  }
  if (cuts)
    x = b.node("Slice", {x, b.vector(firsts), b.vector(kept)},
               op.getType().clone(shape));
  for (int64_t axis : gathered) {
    shape[axis] = op.getType().getDimSize(axis);
    // A `tg.gather` could fold into a slice again.
    x = b.node(
        "GatherV2",
        {x, starts[axis] + b.iota(sizes[axis]) * strides[axis], b.index(axis)},
        op.getType().clone(shape));
  }
  return x;
}

static Expr concat(tg::ConcatOp op, Emitter &b) {
  SmallVector<Value> inputs = op.getInputs();
  if (inputs.size() == 1)
    return b.wrap(inputs.front());
  inputs.push_back(b.index(op.getAxis()));
  return b.node("ConcatV2", inputs, op.getType());
}

static Expr pad(tg::PadOp op, Emitter &b) {
  Exprs amounts;
  for (auto [low, high] : llvm::zip_equal(b.wrapAll(op.getMixedLow()),
                                          b.wrapAll(op.getMixedHigh())))
    amounts.append({low, high});
  Expr table =
      b.vector(amounts).reshape({b.index(op.getType().getRank()), b.index(2)});
  return b.node("PadV2", {op.getInput(), table, op.getPaddingValue()},
                op.getType());
}

static Expr gather(tg::GatherOp op, Emitter &b) {
  return b.node("GatherV2",
                {op.getInput(), op.getIndices(), b.index(op.getAxis())},
                op.getType(),
                {{"batch_dims", b.ops.getI64IntegerAttr(op.getBatchDims())}});
}

static Expr combineRows(Emitter &b, Reduction kind, Expr rows, Expr indices,
                        Expr updates) {
  if (kind == Reduction::prod) {
    b.checkRange(indices, rows.size(0), "index");
    return rows * b.node("UnsortedSegmentProd",
                         {updates, indices, rows.size(0)},
                         Value(rows).getType());
  }
  Expr column = indices.expand(1);
  if (kind == Reduction::sum)
    return b.map("TensorScatterAdd", {rows, column, updates});
  Expr best =
      b.map(kind == Reduction::min ? "TensorScatterMin" : "TensorScatterMax",
            {rows, column, updates});
  if (!rows.isFloat())
    return best;
  // Those kernels may skip a NaN.
  Expr meetsNan = scatter(Reduction::max, isNan(rows), indices, isNan(updates));
  return select(meetsNan, std::numeric_limits<double>::quiet_NaN(), best);
}

static Expr scatterRows(tg::ScatterOp op, Emitter &b) {
  Expr rows = b.wrap(op.getInput()), updates = b.wrap(op.getUpdates());
  Expr indices = toIndex(b.wrap(op.getIndices()));
  if (op.getDrop()) {
    Expr kept = apply<tg::NonzeroOp>((indices >= 0) & (indices < rows.size(0)));
    indices = indices.gather(kept, 0);
    updates = updates.gather(kept, 0);
  }
  auto update = [&] {
    if (!op.getKind())
      return b.map("TensorScatterUpdate", {rows, indices.expand(1), updates});
    return combineRows(b, *op.getKind(), toNumbers(rows).widen(), indices,
                       toNumbers(updates).widen())
        .cast(rows.dtype());
  };
  // The kernels refuse rows without elements.
  Expr width = b.product(ArrayRef(rows.sizes()).drop_front());
  return b.branch(width > 0, update, [&] { return rows; });
}

void addIndexingExports(ExportRules &rules) {
  rules.add(concat);
  rules.add(gather);
  rules.add(pad);
  rules.add(scatterRows);
  rules.add(slice);
}

} // namespace mlir::graft::tf
