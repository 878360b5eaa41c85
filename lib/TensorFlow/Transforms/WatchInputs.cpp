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
    for (auto [number, x] : llvm::enumerate(inputs)) {
      Type element = getElementTypeOrSelf(x);
      if (isa<tg::RefType, tg::ResourceType>(element))
        continue;
      builder.setInsertionPointAfterValue(x);
      Value watched = createNode(builder, x.getLoc(), kWatchOp, x, element);
      watched.setType(x.getType());
      auto node = watched.getDefiningOp<tg::NodeOp>();
      // No other node's name has a colon.
      node.setNodeName("watch:" + std::to_string(number));
      Value(x).replaceAllUsesExcept(watched, node);
    }
  }
};

} // namespace
} // namespace mlir::graft::tf
