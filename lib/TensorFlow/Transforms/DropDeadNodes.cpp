#include "graft/Dialect/TG/IR/LoopLiveness.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_DROPDEADNODESPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

/// Whether running `op` does nothing but run its inputs.
static bool isInert(Operation *op) {
  return isNode(op, "Const") || isNode(op, "ControlTrigger") ||
         isNode(op, "Identity") || isNode(op, "NoOp");
}

/// Such ops declare their own effects.
static bool isTyped(Operation *op) {
  return !isa<tg::NodeOp, tg::CaseOp, tg::IfOp, tg::WhileOp>(op) &&
         !op->hasTrait<OpTrait::IsTerminator>();
}

/// Stops updating the variables that nothing needs. They stay in the loop, so
/// that the others keep their numbers.
static void freezeDeadVariables(tg::WhileOp loop) {
  auto stopAtKept = [](Operation *op) {
    return op->hasAttr(kKeepAttr) || isTyped(op) ? WalkResult::interrupt()
                                                 : WalkResult::advance();
  };
  tg::LoopLiveness liveness(loop, [&](Operation *op) {
    return op->walk(stopAtKept).wasInterrupted();
  });
  for (unsigned index : liveness.getDeadVariables().set_bits())
    loop.getYieldOp().setOperand(index, loop.getBody().getArgument(index));
}

/// Erases what is dead, users first. Says whether any op in `block` must run.
static bool sweep(Block &block) {
  bool anyMustRun = false;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(
           llvm::reverse(block.without_terminator())))) {
    Attribute keep = op->removeDiscardableAttr(kKeepAttr);
    if (keep && isInert(op)) {
      for (Value input : op->getOperands())
        if (Operation *source = input.getDefiningOp())
          source->setDiscardableAttr(kKeepAttr, keep);
      keep = nullptr;
    }
    if (tg::isConditional(op) && !keep) {
      IRRewriter rewriter(op);
      op = tg::removeUnusedResults(op, rewriter);
    }
    if (auto loop = dyn_cast<tg::WhileOp>(op); loop && !keep)
      freezeDeadVariables(loop);

    bool mustRun = keep || isTyped(op);
    for (Region &region : op->getRegions())
      for (Block &inner : region)
        mustRun |= sweep(inner);
    if (!mustRun && op->use_empty())
      op->erase();
    anyMustRun |= mustRun;
  }
  return anyMustRun;
}

namespace {

struct DropDeadNodesPass : impl::DropDeadNodesPassBase<DropDeadNodesPass> {
  void runOnOperation() override {
    for (Block &block : getOperation().getBody())
      sweep(block);
  }
};

} // namespace
} // namespace mlir::graft::tf
