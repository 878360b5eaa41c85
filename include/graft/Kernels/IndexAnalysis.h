#ifndef GRAFT_KERNELS_INDEXANALYSIS_H
#define GRAFT_KERNELS_INDEXANALYSIS_H

#include "graft/Kernels/IR/KernelOps.h"

namespace mlir::graft::kernel {

/// How a value changes when one index grows by one.
enum class Step : uint8_t {
  None,
  /// By one, or else not at all because of a broadcast.
  One,
  Irregular,
};

/// Answers how the values in one kernel depend on its indices. It caches, so it
/// is good until the values that it was asked about change.
class IndexAnalysis {
public:
  explicit IndexAnalysis(GenerateOp kernel) : kernel(kernel) {}

  /// The indices, of the kernel or of a reduction, that `value` depends on.
  SmallVector<Value, 4> getIndices(Value value);

  bool dependsOn(Value value, Value index) {
    return llvm::is_contained(getIndices(value), index);
  }

  Step getStep(Value value, Value index);

  /// How the address that `load` reads changes with `index`.
  Step getAddressStep(LoadOp load, Value index);

  /// The cost of those ops in `op` that depend on `index`.
  int64_t estimateCostAlong(Operation *op, Value index);

  /// Whether `reduce` is the same along the kernel's last axis, and so runs
  /// once for each row rather than once for each element.
  bool isPerRow(ReduceOp reduce);

private:
  GenerateOp kernel;
  DenseMap<Value, SmallVector<Value, 4>> cache;
};

/// The loads within `op`, at any depth.
SmallVector<LoadOp> getLoads(Operation *op);

/// The rough cost of `op` itself, in units of one addition. Index arithmetic is
/// free, since it folds into addresses.
int64_t estimateCost(Operation *op);
/// The same with all that `op` holds, each counted once.
int64_t estimateTotalCost(Operation *op);

} // namespace mlir::graft::kernel

#endif // GRAFT_KERNELS_INDEXANALYSIS_H
