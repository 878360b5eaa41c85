#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::tg {

#define GEN_PASS_DEF_SINKLISTUPDATESPASS
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

namespace {

/// The ops in the block of `op` that use `value`, at any depth.
SmallVector<Operation *> getUsersBeside(Operation *op, Value value) {
  SmallVector<Operation *> users;
  for (Operation *user : value.getUsers())
    if (Operation *sibling = op->getBlock()->findAncestorOpInBlock(*user))
      users.push_back(sibling);
  return users;
}

/// Moves `op` past the other users of its lists, as far as its own users allow.
void sink(Operation *op) {
  Operation *lastReader = op;
  op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands())
      if (isa<ListType>(operand.getType()))
        for (Operation *user : getUsersBeside(op, operand))
          if (lastReader->isBeforeInBlock(user))
            lastReader = user;
  });
  if (lastReader == op)
    return;
  Operation *next = lastReader->hasTrait<OpTrait::IsTerminator>()
                        ? lastReader
                        : lastReader->getNextNode();
  for (Value result : op->getResults())
    for (Operation *user : getUsersBeside(op, result))
      if (user->isBeforeInBlock(next))
        next = user;
  op->moveBefore(next);
}

struct SinkListUpdates : impl::SinkListUpdatesPassBase<SinkListUpdates> {
  void runOnOperation() override {
    SmallVector<Operation *> updates;
    getOperation().walk([&](Operation *op) {
      if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<ListType>) &&
          !isa<ListReadOp, ListZerosLikeOp>(op) && isMemoryEffectFree(op))
        updates.push_back(op);
    });
    llvm::for_each(llvm::reverse(updates), sink);
  }
};

} // namespace
} // namespace mlir::graft::tg
