#include "graft/Kernels/IndexAnalysis.h"
#include "graft/Support/ScalarBuilder.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft {

#define GEN_PASS_DEF_VULKANPASSSCALARSPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;

/// Past this, choosing among scalars costs more than an upload.
constexpr size_t maxScalars = 32;

void inlineHostArrays(Operation *kernel) {
  for (LoadOp load : getLoads(kernel)) {
    auto list = load.getArray().getDefiningOp<FromElementsOp>();
    if (!list || list.getElements().empty() ||
        list.getElements().size() > maxScalars)
      continue;
    ScalarBuilder b(load);
    Int offset = b.linearize(load.getIndices(), load.getSizes());
    Value chosen = list.getElements().front();
    for (auto [position, element] :
         llvm::drop_begin(llvm::enumerate(list.getElements())))
      chosen = b.select(offset.equals(static_cast<int64_t>(position)), element,
                        chosen);
    load.replaceAllUsesWith(chosen);
    load.erase();
  }
}

struct VulkanPassScalars : impl::VulkanPassScalarsPassBase<VulkanPassScalars> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      auto routine = dyn_cast<RoutineOp>(op);
      if (isa<GenerateOp>(op) || (routine && !routine.getHost()))
        inlineHostArrays(op);
    });
  }
};

} // namespace
} // namespace mlir::graft
