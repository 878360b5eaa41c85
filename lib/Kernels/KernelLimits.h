#ifndef GRAFT_LIB_KERNELS_KERNELLIMITS_H
#define GRAFT_LIB_KERNELS_KERNELLIMITS_H

#include "graft/Kernels/IR/KernelOps.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace mlir::graft::kernel {

/// Whether `consumer` stays small enough with `copies` of `producer` in it.
inline bool fitsLimits(GenerateOp producer, GenerateOp consumer,
                       size_t copies) {
  // Bounds compile time and register pressure.
  constexpr size_t maxKernelOps = 256;
  // Stays within the storage buffers that any current GPU can bind.
  constexpr size_t maxKernelArrays = 12;
  size_t ops = 0;
  llvm::SmallPtrSet<Value, 16> arrays;
  for (auto [kernel, times] : {std::pair(producer, copies), {consumer, 1}}) {
    kernel.walk([&, times = times](Operation *op) {
      ops += times;
      if (auto load = dyn_cast<LoadOp>(op))
        arrays.insert(load.getArray());
    });
  }
  arrays.erase(producer.getResult());
  return ops <= maxKernelOps && arrays.size() <= maxKernelArrays;
}

} // namespace mlir::graft::kernel

#endif // GRAFT_LIB_KERNELS_KERNELLIMITS_H
