// The nodes that Graft adds to a graph to take gradients. TensorFlow does not
// know them.

#ifndef GRAFT_TENSORFLOW_GRADIENTS_H
#define GRAFT_TENSORFLOW_GRADIENTS_H

#include "graft/Dialect/TG/IR/NodeOps.h"

namespace mlir::graft::tf {

/// Becomes `tg.gradient`. Its last inputs, one for each output, are the tensors
/// or variables to differentiate by.
inline constexpr llvm::StringLiteral kGradientsOp = "GraftGradients";

/// Becomes `tg.watch`.
inline constexpr llvm::StringLiteral kWatchOp = "GraftWatch";

/// Gives its first input, a variable's value, and sends the gradient to its
/// second, which stands for the variable.
inline constexpr llvm::StringLiteral kReadOp = "GraftRead";

/// What the nodes within `root` differentiate by.
inline SmallVector<Value> findDifferentiatedInputs(Operation *root) {
  SmallVector<Value> inputs;
  root->walk([&](tg::NodeOp node) {
    if (node.getOpType() == kGradientsOp)
      llvm::append_range(inputs,
                         node.getInputs().take_back(node.getOutputs().size()));
  });
  return inputs;
}

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_GRADIENTS_H
