#include "graft/Conversion/Passes.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/Support/Storage.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft {

#define GEN_PASS_DEF_WIDENNARROWFLOATSPASS
#include "graft/Conversion/Passes.h.inc"

namespace {

bool holdsNarrowFloats(Value tensor) {
  return isNarrowFloat(getElementTypeOrSelf(tensor));
}

Type withFloat32(Value tensor) {
  return cast<ShapedType>(tensor.getType())
      .clone(Float32Type::get(tensor.getContext()));
}

void widen(OpOperand &operand) {
  Operation *op = operand.getOwner();
  OpBuilder b(op);
  operand.set(tg::CastOp::create(b, op->getLoc(), withFloat32(operand.get()),
                                 operand.get()));
}

/// Whether `op` looks at its operands' values, rather than just moving them.
bool computes(Operation *op) {
  if (op->hasTrait<tg::ElementwiseTrait>())
    return !isa<tg::BitcastOp, tg::SelectOp>(op);
  if (auto scatter = dyn_cast<tg::ScatterOp>(op))
    return scatter.getKind().has_value();
  return isa<tg::ArgReduceOp, tg::CholeskyOp, tg::ConvOp, tg::FindOp, tg::LUOp,
             tg::MatMulOp, tg::ReduceOp, tg::ReduceWindowOp, tg::ScanOp,
             tg::SearchSortedOp, tg::TopKOp, tg::TriangularSolveOp>(op);
}

void computeInFloat32(Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (holdsNarrowFloats(operand.get()))
      widen(operand);
  Value result = op->getResult(0);
  if (!holdsNarrowFloats(result))
    return;
  OpBuilder b(op->getContext());
  b.setInsertionPointAfter(op);
  auto rounded = tg::CastOp::create(b, op->getLoc(), result.getType(), result);
  result.replaceAllUsesExcept(rounded, rounded);
  result.setType(withFloat32(result));
}

/// TensorFlow's casts go through float32 too, so float64 is rounded twice.
void castThroughFloat32(tg::CastOp op) {
  Type from = getElementTypeOrSelf(op.getInput()),
       to = getElementTypeOrSelf(op.getType());
  if ((isNarrowFloat(from) || isNarrowFloat(to)) && from != to &&
      !from.isF32() && !to.isF32())
    widen(op.getInputMutable());
}

struct WidenNarrowFloats : impl::WidenNarrowFloatsPassBase<WidenNarrowFloats> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      if (auto cast = dyn_cast<tg::CastOp>(op))
        castThroughFloat32(cast);
      else if (computes(op))
        computeInFloat32(op);
    });
  }
};

} // namespace
} // namespace mlir::graft
