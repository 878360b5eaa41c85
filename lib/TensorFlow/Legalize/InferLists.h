// A list's rule needs the whole graph, to find the writes. For one node, all
// that can be said of a list's elements is what was declared of them.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_INFERLISTS_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_INFERLISTS_H

#include "graft/TensorFlow/Legalize/InferNode.h"

namespace mlir::graft::tf {

/// Sharpens `outputs`, if `node` is an op on a tensor list or a tensor array
/// and fits its signature.
void inferListNode(tg::NodeOp node, ArrayRef<TensorFacts> inputs,
                   MutableArrayRef<TensorFacts> outputs);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_INFERLISTS_H
