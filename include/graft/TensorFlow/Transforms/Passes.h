// The passes that take an imported graph to functions of ordered nodes.

#ifndef GRAFT_TENSORFLOW_TRANSFORMS_PASSES_H
#define GRAFT_TENSORFLOW_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::graft::tf {

#define GEN_PASS_DECL
#include "graft/TensorFlow/Transforms/Passes.h.inc"

/// The name of the function that stands for the graph.
inline constexpr llvm::StringLiteral kMainFunction = "main";

/// The options of --graft-select-tensors, for pipelines that start with it.
struct SelectionOptions : PassPipelineOptions<SelectionOptions> {
  ListOption<std::string> inputs{*this, "inputs",
                                 llvm::cl::desc("Tensors to feed")};
  ListOption<std::string> outputs{*this, "outputs",
                                  llvm::cl::desc("Tensors to return")};
  ListOption<std::string> inputShapes{
      *this, "input-shapes",
      llvm::cl::desc("Shapes of inputs, as in x=1x?x3 or x=scalar")};
  ListOption<std::string> signatures{*this, "signatures",
                                     llvm::cl::desc("Signatures to compile")};
  ListOption<std::string> grad{
      *this, "grad", llvm::cl::desc("Tensors to differentiate the output by")};
  Option<std::string> gradMemory{
      *this, "grad-memory",
      llvm::cl::desc("How gradients' memory grows with trips: linear or sqrt"),
      llvm::cl::init("linear")};
};

/// From a `tg.graph` and its library to a `func.func` for each signature, or
/// else `@main`, which holds nodes in the order that they run, within
/// `tg.while` and `tg.if`.
void buildNodesToRegionsPipeline(OpPassManager &passes,
                                 const SelectionOptions &options);

/// Whether that pipeline leaves no nodes of this type for legalization.
bool isRemovedBeforeLegalizing(StringRef opType);

/// Registers that pipeline's passes.
void registerNodesToRegionsPasses();

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_TRANSFORMS_PASSES_H
