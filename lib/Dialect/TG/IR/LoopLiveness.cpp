#include "graft/Dialect/TG/IR/LoopLiveness.h"

namespace mlir::graft::tg {

LoopLiveness::LoopLiveness(WhileOp loop,
                           function_ref<bool(Operation *)> mustRun)
    : loop(loop), deadVariables(loop.getNumResults(), true) {
  markOp(loop.getConditionOp());
  for (Region *region : loop.getRegions())
    for (Operation &op : region->front().without_terminator())
      if (mustRun(&op))
        markOp(&op);
  for (OpResult result : loop.getResults())
    if (!result.use_empty())
      markVariable(result.getResultNumber());
  while (!pending.empty())
    markValue(pending.pop_back_val());
}

void LoopLiveness::markOp(Operation *op) {
  if (liveOps.insert(op).second)
    op->walk([&](Operation *nested) {
      llvm::append_range(pending, nested->getOperands());
    });
}

void LoopLiveness::markVariable(unsigned index) {
  if (deadVariables[index])
    pending.push_back(loop.getYieldOp().getOperand(index));
  deadVariables.reset(index);
}

void LoopLiveness::markValue(Value value) {
  if (value.getParentBlock()->getParentOp() != loop)
    return;
  if (auto variable = dyn_cast<BlockArgument>(value))
    markVariable(variable.getArgNumber());
  else
    markOp(value.getDefiningOp());
}

} // namespace mlir::graft::tg
