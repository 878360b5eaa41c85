#ifndef GRAFT_LIB_TARGET_CPU_SCHEDULE_H
#define GRAFT_LIB_TARGET_CPU_SCHEDULE_H

#include "Tile.h"
#include "Vectorizer.h"

#include <memory>

namespace mlir::graft::cpu {

/// Cuts a kernel into work items for the thread pool, and lays out the loops of
/// one item. Each result is computed by one item in one order, so the number of
/// threads never changes its bits.
class Schedule {
public:
  virtual ~Schedule() = default;

  /// The extents of the items' own index space, for a kernel of `extents`.
  /// There is at least one.
  virtual Values getItemExtents(ScalarBuilder &b, ValueRange extents) const = 0;

  /// Emits the items [begin, end) of the last axis, at `outer` on the others.
  virtual void emitItems(KernelFrame &frame, ValueRange outer, Int begin,
                         Int end) const = 0;
};

/// Walks rows, with vectors along the last axis.
std::unique_ptr<Schedule> createRowSchedule(kernel::GenerateOp kernel);

/// Walks squares. Null unless `kernel` reads an array transposed.
std::unique_ptr<Schedule> createTransposingSchedule(kernel::GenerateOp kernel,
                                                    int64_t laneCount);

/// Reduces a register tile of results at a time.
std::unique_ptr<Schedule> createTiledSchedule(Tile tile, int64_t laneCount);

} // namespace mlir::graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_SCHEDULE_H
