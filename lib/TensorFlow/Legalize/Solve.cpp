// Linear systems, inverses and determinants of batches of square matrices.

#include "Positions.h"

namespace mlir::graft::tf {

static Expr readSquare(Node &node) {
  Exprs sizes = node.rankedAtLeast(0, 2).sizes();
  Expr &rows = sizes[sizes.size() - 2], &columns = sizes.back();
  node.check(equal(rows, columns), "a matrix of {} by {} is not square",
             {rows, columns});
  rows = columns = rows.constant() ? rows : columns;
  return node.sized(0, sizes);
}

static Expr takeDiagonal(Expr matrices) {
  Expr size = matrices.sizes().back();
  int64_t axis = matrices.rank() - 2;
  return matrices.flatten(axis, 2).gather(
      matrices.builder().iota(size) * (size + 1), axis);
}

namespace {
class Factorization {
public:
  explicit Factorization(Expr matrices)
      : factors(apply<tg::LUOp>(matrices)), order(otherResult(factors, 1)),
        pivots(takeDiagonal(factors)) {}

  /// TensorFlow finds only the singularities that leave an exact zero.
  void checkInvertible(Expr isNeeded) const {
    Expr isRegular = (magnitude(pivots) > 0).reduceAll(Reduction::min);
    factors.builder().check(isRegular | !isNeeded,
                            "the matrix is not invertible");
  }

  Expr solve(Expr rhs) const {
    checkInvertible(rhs.numElements() > 0);
    int64_t rows = rhs.rank() - 2;
    Expr lower = select(isOnDiagonal(factors), 1, factors);
    return solveUpper(factors,
                      solveLower(lower, rhs.gather(order, rows, rows)));
  }

  /// The determinant's sign, or its direction if it is complex.
  Expr sign() const {
    int64_t last = order.rank() - 1;
    Expr index = order.builder().iota(order.size(last));
    Expr inversions = toIndex((index.expand(1) < index) &
                              (order.expand(last + 1) > order.expand(last)))
                          .reduce(Reduction::sum, {last, last + 1});
    return (1 - inversions % 2 * 2).cast(pivots.dtype()) *
           tf::sign(pivots).reduce(Reduction::prod, last);
  }

  /// A sum of logarithms, where a product could overflow on the way.
  Expr logMagnitude() const {
    return log(magnitude(pivots)).reduce(Reduction::sum, pivots.rank() - 1);
  }

  Expr factors, order, pivots;
};
} // namespace

static Outputs cholesky(Node &node) {
  return apply<tg::CholeskyOp>(readSquare(node));
}

static Outputs lu(Node &node) {
  Factorization parts(readSquare(node));
  parts.checkInvertible(node.boolean(true));
  return Exprs{parts.factors, parts.order.cast(node.resultType(1))};
}

static Outputs solve(Node &node) {
  Expr matrices = readSquare(node);
  Exprs sizes = matrices.sizes();
  sizes.back() = node.ranked(1, matrices.rank()).sizes().back();
  return Factorization(adjointIf(node, "adjoint", matrices).widen())
      .solve(node.sized(1, sizes).widen())
      .cast(node.resultType());
}

static Outputs inverse(Node &node) {
  Expr matrices = adjointIf(node, "adjoint", readSquare(node)).widen();
  Expr identity = isOnDiagonal(matrices).cast(matrices.dtype());
  return Factorization(matrices)
      .solve(identity.broadcastTo(matrices.sizes()))
      .cast(node.resultType());
}

/// The batch sizes broadcast.
static Outputs triangularSolve(Node &node) {
  Expr matrices = adjointIf(node, "adjoint", readSquare(node));
  Expr rhs = node.rankedAtLeast(1, 2), size = matrices.sizes().back();
  node.check(equal(rhs.size(rhs.rank() - 2), size),
             "the right-hand side has {} rows for a matrix of {}",
             {rhs.size(rhs.rank() - 2), size});
  auto batchOf = [&](Expr x) {
    return node.index(0).broadcastTo(ArrayRef(x.sizes()).drop_back(2));
  };
  Exprs batch = max(batchOf(matrices), batchOf(rhs)).sizes();
  auto spread = [&](Expr x) {
    Exprs sizes = batch;
    sizes.append({size, x.sizes().back()});
    return x.broadcastTo(sizes);
  };
  bool isLower = node.boolAttr("lower") != node.boolAttr("adjoint");
  return (isLower ? solveLower : solveUpper)(spread(matrices), spread(rhs));
}

static Outputs determinant(Node &node) {
  Factorization parts(readSquare(node).widen());
  Expr sign = parts.sign();
  return (sign * exp(parts.logMagnitude()).cast(sign.dtype()))
      .cast(node.resultType());
}

static Outputs logDeterminant(Node &node) {
  Factorization parts(readSquare(node).widen());
  Expr logarithm = parts.logMagnitude();
  Expr isFinite = !(isNan(logarithm) | isInf(logarithm));
  Expr limit = select(logarithm > 0, logarithm,
                      -std::numeric_limits<double>::infinity());
  return Exprs{select(isFinite, parts.sign(), 0).cast(node.resultType()),
               select(isFinite, logarithm, limit).cast(node.resultType())};
}

void addSolveRules(RuleTable &table) {
  table.add("Cholesky", cholesky);
  table.add("LogMatrixDeterminant", logDeterminant);
  table.add("Lu", lu);
  table.add("MatrixDeterminant", determinant);
  table.add("MatrixInverse", inverse);
  table.add("MatrixSolve", solve);
  table.add("MatrixTriangularSolve", triangularSolve);
}

} // namespace mlir::graft::tf
