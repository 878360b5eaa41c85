#include "graft/TensorFlow/Gradients.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_WATCHINPUTSPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

namespace {

struct WatchInputsPass : impl::WatchInputsPassBase<WatchInputsPass> {
  void runOnOperation() override {
    SetVector<Value> inputs(llvm::from_range,
                            findDifferentiatedInputs(getOperation()));
    OpBuilder builder(&getContext());
    for (Value x : inputs) {
      Type element = getElementTypeOrSelf(x);
      if (isa<tg::RefType, tg::ResourceType>(element))
        continue;
      builder.setInsertionPointAfterValue(x);
      Value watched = createNode(builder, x.getLoc(), kWatchOp, x, element);
      x.replaceAllUsesExcept(watched, watched.getDefiningOp());
    }
  }
};

} // namespace
} // namespace mlir::graft::tf
