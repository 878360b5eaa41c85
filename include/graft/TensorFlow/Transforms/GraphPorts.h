// What a graph says about its own inputs and outputs.

#ifndef GRAFT_TENSORFLOW_TRANSFORMS_GRAPHPORTS_H
#define GRAFT_TENSORFLOW_TRANSFORMS_GRAPHPORTS_H

#include "graft/Dialect/TG/IR/NodeOps.h"

namespace mlir::graft::tf {

bool isPlaceholder(Operation *op);
bool parsesExamples(StringRef opType);

bool isNumeric(Type elementType);

/// As in "node:0".
std::string getTensorName(OpResult tensor);

/// Splits "a:1" into its node and output. "a" is output 0.
std::pair<StringRef, unsigned> splitTensorName(StringRef name);

/// The element type of a tensor to be fed. That of a custom op's output is what
/// one of its users expects.
Type getFedElementType(Value tensor);

/// The shape that a tensor has from its placeholder, from `_output_shapes`, or
/// from the attributes of an input pipeline.
tg::ShapeAttr getDeclaredShape(tg::GraphOp graph, OpResult tensor);

/// The numeric tensors, outside loops and branches, that nothing consumes.
/// Fails after reporting a cycle.
FailureOr<SmallVector<OpResult>> findLikelyOutputs(tg::GraphOp graph);

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_TRANSFORMS_GRAPHPORTS_H
