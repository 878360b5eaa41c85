#include "Rounding.h"

#include "graft/Kernels/Math/Real.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::graft::vulkan {

using namespace arith;
using elementary::Real;

/// Whether `value` is rounded to a whole number, after at most `steps` ops that
/// scale, shift or clamp it.
static bool becomesWhole(Value value, int steps) {
  return llvm::any_of(value.getUsers(), [&](Operation *user) {
    if (isa<FPToSIOp, FPToUIOp, math::CeilOp, math::FloorOp, math::RoundEvenOp>(
            user))
      return true;
    return steps > 0 &&
           isa<AddFOp, math::AbsFOp, MaximumFOp, MinimumFOp, MulFOp, NegFOp,
               SelectOp, SubFOp>(user) &&
           becomesWhole(user->getResult(0), steps - 1);
  });
}

/// Starts from a GPU's estimate on every device, so that tests in software see
/// whether the correction works.
static Real divideAccurately(Real x, Real y) {
  Real reciprocal = 1 / y, estimate = x * reciprocal;
  elementary::Pair product = exactProduct(estimate, y);
  Real corrected = estimate + (x - product.high - product.low) * reciprocal;
  // Within this range no step overflows, and none is flushed to zero.
  auto isModerate = [](Real z) {
    return (abs(z) > 0x1p-50) & (abs(z) < 0x1p50);
  };
  return select(isModerate(x) & isModerate(y), corrected, x / y);
}

void correctQuotients(Operation *shader) {
  SmallVector<DivFOp> divisions;
  shader->walk([&](DivFOp op) {
    if (op.getType().isF32() && becomesWhole(op, /*steps=*/4))
      divisions.push_back(op);
  });
  for (DivFOp op : divisions) {
    ScalarBuilder b(op);
    op.replaceAllUsesWith(
        Value(divideAccurately({b, op.getLhs()}, {b, op.getRhs()})));
    op.erase();
  }
}

void expandFloat64Rounding(Operation *shader) {
  shader->walk([](math::RoundEvenOp op) {
    if (!op.getType().isF64())
      return;
    ScalarBuilder b(op);
    // From here up there are only whole numbers, so a sum with it rounds.
    constexpr double whole = 0x1p52;
    Real x(b, op.getOperand()), size = abs(x);
    op.replaceAllUsesWith(
        Value(select(size < whole, timesSignOf(size + whole - whole, x), x)));
    op.erase();
  });
}

} // namespace mlir::graft::vulkan
