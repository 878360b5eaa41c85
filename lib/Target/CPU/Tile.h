#ifndef GRAFT_LIB_TARGET_CPU_TILE_H
#define GRAFT_LIB_TARGET_CPU_TILE_H

#include "graft/Kernels/IndexAnalysis.h"

namespace mlir::graft::cpu {

/// The block of a kernel's results that is reduced at once, in registers:
/// `rows` rows of `vectors` vectors along the last axis.
struct Tile {
  /// How many axes before the last make up the rows. Any before those are
  /// batch axes.
  int64_t rowAxes = 0;
  int64_t rows = 1;
  int64_t vectors = 1;
  /// The height of a second tile, for when no more rows are left; or 0.
  int64_t shortRows = 0;
  /// Whether each vector lies along the reduction instead, and gives one
  /// result.
  bool isDot = false;

  /// The results in each vector.
  int64_t getColumnLanes(int64_t lanes) const { return isDot ? 1 : lanes; }

  static std::optional<Tile> of(kernel::GenerateOp kernel);
  void attachTo(kernel::GenerateOp kernel) const;
};

/// Marks the load of an operand that was laid out in panels for a tile.
inline constexpr StringLiteral packedAttrName = "graft.packed";

/// The elements in each vector of `kernel`.
int64_t getLaneCount(kernel::GenerateOp kernel, int64_t vectorBytes);

/// The reduction that `kernel` runs for each element, if it has one.
kernel::ReduceOp getElementReduction(kernel::GenerateOp kernel,
                                     kernel::IndexAnalysis &analysis);

} // namespace mlir::graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_TILE_H
