#include "Emitter.h"

#include "graft/Dialect/TG/Transforms/Patches.h"

namespace mlir::graft::tf {

/// In a type that TensorFlow multiplies, and whose sums do not round early.
static Expr toAccumulator(Expr x) {
  return x.dtype().isInteger() && !x.dtype().isSignlessInteger(32) ? toIndex(x)
                                                                   : x.widen();
}

static Expr multiply(tg::MatMulOp op, Emitter &b) {
  Expr x = toAccumulator(b.wrap(op.getLhs()));
  Expr y = toAccumulator(b.wrap(op.getRhs()));
  return b
      .node(op.getType().getRank() == 2 ? "MatMul" : "BatchMatMulV2", {x, y},
            withDTypeOf(x, op))
      .cast(op.getType().getElementType());
}

//===----------------------------------------------------------------------===//
// Convolution
//===----------------------------------------------------------------------===//

/// Any convolution, as a product of its patches for each group.
static Expr multiplyPatches(tg::ConvOp op, Emitter &b, Expr x, Expr filter) {
  Slides slides;
  Exprs sizes{x.size(0)};
  for (int64_t axis : llvm::seq(x.rank() - 2)) {
    slides.push_back({x.size(axis + 1), b.index(0), b.index(0),
                      filter.size(axis), op.getStrides()[axis],
                      op.getDilations()[axis]});
    sizes.push_back(slides.back().count());
  }
  sizes.push_back(filter.sizes().back());
  Expr groups = b.index(op.getGroups());
  Expr places = b.product(ArrayRef(sizes).drop_back());
  Expr taps = b.product(ArrayRef(filter.sizes()).drop_back(2));
  Expr depth = filter.size(x.rank() - 2), outputs = sizes.back();
  Expr rows = extractPatches(x, x.like(0), slides)
                  .reshape({places, taps, groups, depth})
                  .transpose({2, 0, 1, 3})
                  .flatten(2, 2);
  Expr columns = filter.reshape({taps * depth, groups, outputs / groups})
                     .transpose({1, 0, 2});
  return matMul(rows, columns).transpose({1, 0, 2}).reshape(sizes);
}

static Expr convolve(tg::ConvOp op, Emitter &b) {
  Expr x = b.wrap(op.getInput()).widen();
  Expr filter = b.wrap(op.getFilter()).widen();
  Type dtype = op.getType().getElementType();
  Integers strides(op.getStrides()), dilations(op.getDilations());
  if (x.rank() == 3) {
    strides.insert(strides.begin(), strides.front());
    dilations.insert(dilations.begin(), 1);
    return b
        .create<tg::ConvOp>(Value(x.expand(1)), Value(filter.expand(0)),
                            ArrayRef(strides), ArrayRef(dilations),
                            op.getGroups())
        .squeeze(1)
        .cast(dtype);
  }

  bool isDilated = tg::multiplySizes(dilations) != 1;
  bool isGrouped = op.getGroups() != 1;
  if (!x.isFloat() || tg::multiplySizes(filter.shape()) <= 0 || x.rank() > 5 ||
      (x.rank() == 5 && (isDilated || isGrouped)))
    return multiplyPatches(op, b, x, filter).cast(dtype);

  StringRef opType = x.rank() == 5 ? "Conv3D" : "Conv2D";
  Expr groups = b.index(op.getGroups());
  // Graft tells the number of groups from a static number of channels.
  Expr channels = filter.size(x.rank() - 2) * groups;
  if (ShapedType::isDynamic(x.shape().back()))
    x = x.reshapeAxes(x.rank() - 1, 1, channels);
  if (isGrouped && filter.shape()[2] == 1 && !isDilated &&
      llvm::all_equal(strides)) {
    opType = "DepthwiseConv2dNative";
    filter = filter.reshapeAxes(2, 2, {groups, filter.size(3) / groups});
  }
  auto perAxis = [&](Integers spatial) {
    spatial.insert(spatial.begin(), 1);
    spatial.push_back(1);
    return b.ops.getI64ArrayAttr(spatial);
  };
  Expr y = b.node(opType, {x, filter}, withDTypeOf(x, op),
                  {{"strides", perAxis(strides)},
                   {"dilations", perAxis(dilations)},
                   {"padding", b.ops.getStringAttr("VALID")}});
  return y.cast(dtype);
}

//===----------------------------------------------------------------------===//
// Factors
//===----------------------------------------------------------------------===//

/// An operand of `op` as matrices of a type that TensorFlow factors.
template <typename Op>
static Expr readMatrices(Op op, Expr x) {
  x = x.widen();
  auto part = [&](int64_t index) {
    return x.gather(x.builder().index(index), x.rank() - 1);
  };
  return op.getPairs() ? complex(part(0), part(1)) : x;
}

/// The reverse, for the first result of `op`.
template <typename Op>
static Expr restoreMatrices(Op op, Expr x) {
  int64_t last = x.rank();
  if (op.getPairs())
    x = x.builder().concat({real(x).expand(last), imag(x).expand(last)}, last);
  return x.cast(getElementTypeOrSelf(op->getResult(0)));
}

static Expr cholesky(tg::CholeskyOp op, Emitter &b) {
  return restoreMatrices(
      op, b.map("Cholesky", {readMatrices(op, b.wrap(op.getInput()))}));
}

static Expr solve(tg::TriangularSolveOp op, Emitter &b) {
  Expr rhs = readMatrices(op, b.wrap(op.getRhs()));
  return restoreMatrices(op,
                         b.node("MatrixTriangularSolve",
                                {readMatrices(op, b.wrap(op.getMatrix())), rhs},
                                Value(rhs).getType()));
}

/// TensorFlow's Lu fails on a singular matrix, so this eliminates in a loop.
static Exprs eliminate(tg::LUOp op, Emitter &b) {
  Expr matrices = readMatrices(op, b.wrap(op.getInput()));
  int64_t batchRank = matrices.rank() - 2;
  Expr batch = matrices.flatten(0, batchRank);
  Expr size = batch.size(1), index = b.iota(size);
  auto step = [&](ArrayRef<Expr> state) {
    Expr k = state[0], column = state[1].gather(k, 2);
    Expr score =
        column.isComplex() ? hypot(real(column), imag(column)) : abs(column);
    Expr best = b.create<tg::ArgReduceOp>(
                     Reduction::max, Value(select(index < k, -1, score)), 1)
                    .expand(1);
    Expr swap =
        select(equal(index, k), best, select(equal(index, best), k, index));
    Expr a = state[1].gather(swap, 1, 1);
    Expr row = a.gather(k, 1).expand(1), pivot = row.gather(k, 2).expand(2);
    Expr factors = a.gather(k, 2).expand(2) / select(equal(pivot, 0), 1, pivot);
    Expr below = select(equal(index, k), factors,
                        select(index > k, a - factors * row, a));
    return Exprs{k + 1,
                 select(index.expand(1) > k, below, a).reshape(batch.sizes()),
                 state[2].gather(swap, 1, 1).reshape({batch.size(0), size})};
  };
  Exprs last = b.loop(
      {b.index(0), batch, index.broadcastTo({batch.size(0), size})},
      [&](ArrayRef<Expr> state) { return state[0] < size; }, step);
  Exprs sizes = matrices.sizes();
  return {restoreMatrices(op, last[1].reshape(sizes)),
          last[2].reshape(ArrayRef(sizes).drop_back())};
}

void addLinearAlgebraExports(ExportRules &rules) {
  rules.add(cholesky);
  rules.add(convolve);
  rules.add(eliminate);
  rules.add(multiply);
  rules.add(solve);
}

} // namespace mlir::graft::tf
