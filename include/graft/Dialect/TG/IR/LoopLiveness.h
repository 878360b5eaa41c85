#ifndef GRAFT_DIALECT_TG_IR_LOOPLIVENESS_H
#define GRAFT_DIALECT_TG_IR_LOOPLIVENESS_H

#include "graft/Dialect/TG/IR/TGOps.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::graft::tg {

/// What a loop must keep: all that its condition, its used results and the ops
/// that `mustRun` depend on, over any number of trips.
class LoopLiveness {
public:
  LoopLiveness(WhileOp loop, function_ref<bool(Operation *)> mustRun);

  const llvm::BitVector &getDeadVariables() const { return deadVariables; }
  bool isLive(Operation *op) const { return liveOps.contains(op); }

private:
  void markOp(Operation *op);
  void markVariable(unsigned index);
  void markValue(Value value);

  WhileOp loop;
  llvm::BitVector deadVariables;
  DenseSet<Operation *> liveOps;
  SmallVector<Value> pending;
};

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_IR_LOOPLIVENESS_H
