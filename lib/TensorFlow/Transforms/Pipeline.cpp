#include "graft/TensorFlow/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::graft::tf {

#define GEN_PASS_REGISTRATION
#include "graft/TensorFlow/Transforms/Passes.h.inc"

void buildNodesToRegionsPipeline(OpPassManager &passes,
                                 const SelectionOptions &options) {
  passes.addPass(createNoteInitializersPass());
  passes.addPass(createSelectTensorsPass(
      {.inputs = llvm::to_vector(options.inputs),
       .outputs = llvm::to_vector(options.outputs),
       .inputShapes = llvm::to_vector(options.inputShapes),
       .signatures = llvm::to_vector(options.signatures),
       .grad = llvm::to_vector(options.grad)}));
  passes.addPass(createPruneLibraryPass());
  passes.addPass(createWatchInputsPass());
  passes.addPass(createRaiseDataflowPass());
  passes.addPass(createInlineFunctionsPass());
  passes.addPass(createLiftVariablesPass());
  passes.addNestedPass<func::FuncOp>(createSimplifyMessagesPass());
  passes.addNestedPass<func::FuncOp>(createUndoOptimizationsPass());
  passes.addNestedPass<func::FuncOp>(createDropDeadNodesPass());
  passes.addNestedPass<func::FuncOp>(createLiftFeaturesPass());
  passes.addNestedPass<func::FuncOp>(createInferInputRanksPass());
}

bool isRemovedBeforeLegalizing(StringRef opType) {
  static constexpr StringRef kOpTypes[] = {
      // Inputs and calls
      "BatchFunction", "PartitionedCall", "Placeholder", "PlaceholderV2",
      "StatefulPartitionedCall",
      // Control flow
      "Case", "ControlTrigger", "Enter", "Exit", "FakeParam", "If", "LoopCond",
      "Merge", "NextIteration", "RefEnter", "RefExit", "RefIdentity",
      "RefMerge", "RefNextIteration", "RefSwitch", "StatelessCase",
      "StatelessIf", "StatelessWhile", "Switch", "While", "_SwitchN",
      // Examples
      "ParseExample", "ParseExampleV2", "ParseSingleExample",
      // Messages
      "Print", "PrintV2", "StringFormat",
      // Optimized graphs
      "BatchNormWithGlobalNormalization", "Dequantize", "FusedPadConv2D",
      "FusedResizeAndPadConv2D", "_FusedConv2D", "_FusedDepthwiseConv2dNative",
      "_FusedMatMul",
      // Variables
      "DestroyTemporaryVariable", "DisableCopyOnRead", "IsVariableInitialized",
      "ReadVariableOp", "TemporaryVariable", "VarHandleOp",
      "VarIsInitializedOp", "Variable", "VariableV2"};
  return llvm::is_contained(kOpTypes, opType);
}

void registerNodesToRegionsPasses() { registerNodesPasses(); }

} // namespace mlir::graft::tf
