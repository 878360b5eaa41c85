#include "graft/Conversion/Passes.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::graft {

#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#include "graft/Conversion/Passes.h.inc"

namespace {

/// Whether running `op` less often saves anything. Views fold into their
/// readers, and LLVM moves scalars itself.
bool takesWork(Operation *op) {
  if (isa<tg::AssertOp, tg::BroadcastToOp, tg::ConstantOp, tg::DimOp,
          tg::EnsureShapeOp, tg::IotaOp, tg::ReshapeOp, tg::SliceOp>(op))
    return false;
  auto isLarge = [](Type type) {
    constexpr int64_t fewElements = 16;
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor &&
           (!tensor.hasStaticShape() || tensor.getNumElements() > fewElements);
  };
  return op->getNumRegions() > 0 ||
         llvm::any_of(op->getOperandTypes(), isLarge) ||
         llvm::any_of(op->getResultTypes(), isLarge);
}

/// Whether running `op` again with the same operands changes nothing.
bool isRepeatable(Operation &op) {
  return isa<tg::AssertOp>(op) || isMemoryEffectFree(&op);
}

/// The ops directly in `block` that give the same tensors on every trip.
SetVector<Operation *> findInvariants(Block *block) {
  SetVector<Operation *> invariants;
  for (Operation &op : block->without_terminator()) {
    SetVector<Value> used(op.operand_begin(), op.operand_end());
    getUsedValuesDefinedAbove(op.getRegions(), used);
    if (llvm::all_of(used,
                     [&](Value value) {
                       return value.getParentBlock() != block ||
                              invariants.contains(value.getDefiningOp());
                     }) &&
        llvm::all_of(op.getResultTypes(), llvm::IsaPred<TensorType>) &&
        isRepeatable(op))
      invariants.insert(&op);
  }
  return invariants;
}

/// Emits the condition of `loop` for its initial values.
Value buildFirstCondition(OpBuilder &b, tg::WhileOp loop) {
  IRMapping mapping;
  mapping.map(loop.getCondBlock()->getArguments(), loop.getInits());
  for (Operation &op : loop.getCondBlock()->without_terminator()) {
    SmallVector<Value> folded;
    if (Operation *copy = b.clone(op, mapping);
        succeeded(b.tryFold(copy, folded)) && !folded.empty()) {
      mapping.map(op.getResults(), folded);
      copy->erase();
    }
  }
  return mapping.lookupOrDefault(loop.getConditionOp().getCondition());
}

/// Puts `loop` in a branch that is taken only if it makes a trip.
void guard(tg::WhileOp loop) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  Value runs = buildFirstCondition(b, loop);
  if (matchPattern(runs, m_One()))
    return;
  auto branches = tg::IfOp::create(b, loop.getResultTypes(), runs);
  loop->replaceAllUsesWith(branches);
  loop->moveBefore(branches.getThenBlock(), branches.getThenBlock()->end());
  b.setInsertionPointAfter(loop);
  tg::YieldOp::create(b, loop.getResults());
  b.setInsertionPointToEnd(branches.getElseBlock());
  tg::YieldOp::create(b, loop.getInits());
}

void hoist(tg::WhileOp loop) {
  // The condition runs at least once, so nothing need guard its ops.
  for (Operation *op : findInvariants(loop.getCondBlock()))
    op->moveBefore(loop);

  SetVector<Operation *> invariants = findInvariants(loop.getBodyBlock());
  if (llvm::none_of(invariants, takesWork) ||
      !llvm::all_of(*loop.getCondBlock(), isRepeatable))
    return;
  guard(loop);
  for (Operation *op : invariants)
    op->moveBefore(loop);
}

struct HoistInvariants : impl::HoistInvariantsPassBase<HoistInvariants> {
  void runOnOperation() override {
    SmallVector<tg::WhileOp> loops;
    getOperation().walk([&](tg::WhileOp loop) { loops.push_back(loop); });
    llvm::for_each(loops, hoist);
  }
};

} // namespace
} // namespace mlir::graft
