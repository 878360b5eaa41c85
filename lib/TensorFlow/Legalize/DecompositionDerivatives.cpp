// The derivatives of decompositions follow from their results, whatever loops
// found those.

#include "Derivatives.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

namespace mlir::graft::tf {

using Tensors = ArrayRef<Expr>;

static Expr asRow(Expr vectors) { return vectors.expand(vectors.rank() - 1); }
static Expr asColumn(Expr vectors) { return vectors.expand(vectors.rank()); }

/// 1 / x, but 0 at 0, where equal values leave their vectors undetermined.
static Expr invertSafely(Expr x) { return x / (x * x + 1e-20); }

static Expr invertGaps(Expr values) {
  return invertSafely(asRow(values) - asColumn(values));
}

static Expr withDiagonal(Expr vectors, Expr matrices) {
  return select(isOnDiagonal(matrices), asRow(vectors), matrices);
}

static Expr sandwich(Expr left, Expr middle, Expr right) {
  return matMul(matMul(left, middle), adjoint(right));
}

/// The op reads only the lower triangle.
static Expr foldOntoLower(Expr dx) {
  Expr both = dx + adjoint(dx);
  return select(isOnDiagonal(dx), 0.5 * both,
                select(distanceBelowDiagonal(dx) > 0, both, 0));
}

static void selfAdjointEig(Derivative &d) {
  Expr x = d.node[0];
  d.define(x, d.outputs.size(), [&](Tensors y, Tensors dy) {
    if (y.size() == 1) {
      Expr v = d.call("SelfAdjointEigV2", x, {},
                      {{"compute_v", d.node.ops.getBoolAttr(true)}})[1];
      return Exprs{foldOntoLower(matMul(v * asRow(dy[0]), adjoint(v)))};
    }
    Expr turns = invertGaps(y[0]) * matMul(adjoint(y[1]), dy[1]);
    return Exprs{
        foldOntoLower(sandwich(y[1], withDiagonal(dy[0], turns), y[1]))};
  });
}

static bool isSquare(Expr x) {
  int64_t columns = x.shape().back();
  return ShapedType::isStatic(columns) && x.shape().end()[-2] == columns;
}

static Expr singularVectorGradient(Tensors y, Tensors dy) {
  Expr s = y[0], u = y[1], v = y[2], inverse = invertSafely(s);
  Expr uTurn = matMul(adjoint(u), dy[1]), vTurn = matMul(adjoint(v), dy[2]);
  Expr gaps = invertGaps(s * s);
  Expr middle = gaps * ((uTurn - adjoint(uTurn)) * asRow(s) +
                        asColumn(s) * (vTurn - adjoint(vTurn)));
  // On the diagonal, a complex pair of vectors can turn in phase.
  middle = select(isOnDiagonal(middle),
                  asRow(dy[0]) + 0.5 * (conj(vTurn) - vTurn) * asRow(inverse),
                  middle);
  Expr dx = sandwich(u, middle, v);
  if (!isSquare(u))
    dx = dx + matMul((dy[1] - matMul(u, uTurn)) * asRow(inverse), adjoint(v));
  if (!isSquare(v))
    dx = dx + matMul(u * asRow(inverse), adjoint(dy[2] - matMul(v, vTurn)));
  return dx;
}

static void svd(Derivative &d) {
  Expr x = d.node[0];
  if (d.outputs.size() > 1 && d.node.boolAttr("full_matrices") && !isSquare(x))
    return d.prevent("the extra vectors of Svd's full_matrices have no "
                     "derivative");
  d.define(x, d.outputs.size(), [&](Tensors y, Tensors dy) {
    if (y.size() > 1)
      return Exprs{singularVectorGradient(y, dy)};
    Exprs parts = d.call("Svd", x, {},
                         {{"compute_uv", d.node.ops.getBoolAttr(true)},
                          {"full_matrices", d.node.ops.getBoolAttr(false)}});
    return Exprs{matMul(parts[1] * asRow(dy[0]), adjoint(parts[2]))};
  });
}

/// For a square `r`.
static Expr tallGradient(Expr q, Expr r, Expr dq, Expr dr) {
  Expr m = matMul(r, adjoint(dr)) - matMul(adjoint(dq), q);
  m = select(isOnDiagonal(m), real(m).cast(m.dtype()),
             select(distanceBelowDiagonal(m) > 0, m, adjoint(m)));
  return adjoint(solveUpper(r, adjoint(dq + matMul(q, m))));
}

static void qr(Derivative &d) {
  Expr x = d.node[0];
  int64_t last = x.rank() - 1;
  int64_t rows = x.shape()[last - 1], columns = x.shape()[last];
  if (ShapedType::isDynamic(rows) || ShapedType::isDynamic(columns) ||
      (rows > columns && d.node.boolAttr("full_matrices")))
    return d.prevent("Qr has a derivative only for matrices of a static shape, "
                     "without extra columns in Q");
  d.define(x, 2, [&](Tensors y, Tensors dy) {
    if (rows >= columns)
      return Exprs{tallGradient(y[0], y[1], dy[0], dy[1])};
    // The first columns decide Q, and the others are only multiplied by it.
    auto first = [&](Expr wide) {
      return wide.sliceAlong(last, d.node.index(0), d.node.index(rows));
    };
    auto others = [&](Expr wide) {
      return wide.sliceAlong(last, d.node.index(rows),
                             d.node.index(columns - rows));
    };
    Expr dq = dy[0] + matMul(others(x), adjoint(others(dy[1])));
    return Exprs{
        d.node.concat({tallGradient(y[0], first(y[1]), dq, first(dy[1])),
                       matMul(y[0], others(dy[1]))},
                      last)};
  });
}

void addDecompositionDerivatives(DerivativeTable &table) {
  table["Qr"] = qr;
  table["SelfAdjointEigV2"] = selfAdjointEig;
  table["Svd"] = svd;
}

} // namespace mlir::graft::tf
