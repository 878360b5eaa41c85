#include "graft/TensorFlow/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::graft::tf {

#define GEN_PASS_REGISTRATION
#include "graft/TensorFlow/Transforms/Passes.h.inc"

void buildNodesToRegionsPipeline(OpPassManager &passes,
                                 const SelectionOptions &options) {
  passes.addPass(createSelectTensorsPass(
      {.inputs = llvm::to_vector(options.inputs),
       .outputs = llvm::to_vector(options.outputs),
       .inputShapes = llvm::to_vector(options.inputShapes)}));
  passes.addPass(createPruneLibraryPass());
  passes.addPass(createRaiseDataflowPass());
  passes.addPass(createInlineFunctionsPass());
  passes.addNestedPass<func::FuncOp>(createDropDeadNodesPass());
}

void registerNodesToRegionsPasses() {
  registerNodesPasses();
  PassPipelineRegistration<SelectionOptions>(
      "graft-nodes-to-regions",
      "Turn an imported graph into one function of ordered nodes",
      buildNodesToRegionsPipeline);
}

} // namespace mlir::graft::tf
