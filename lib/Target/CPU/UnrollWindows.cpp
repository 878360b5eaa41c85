#include "Tile.h"

#include "graft/Kernels/Builders.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft {

#define GEN_PASS_DEF_CPUUNROLLWINDOWSPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;

constexpr int64_t maxTerms = 25;
constexpr int64_t maxUnrolledCost = 4 * maxTerms;

void unrollWindow(GenerateOp kernel) {
  IndexAnalysis analysis(kernel);
  ReduceOp reduce = cpu::getElementReduction(kernel, analysis);
  if (!reduce || kernel.getIndices().empty())
    return;
  int64_t terms = getConstantProduct(reduce.getExtents()).value_or(INT64_MAX);
  Value column = kernel.getIndices().back();
  if (terms > maxTerms ||
      terms * analysis.estimateCostAlong(reduce, column) > maxUnrolledCost ||
      !llvm::all_of(getLoads(reduce), [&](LoadOp load) {
        return analysis.getAddressStep(load, column) == Step::One;
      }))
    return;
  ScalarBuilder b(reduce);
  IRMapping mapping;
  reduce.replaceAllUsesWith(unrollReduce(b, reduce, mapping));
  reduce.erase();
}

struct CPUUnrollWindows : impl::CPUUnrollWindowsPassBase<CPUUnrollWindows> {
  void runOnOperation() override { getOperation().walk(unrollWindow); }
};

} // namespace
} // namespace mlir::graft
