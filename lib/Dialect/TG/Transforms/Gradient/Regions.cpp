#include "Regions.h"

namespace mlir::graft::tg {

Operation *appendResults(Operation *op, TypeRange types) {
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  state.addTypes(types);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *successor = OpBuilder(op).create(state);
  op->replaceAllUsesWith(successor->getResults().drop_back(types.size()));
  op->erase();
  return successor;
}

WhileOp appendVariables(WhileOp loop, ValueRange inits) {
  for (Value init : inits) {
    loop.getCond().addArgument(init.getType(), loop.getLoc());
    appendYielded(loop.getBodyBlock(),
                  loop.getBody().addArgument(init.getType(), loop.getLoc()));
  }
  loop.getInitsMutable().append(inits);
  return cast<WhileOp>(appendResults(loop, inits.getTypes()));
}

void appendYielded(Block *block, ValueRange values) {
  cast<YieldOp>(block->getTerminator()).getValuesMutable().append(values);
}

SmallVector<Value> getValuesTaken(Block *owner, Block *user) {
  DenseSet<Value> used;
  user->walk([&](Operation *op) { used.insert_range(op->getOperands()); });
  SmallVector<Value> taken(owner->getArguments());
  for (Operation &op : *owner)
    llvm::append_range(taken, op.getResults());
  llvm::erase_if(taken, [&](Value value) { return !used.contains(value); });
  return taken;
}

void replaceUsesWithin(Block *block, Value from, Value to) {
  from.replaceUsesWithIf(to, [&](OpOperand &use) {
    return block->findAncestorOpInBlock(*use.getOwner()) != nullptr;
  });
}

void eraseUnused(Block &block) {
  PatternRewriter rewriter(block.getParentOp()->getContext());
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(
           llvm::reverse(block.without_terminator())))) {
    if (isOpTriviallyDead(op)) {
      op->erase();
      continue;
    }
    if (isConditional(op))
      op = removeUnusedResults(op, rewriter);
    for (Region &region : op->getRegions())
      eraseUnused(region.front());
    if (auto loop = dyn_cast<WhileOp>(op)) {
      Block *body = loop.getBodyBlock();
      // Each variable that goes may leave an inner loop with one to spare.
      while (succeeded(
          WhileOp::canonicalize(cast<WhileOp>(body->getParentOp()), rewriter)))
        eraseUnused(*body);
    }
  }
}

} // namespace mlir::graft::tg
