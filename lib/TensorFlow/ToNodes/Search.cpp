#include "Emitter.h"

namespace mlir::graft::tf {

static RankedTensorType getVectorType(Type element) {
  return RankedTensorType::get(ShapedType::kDynamic, element);
}

/// Integers that order as the floats `x` do, with NaN as the greatest.
static Expr toOrderKeys(Expr x) {
  unsigned width = x.dtype().getIntOrFloatBitWidth();
  Expr bits = x.bitcast(x.builder().ops.getIntegerType(width));
  int64_t greatest = llvm::maxIntN(width);
  return select(isNan(x), greatest, select(bits < 0, -(bits & greatest), bits));
}

static Expr takeTopK(tg::TopKOp op, Emitter &b) {
  Expr x = b.wrap(op.getInput());
  if (x.isFloat())
    x = toOrderKeys(x);
  tg::NodeOp best =
      b.nodeOp("TopKV2", {x, toInt32(b.wrap(op.getK()))},
               {withDTypeOf(x, op), op.getType().clone(b.ops.getI32Type())});
  return toIndex(b.wrap(best.getResult(1)));
}

static Expr findTrue(tg::NonzeroOp op, Emitter &b) {
  return b
      .node(
          "Where", op.getInput(),
          RankedTensorType::get({ShapedType::kDynamic, 1}, b.ops.getI64Type()))
      .squeeze(1);
}

/// Numbers the distinct rows of the table and then of the keys, so that the
/// first row with a key's number is in the table if any is.
static Expr findRows(tg::FindOp op, Emitter &b) {
  Expr table = b.wrap(op.getTable()), keys = b.wrap(op.getKeys());
  // A column more keeps rows without elements apart from having no rows.
  Expr rows = b.concat({table, keys}, 0).widen();
  if (rows.shape().back() <= 0)
    rows = rows.padAlong(1, rows.like(0), b.index(0), b.index(1));
  Type distinct = RankedTensorType::get(
      {ShapedType::kDynamic, rows.shape().back()}, rows.dtype());
  Expr numbers =
      b.wrap(b.nodeOp("UniqueV2", {rows, b.vector(ArrayRef<int64_t>{0})},
                      {distinct, getVectorType(b.ops.getI64Type())})
                 .getResult(1));
  Expr count = rows.size(0);
  Expr first =
      collect(Reduction::min, count, count, numbers, b.iota(count))
          .gather(numbers.sliceAlong(0, table.size(0), keys.size(0)), 0);
  return select(first < table.size(0), first, -1);
}

static Expr searchSorted(tg::SearchSortedOp op, Emitter &b) {
  return b.node(op.getRight() ? "UpperBound" : "LowerBound",
                {op.getTable(), op.getKeys()}, op.getType());
}

static Exprs suppress(tg::SuppressOp op, Emitter &b) {
  Expr boxes = b.wrap(op.getBoxes()), scores = b.wrap(op.getScores());
  Expr limit = b.wrap(op.getLimit()), batches = scores.size(0);
  Exprs fillers{b.index(-1), scores.like(0)};
  auto step = [&](ArrayRef<Expr> state) {
    Type i32 = b.ops.getI32Type();
    tg::NodeOp chosen = b.nodeOp(
        "NonMaxSuppressionV5",
        {boxes.gather(state[0], 0), scores.gather(state[0], 0), toInt32(limit),
         op.getMaxOverlap(), op.getMinScore(), op.getSigma()},
        {getVectorType(i32), getVectorType(scores.dtype()),
         RankedTensorType::get({}, i32)});
    Exprs next{state[0] + 1};
    for (auto [index, filler] : llvm::enumerate(fillers)) {
      Expr row = b.wrap(chosen.getResult(index)).cast(filler.dtype());
      row = row.padAlong(0, filler, b.index(0), limit - row.size(0));
      next.push_back(scatter({}, state[index + 1], state[0].expand(0),
                             row.reshape({b.index(1), limit})));
    }
    return next;
  };
  Exprs last = b.loop(
      {b.index(0), fillers[0].broadcastTo({batches, limit}),
       fillers[1].broadcastTo({batches, limit})},
      [&](ArrayRef<Expr> state) { return state[0] < batches; }, step);
  return {last[1], last[2]};
}

void addSearchExports(ExportRules &rules) {
  rules.add(findRows);
  rules.add(findTrue);
  rules.add(searchSorted);
  rules.add(suppress);
  rules.add(takeTopK);
}

} // namespace mlir::graft::tf
