#include "Backward.h"
#include "graft/Dialect/TG/Transforms/Convolution.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::tg {

static void matMulGradient(MatMulOp op, Backward &g) {
  Expr dy = g.gradientOf(op), a = g.wrap(op.getLhs()), b = g.wrap(op.getRhs());
  g.add(a, [&] { return g.sumTo(matMul(dy, adjoint(b)), a, op, 2); });
  g.add(b, [&] {
    if (b.rank() > 2)
      return g.sumTo(matMul(adjoint(a), dy), b, op, 2);
    // One product sums over the whole batch.
    int64_t rows = a.rank() - 1;
    return matMul(adjoint(a.flatten(0, rows)), dy.flatten(0, rows));
  });
}

/// The op that put zeros around the spatial axes of `image`, or null.
static PadOp matchSpatialPadding(Value image) {
  auto pad = image.getDefiningOp<PadOp>();
  auto isSpatial = [](ArrayRef<int64_t> amounts) {
    return amounts.front() == 0 && amounts.back() == 0;
  };
  return pad && matchPattern(pad.getPaddingValue(), m_PosZeroFloat()) &&
                 isSpatial(pad.getStaticLow()) && isSpatial(pad.getStaticHigh())
             ? pad
             : nullptr;
}

/// Looks through padding, whose own gradient would be work thrown away.
static void convGradient(ConvOp op, Backward &g) {
  PadOp pad = matchSpatialPadding(op.getInput());
  Expr x = g.wrap(pad ? pad.getInput() : op.getInput());
  Expr filter = g.wrap(op.getFilter()), dy = g.gradientOf(op);
  Slides slides;
  for (int64_t axis : llvm::seq(x.rank() - 2))
    slides.push_back(
        {x.size(axis + 1),
         pad ? toExpr(g, pad.getMixedLow()[axis + 1]) : g.index(0),
         pad ? toExpr(g, pad.getMixedHigh()[axis + 1]) : g.index(0),
         filter.size(axis), op.getStrides()[axis], op.getDilations()[axis]});
  Convolution convolution(x.sizes(), filter.sizes(), slides,
                          g.index(op.getGroups()));
  g.add(x, [&] { return convolution.inputGradient(dy, filter); });
  g.add(filter, [&] { return convolution.filterGradient(x, dy); });
}

static Expr takeLower(Expr matrices) {
  return select(distanceBelowDiagonal(matrices) >= 0, matrices, 0);
}

/// Symmetric, as TensorFlow's is, though the op reads only one triangle.
static Expr choleskyGradient(CholeskyOp op, Expr dy, Expr) {
  Expr upper = adjoint(dy.builder().wrap(op));
  Expr middle = takeLower(matMul(upper, dy));
  middle = select(isOnDiagonal(middle), 0.5 * middle, middle);
  Expr half = solveUpper(upper, adjoint(solveUpper(upper, middle)));
  return 0.5 * (half + adjoint(half));
}

static void luGradient(LUOp op, Backward &g) {
  Expr factors = g.wrap(op.getFactors()), dy = g.gradientOf(factors);
  Expr isBelow = distanceBelowDiagonal(factors) > 0;
  Expr lower = select(isOnDiagonal(factors), 1, takeLower(factors));
  Expr upper = select(isBelow, 0, factors);
  Expr middle =
      select(isBelow, matMul(adjoint(lower), dy), matMul(dy, adjoint(upper)));
  Expr permuted =
      solveUpper(adjoint(lower), adjoint(solveUpper(upper, adjoint(middle))));
  int64_t rows = factors.rank() - 2;
  g.update(op.getInput(), [&](Expr sum) {
    return addGathered(sum, permuted, g.wrap(op.getRows()), rows, rows);
  });
}

static void triangularSolveGradient(TriangularSolveOp op, Backward &g) {
  Expr dRhs = solveUpper(adjoint(g.wrap(op.getMatrix())), g.gradientOf(op));
  g.add(op.getRhs(), dRhs);
  g.add(op.getMatrix(),
        [&] { return takeLower(-matMul(dRhs, adjoint(g.wrap(op)))); });
}

void addLinearAlgebraGradients(GradientRules &rules) {
  rules.add(choleskyGradient);
  rules.add(convGradient);
  rules.add(luGradient);
  rules.add(matMulGradient);
  rules.add(triangularSolveGradient);
}

} // namespace mlir::graft::tg
