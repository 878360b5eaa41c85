#ifndef GRAFT_LIB_TARGET_CPU_REDUCTIONLOOPS_H
#define GRAFT_LIB_TARGET_CPU_REDUCTIONLOOPS_H

#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Support/ScalarBuilder.h"

namespace mlir::graft::cpu {

/// Emits the loops of one reduction, over running totals. A long sum of floats
/// is taken in blocks, since one running total would come to swallow its terms.
class ReductionLoops {
public:
  /// `hasRoom` says whether there are registers for a second set of totals.
  ReductionLoops(ScalarBuilder &b, kernel::ReduceOp reduce, bool hasRoom);

  /// A loop from zero to `end`.
  Values loop(Value end, int64_t step, ValueRange totals,
              function_ref<Values(Int, ValueRange)> body) const;

  /// Runs `sweep`, which covers the reduction's last axis, within loops over
  /// the `outerExtents`. It keeps `copies` vectors for each of `count` results,
  /// to hide their latency, and those are combined at the end.
  Values run(ValueRange outerExtents, int64_t count, int64_t copies,
             int64_t lanes,
             function_ref<Values(ValueRange, ValueRange)> sweep) const;

private:
  Values nest(ValueRange extents, ValueRange totals,
              function_ref<Values(ValueRange, ValueRange)> body) const;

  ScalarBuilder &b;
  kernel::Combiner combiner;
  Type type;
  bool inBlocks;
};

} // namespace mlir::graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_REDUCTIONLOOPS_H
