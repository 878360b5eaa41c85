// Formulas over vectors of positions, which scatters, segments, searches and
// sparse tensors share.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_POSITIONS_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_POSITIONS_H

#include "Node.h"

namespace mlir::graft::tf {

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
inline Expr nonzero(Expr mask) { return apply<tg::NonzeroOp>(mask); }
Expr topK(Expr x, Expr k);

/// The positions of a vector of signed integers in ascending order, stably.
Expr sortOrder(Expr keys);

/// The distinct rows of a matrix, in the order of their first occurrence.
struct Groups {
  /// Where each first occurs.
  Expr firsts;
  /// For each row, its position among the distinct ones.
  Expr numbers;
};
Groups group(Expr rows);

/// Column `column` of the last axis of `x`, without that axis.
Expr takeColumn(Expr x, int64_t column);

/// The row-major offsets within `sizes` of the coordinates along the last axis.
/// Those out of range fail the call, or become -1.
Expr toOffsets(Expr coordinates, ArrayRef<Expr> sizes,
               OutOfRange outOfRange = OutOfRange::Fail);

/// The reverse, for a vector of offsets.
Expr toCoordinates(Expr offsets, ArrayRef<Expr> sizes);

/// The data in `input`, which has a row for each of `indices`, with one axis
/// for them all.
Expr readRows(Node &node, unsigned input, Expr indices);

/// The attribute `bad_indices_policy`.
OutOfRange readPolicy(Node &node);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_POSITIONS_H
