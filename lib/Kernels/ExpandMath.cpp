#include "graft/Kernels/Math/Functions.h"
#include "graft/Kernels/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DEF_EXPANDMATHPASS
#include "graft/Kernels/Passes.h.inc"

namespace {

using elementary::Real;

/// The functions whose upstream float32 approximations are cheaper than ours,
/// nearly as accurate, and right at NaN, infinity and zero.
bool isApproximatedUpstream(StringRef name) {
  return llvm::is_contained({"math.log", "math.log1p"}, name);
}

using Definition = std::function<Real(ScalarBuilder &, ValueRange)>;

class Library {
public:
  Library() {
    add<arith::RemFOp>(elementary::fmod);
    add<math::AcosOp>(elementary::acos);
    add<math::AcoshOp>(elementary::acosh);
    add<math::AsinOp>(elementary::asin);
    add<math::AsinhOp>(elementary::asinh);
    add<math::AtanOp>(elementary::atan);
    add<math::AtanhOp>(elementary::atanh);
    add<math::CosOp>(elementary::cos);
    add<math::CoshOp>(elementary::cosh);
    add<math::ErfOp>(elementary::erf);
    add<math::ErfcOp>(elementary::erfc);
    add<math::ExpOp>(elementary::exp);
    add<math::ExpM1Op>(elementary::expm1);
    add<math::LogOp>(elementary::log);
    add<math::Log1pOp>(elementary::log1p);
    add<math::PowFOp>(elementary::pow);
    add<math::SinOp>(elementary::sin);
    add<math::SinhOp>(elementary::sinh);
    add<math::TanOp>(elementary::tan);
    add<math::TanhOp>(elementary::tanh);
  }

  /// Replaces `op` if it is a function that is not left to upstream.
  LogicalResult expand(Operation *op) const {
    StringRef name = op->getName().getStringRef();
    auto definition = definitions.find(name);
    if (definition == definitions.end())
      return success();
    Type type = op->getResult(0).getType();
    if (!type.isF32() && !type.isF64())
      return emitError(op->getLoc())
             << op->getName().stripDialect() << " is supported in float32 and "
             << "float64, and this needs it in " << type;
    if (type.isF32() && isApproximatedUpstream(name))
      return success();
    ScalarBuilder b(op);
    op->getResult(0).replaceAllUsesWith(
        definition->second(b, op->getOperands()));
    op->erase();
    return success();
  }

private:
  template <typename Op>
  void add(Real (*function)(Real)) {
    definitions[Op::getOperationName()] = [=](ScalarBuilder &b, ValueRange x) {
      return function({b, x[0]});
    };
  }

  template <typename Op>
  void add(Real (*function)(Real, Real)) {
    definitions[Op::getOperationName()] = [=](ScalarBuilder &b, ValueRange x) {
      return function({b, x[0]}, {b, x[1]});
    };
  }

  llvm::StringMap<Definition> definitions;
};

struct ExpandMath : impl::ExpandMathPassBase<ExpandMath> {
  void runOnOperation() override {
    Library library;
    WalkResult expanded = getOperation().walk(
        [&](Operation *op) -> WalkResult { return library.expand(op); });
    if (expanded.wasInterrupted())
      return signalPassFailure();

    RewritePatternSet patterns(&getContext());
    populateMathPolynomialApproximationPatterns(patterns,
                                                isApproximatedUpstream);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::kernel
