#include "graft/Kernels/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DEF_EXPANDMATHPASS
#include "graft/Kernels/Passes.h.inc"

namespace {

/// The functions whose upstream float32 approximations are within 4 ulp, and
/// right at NaN, infinity and zero. Its sin, cos, atan and erfc are not.
bool isApproximated(StringRef name) {
  return llvm::is_contained({"math.exp", "math.expm1", "math.log", "math.log1p",
                             "math.tanh", "math.erf"},
                            name);
}

struct ExpandMath : impl::ExpandMathPassBase<ExpandMath> {
  void runOnOperation() override {
    WalkResult checked = getOperation().walk([](Operation *op) {
      if (!isApproximated(op->getName().getStringRef()) ||
          op->getResult(0).getType().isF32())
        return WalkResult::advance();
      emitError(op->getLoc())
          << op->getName().stripDialect() << " is supported in float32 alone, "
          << "and this needs it in " << op->getResult(0).getType();
      return WalkResult::interrupt();
    });
    if (checked.wasInterrupted())
      return signalPassFailure();

    RewritePatternSet patterns(&getContext());
    populateMathPolynomialApproximationPatterns(patterns, isApproximated);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::kernel
