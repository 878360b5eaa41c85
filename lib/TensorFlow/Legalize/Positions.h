// Formulas over vectors of positions, which scatters, segments, searches and
// sparse tensors share.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_POSITIONS_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_POSITIONS_H

#include "Node.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

namespace mlir::graft::tf {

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
