#include "graft/TensorFlow/Transforms/Passes.h"
#include "graft/TensorFlow/Variables.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_NOTEINITIALIZERSPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

namespace {

struct NoteInitializersPass
    : impl::NoteInitializersPassBase<NoteInitializersPass> {
  void runOnOperation() override {
    for (auto graph : getOperation().getOps<tg::GraphOp>())
      for (tg::NodeOp node :
           llvm::make_filter_range(graph.getOps<tg::NodeOp>(), isAssignment)) {
        auto variable = node.getInputs()[0].getDefiningOp<tg::NodeOp>();
        if (!isVariable(variable) ||
            !isInitializer(node, variable.getNodeName()))
          continue;
        if (ElementsAttr value = evaluateConstant(node.getInputs()[1]))
          variable->setDiscardableAttr(kInitializerAttr, value);
      }
  }
};

} // namespace
} // namespace mlir::graft::tf
