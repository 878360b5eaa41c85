// From the options and a SavedModel's signatures to the functions to compile.

#ifndef GRAFT_LIB_TENSORFLOW_TRANSFORMS_SIGNATURES_H
#define GRAFT_LIB_TENSORFLOW_TRANSFORMS_SIGNATURES_H

#include "graft/Dialect/TG/IR/NodeOps.h"

namespace mlir::graft::tf {

struct Port {
  std::string tensor;
  /// What a signature says about the tensor, if one does.
  std::string key{};
  tg::ShapeAttr shape{};
};

/// One function, in terms of the graph's own names.
struct Request {
  std::string function;
  /// Empty for the placeholders that are needed.
  SmallVector<Port> inputs;
  /// Both empty for the tensors that nothing consumes.
  SmallVector<Port> outputs;
  SmallVector<std::string> effects;
  /// As in "x:0=1x?x3".
  SmallVector<std::string> inputShapes;
  /// What to differentiate the output by.
  SmallVector<Port> grad;
  /// All that the signature has, for a user who misspells one.
  SmallVector<StringRef> keys;
};

/// The options of --graft-select-tensors.
struct Choices {
  ArrayRef<std::string> signatures, inputs, outputs, inputShapes, grad;
};

/// Gives at least one request, and erases the module's signatures.
FailureOr<std::vector<Request>> takeRequests(ModuleOp module,
                                             const Choices &choices);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TRANSFORMS_SIGNATURES_H
