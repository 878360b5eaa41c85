#ifndef GRAFT_LIB_TARGET_CPU_TILE_H
#define GRAFT_LIB_TARGET_CPU_TILE_H

#include "graft/Kernels/IndexAnalysis.h"

namespace mlir::graft::cpu {

/// The block of a kernel's results that is reduced at once, in registers:
/// `rows` rows of `vectors` vectors along the last axis.
struct Tile {
  /// How many axes before the last make up the rows. Any before those are
  /// batch axes.
  int64_t rowAxes;
  int64_t rows;
  int64_t vectors;

  static std::optional<Tile> of(kernel::GenerateOp kernel);
  void attachTo(kernel::GenerateOp kernel) const;
};

/// The elements in each vector of `kernel`.
int64_t getLaneCount(kernel::GenerateOp kernel, int64_t vectorBytes);

/// The reduction that `kernel` runs for each element, if it has one.
kernel::ReduceOp getElementReduction(kernel::GenerateOp kernel,
                                     kernel::IndexAnalysis &analysis);

} // namespace mlir::graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_TILE_H
