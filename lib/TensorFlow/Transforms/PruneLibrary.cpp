#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_PRUNELIBRARYPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

namespace {

struct PruneLibraryPass : impl::PruneLibraryPassBase<PruneLibraryPass> {
  void runOnOperation() override {
    SymbolTable library(getOperation());
    SetVector<Operation *> reached;
    auto reach = [&](StringRef name) {
      if (Operation *function = library.lookup(name))
        reached.insert(function);
    };

    reached.insert_range(getEntries(getOperation()));
    for (size_t i = 0; i < reached.size(); ++i) {
      if (auto function = dyn_cast<tg::FunctionOp>(reached[i]))
        pruneNodes(*function.getBody());
      reached[i]->walk([&](tg::NodeOp node) {
        reach(node.getOpType());
        node.getNodeAttrs().walk(
            [&](FlatSymbolRefAttr callee) { reach(callee.getValue()); });
      });
    }

    for (tg::FunctionOp function :
         llvm::make_early_inc_range(getOperation().getOps<tg::FunctionOp>()))
      if (!reached.contains(function))
        function.erase();
  }
};

} // namespace
} // namespace mlir::graft::tf
