// The formulas that TensorFlow's ops and the derivatives of typed ops share.

#ifndef GRAFT_DIALECT_TG_TRANSFORMS_FORMULAS_H
#define GRAFT_DIALECT_TG_TRANSFORMS_FORMULAS_H

#include "graft/Dialect/TG/Transforms/Expr.h"

namespace mlir::graft {

using tg::Reduction;

inline Expr toIndex(Expr x) { return x.cast(x.builder().ops.getI64Type()); }
inline Expr toReal(Expr x) { return x.cast(x.builder().ops.getF32Type()); }
inline Expr toVector(Expr x) { return x.flatten(0, x.rank()); }

/// Result `number` of the op that gave `first`.
inline Expr otherResult(Expr first, unsigned number) {
  return first.builder().wrap(Value(first).getDefiningOp()->getResult(number));
}

/// The lowest finite number of the element type of `x`, and the highest.
Expr lowest(Expr x);
Expr highest(Expr x);

enum class OutOfRange : uint8_t { Fail, Drop };

/// `tg.scatter`. Without a `kind`, the updates replace the rows.
Expr scatter(std::optional<Reduction> kind, Expr rows, Expr indices,
             Expr updates, OutOfRange outOfRange = OutOfRange::Fail);

/// Scatters into `count` rows of the scalar `start`.
Expr collect(std::optional<Reduction> kind, Expr start, Expr count,
             Expr indices, Expr updates,
             OutOfRange outOfRange = OutOfRange::Fail);

/// How often each number in [0, `count`) is among `indices`.
Expr countOccurrences(Expr indices, Expr count);

/// One more than the greatest of `indices`, and at least 0.
Expr countNeeded(Expr indices);

/// Moves each element one place on along `axis`, and puts `first` in front.
Expr shift(Expr x, int64_t axis, Expr first);

Expr scan(Reduction kind, Expr x, int64_t axis);

inline Expr zerosLike(Expr x) { return x.like(0).broadcastTo(x.sizes()); }

/// `length` unset elements, without a limit. By default it is a `!tg.list`.
Expr createList(Expr length, Type type = {});
/// A list holds complex numbers as real ones, with a last axis of 2.
Expr toListElement(Expr x);
Expr fromListElement(Expr stored, Type dtype);

/// The conjugate transposes of matrices.
Expr adjoint(Expr matrices);
/// For each element of one of the matrices, its row less its column.
Expr distanceBelowDiagonal(Expr matrices);
inline Expr isOnDiagonal(Expr matrices) {
  return equal(distanceBelowDiagonal(matrices), 0);
}
inline Expr matMul(Expr x, Expr y) { return apply<tg::MatMulOp>(x, y); }
Expr solveLower(Expr matrices, Expr rhs);
Expr solveUpper(Expr matrices, Expr rhs);

/// The Bernoulli numbers B2, B4, B6 and so on.
inline constexpr std::array kBernoulli = {
    1.0 / 6,       -1.0 / 30,       1.0 / 42,      -1.0 / 30,
    5.0 / 66,      -691.0 / 2730,   7.0 / 6,       -3617.0 / 510,
    43867.0 / 798, -174611.0 / 330, 854513.0 / 138};

/// The coefficients start at the constant term.
Expr polynomial(Expr x, ArrayRef<double> coefficients);
/// Whether the gamma function has a pole at `x`.
inline Expr isPole(Expr x) { return (x <= 0) & equal(x, floor(x)); }
/// For f32 and f64.
Expr digamma(Expr x);

/// `dx`, which is `dy` times a slope, but 0 where `dy` is 0 and the slope is
/// not finite.
inline Expr unlessZero(Expr dy, Expr dx) {
  return select(equal(dy, 0) & isNan(dx), 0, dx);
}

} // namespace mlir::graft

#endif // GRAFT_DIALECT_TG_TRANSFORMS_FORMULAS_H
