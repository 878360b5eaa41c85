// The gradients of ops that only move elements.

#include "Backward.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::graft::tg {

static Exprs toExprs(ExprBuilder &builder, ArrayRef<OpFoldResult> sizes) {
  return llvm::map_to_vector<4>(
      sizes, [&](OpFoldResult size) { return toExpr(builder, size); });
}

static Expr reshapeGradient(ReshapeOp, Expr dy, Expr x) {
  return dy.reshape(x.sizes());
}

static Expr ensureShapeGradient(EnsureShapeOp, Expr dy, Expr) { return dy; }

static Expr transposeGradient(TransposeOp op, Expr dy, Expr) {
  return dy.transpose(invertPermutationVector(op.getPermutation()));
}

static void broadcastGradient(BroadcastToOp op, Backward &g) {
  g.add(op.getInput(), g.sumTo(g.gradientOf(op), op.getInput(), op));
}

static void concatGradient(ConcatOp op, Backward &g) {
  Expr dy = g.gradientOf(op), start = g.index(0);
  for (Value input : op.getInputs()) {
    Expr size = g.wrap(input).size(op.getAxis());
    g.add(input, [&] { return dy.sliceAlong(op.getAxis(), start, size); });
    start = start + size;
  }
}

static void padGradient(PadOp op, Backward &g) {
  Expr dy = g.gradientOf(op), x = g.wrap(op.getInput());
  Exprs low = toExprs(g, op.getMixedLow());
  g.add(x,
        [&] { return dy.slice(low, x.sizes(), Exprs(x.rank(), g.index(1))); });
  g.add(op.getPaddingValue(), [&] {
    Expr isPadding = g.boolean(false).broadcastTo(x.sizes()).pad(
        g.boolean(true), low, toExprs(g, op.getMixedHigh()));
    return select(isPadding, dy, 0).reduceAll(Reduction::sum);
  });
}

/// Adds the rows of `dy`, one for each of `offsets`, to those that `sum` has if
/// its first `count` axes are taken for one.
static Expr addRows(Expr sum, int64_t count, Expr offsets, Expr dy) {
  return scatter(Reduction::sum, sum.flatten(0, count), toVector(offsets),
                 dy.flatten(0, offsets.rank()))
      .reshape(sum.sizes());
}

Expr addGathered(Expr sum, Expr dy, Expr indices, int64_t axis,
                 int64_t batchDims) {
  if (axis == 0)
    return addRows(sum, 1, indices, dy);
  Exprs outer = sum.sizes();
  outer.truncate(axis);
  Expr limit = sum.size(axis);
  Expr starts =
      (sum.builder().iota(sum.builder().product(outer)) * limit).reshape(outer);
  indices =
      toIndex(indices).expand(llvm::to_vector(llvm::seq(batchDims, axis)));
  starts = starts.expand(llvm::to_vector(llvm::seq(axis, indices.rank())));
  // A bad index must fail, and not reach another row.
  Expr isInside = (indices >= 0) & (indices < limit);
  return addRows(sum, axis + 1, select(isInside, starts + indices, -1), dy);
}

static void gatherGradient(GatherOp op, Backward &g) {
  g.update(op.getInput(), [&](Expr sum) {
    return addGathered(sum, g.gradientOf(op), g.wrap(op.getIndices()),
                       op.getAxis(), op.getBatchDims());
  });
}

/// For strides of 1 and -1.
static Expr padSlice(SliceOp op, Expr dy, Expr x) {
  Exprs low = toExprs(dy.builder(), op.getMixedStarts()), high;
  Exprs sizes = toExprs(dy.builder(), op.getMixedSizes());
  for (int64_t axis : llvm::seq(x.rank())) {
    if (op.getStaticStrides()[axis] < 0) {
      dy = dy.reverse(axis);
      low[axis] = low[axis] + 1 - sizes[axis];
    }
    // An empty slice may start anywhere.
    if (low[axis].constant() != 0)
      low[axis] = select(equal(sizes[axis], 0), 0, low[axis]);
    high.push_back(isSizeOf(Value(sizes[axis]), x, axis)
                       ? sizes[axis].like(0)
                       : x.size(axis) - low[axis] - sizes[axis]);
  }
  return dy.pad(dy.like(0), low, high).reshape(x.sizes());
}

static void sliceGradient(SliceOp op, Backward &g) {
  Expr dy = g.gradientOf(op), x = g.wrap(op.getInput());
  // The axes after the first `count` are whole.
  int64_t count = x.rank();
  while (count > 0 && op.getStaticStarts()[count - 1] == 0 &&
         op.getStaticStrides()[count - 1] == 1 &&
         g.sizes.areEqual(x, count - 1, op, count - 1))
    --count;
  if (count == 0)
    return g.add(x, dy);

  // Padding costs as much as the whole, too much for one of many small parts.
  auto loop = op->getParentOfType<WhileOp>();
  bool isOnePerTrip =
      loop && !op.getStarts().empty() &&
      !loop.getBody().isAncestor(op.getInput().getParentRegion());
  bool isOneRow = count < x.rank() && dy.shape()[count - 1] == 1;
  bool isDense = llvm::all_of(op.getStaticStrides(), [](int64_t stride) {
    return stride == 1 || stride == -1;
  });
  if (isDense && !(g.hasGradient(x) && (isOnePerTrip || isOneRow)))
    return g.add(x, padSlice(op, dy, x));

  Expr offsets = g.index(0);
  for (int64_t axis : llvm::seq(count)) {
    Expr steps = g.iota(toExpr(g, op.getMixedSizes()[axis]));
    offsets = offsets.expand(axis) * x.size(axis) +
              (steps * toExpr(g, op.getMixedStrides()[axis]) +
               toExpr(g, op.getMixedStarts()[axis]));
  }
  g.update(x, [&](Expr sum) { return addRows(sum, count, offsets, dy); });
}

//===----------------------------------------------------------------------===//
// Scatter
//===----------------------------------------------------------------------===//

namespace {
struct Scatter {
  Scatter(ScatterOp op, Backward &g)
      : op(op), x(g.wrap(op.getInput())), indices(g.wrap(op.getIndices())),
        updates(g.wrap(op.getUpdates())), dy(g.gradientOf(op)) {}

  Expr apply(std::optional<Reduction> kind, Expr rows, Expr terms) {
    return scatter(kind, rows, indices, terms,
                   op.getDrop() ? OutOfRange::Drop : OutOfRange::Fail);
  }

  /// For each update, its row of `rows`, or zeros if it was dropped.
  Expr atUpdates(Expr rows) {
    if (!op.getDrop())
      return rows.gather(indices, 0);
    Expr at = toIndex(indices);
    return rows.gatherOr(at, 0, (at >= 0) & (at < rows.size(0)), rows.like(0));
  }

  ScatterOp op;
  Expr x, indices, updates, dy;
};
} // namespace

Expr keepLastOfEach(Expr rows, Expr indices) {
  if (indices.shape().front() == 1 || matchIota(indices))
    return rows;
  Expr backwards = indices.reverse(0).expand(1);
  Expr isLast = equal(apply<FindOp>(backwards, backwards),
                      rows.builder().iota(indices.size(0)));
  return select(isLast.reverse(0).alignTo(0, rows.rank()), rows, 0);
}

static void replacementGradient(Scatter s, Backward &g) {
  g.add(s.updates,
        [&] { return keepLastOfEach(s.atUpdates(s.dy), s.indices); });
  g.add(s.x, [&] { return s.apply(std::nullopt, s.dy, zerosLike(s.updates)); });
}

/// Ties share equally.
static void extremumGradient(Scatter s, Reduction kind, Backward &g) {
  Expr y = s.apply(kind, s.x, s.updates);
  Expr stays = equal(s.x, y), wins = equal(s.updates, s.atUpdates(y));
  Expr share = s.dy / s.apply(Reduction::sum, stays.cast(y.dtype()),
                              wins.cast(y.dtype()));
  g.add(s.x, [&] { return select(stays, share, 0); });
  g.add(s.updates, [&] { return select(wins, s.atUpdates(share), 0); });
}

static void productGradient(Scatter s, Backward &g) {
  Expr zeros = s.apply(Reduction::sum, countZero(s.x), countZero(s.updates));
  Expr scaled =
      s.dy * conj(s.apply(Reduction::prod, skipZero(s.x), skipZero(s.updates)));
  g.add(s.x, [&] { return divideOut(scaled, zeros, s.x); });
  g.add(s.updates, [&] {
    return divideOut(s.atUpdates(scaled), s.atUpdates(zeros), s.updates);
  });
}

static void scatterGradient(ScatterOp op, Backward &g) {
  Scatter s(op, g);
  std::optional<Reduction> kind = op.getKind();
  if (!kind)
    return replacementGradient(s, g);
  if (kind == Reduction::prod)
    return productGradient(s, g);
  if (kind != Reduction::sum)
    return extremumGradient(s, *kind, g);
  g.add(s.updates, [&] { return s.atUpdates(s.dy); });
  g.add(s.x, s.dy);
}

void addIndexingGradients(GradientRules &rules) {
  rules.add(broadcastGradient);
  rules.add(concatGradient);
  rules.add(ensureShapeGradient);
  rules.add(gatherGradient);
  rules.add(padGradient);
  rules.add(reshapeGradient);
  rules.add(scatterGradient);
  rules.add(sliceGradient);
  rules.add(transposeGradient);
}

} // namespace mlir::graft::tg
