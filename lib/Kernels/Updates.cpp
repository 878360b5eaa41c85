#include "Updates.h"

#include "graft/Kernels/IndexAnalysis.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft::kernel {

static void sinkUpdate(RoutineOp routine) {
  Block *block = routine->getBlock();
  Operation *first = block->getTerminator();
  for (Operation *user : routine->getUsers())
    if (Operation *op = block->findAncestorOpInBlock(*user);
        op->isBeforeInBlock(first))
      first = op;
  routine->moveBefore(first);
}

void sinkUpdates(Operation *function) {
  SmallVector<RoutineOp> updates;
  function->walk([&](RoutineOp op) {
    if (!op.getInits().empty() && op->getParentOfType<scf::WhileOp>())
      updates.push_back(op);
  });
  llvm::for_each(llvm::reverse(updates), sinkUpdate);
}

bool crossesUpdate(GenerateOp producer, GenerateOp consumer) {
  Block *block = producer->getBlock();
  Operation *reader = block->findAncestorOpInBlock(*consumer);
  auto isUpdateBetween = [&](Operation *user) {
    Operation *update =
        isa<RoutineOp>(user) ? block->findAncestorOpInBlock(*user) : nullptr;
    return update && producer->isBeforeInBlock(update) &&
           !reader->isBeforeInBlock(update);
  };
  return producer->getParentOfType<scf::WhileOp>() &&
         llvm::any_of(getLoads(producer), [&](LoadOp load) {
           // A view may be inlined later, and bring its own array along.
           Value array = load.getArray();
           auto view = array.getDefiningOp<GenerateOp>();
           auto source =
               view ? view.getYielded().getDefiningOp<LoadOp>() : nullptr;
           return llvm::any_of(array.getUsers(), isUpdateBetween) ||
                  (source &&
                   llvm::any_of(source.getArray().getUsers(), isUpdateBetween));
         });
}

} // namespace mlir::graft::kernel
