// The shapes of a node's outputs, before anything is compiled. They come from
// the node's own legalization rule, so no op has a second shape function.

#ifndef GRAFT_TENSORFLOW_LEGALIZE_INFERNODE_H
#define GRAFT_TENSORFLOW_LEGALIZE_INFERNODE_H

#include "graft/Dialect/TG/IR/NodeOps.h"

#include <memory>
#include <string>

namespace mlir::graft::tf {

/// What is known of a tensor on every run.
struct TensorFacts {
  bool operator==(const TensorFacts &) const = default;

  /// Unranked if nothing is known of the shape.
  TensorType type;
  /// For a scalar or a few integers: a `dense` attribute if all are known, or
  /// an array with an integer or `unit` for each element. Otherwise null.
  Attribute value;
  /// For a handle: what its variable holds, or each element of its list. Null
  /// if that is not known.
  TensorType contents;
};

/// What holds for a tensor that is either of two.
TensorFacts joinFacts(const TensorFacts &lhs, const TensorFacts &rhs);

struct Inference {
  /// One for each output, with unknown shapes after an error.
  SmallVector<TensorFacts, 1> outputs;
  /// Why the inputs certainly do not fit the node, or else empty. What Graft
  /// merely cannot compile is not an error here.
  std::string error;
};

/// Remembers its answers, so keep one for as long as the graph. Edits do not
/// make them stale. Not for several threads at once.
class NodeInferrer {
public:
  explicit NodeInferrer(MLIRContext *context);
  ~NodeInferrer();

  /// The outputs of `node`, given facts about each of its data inputs. Reads
  /// the node's op, attributes and result element types, and the functions of
  /// its module, but never its operands. Changes nothing and emits nothing.
  ///
  /// A Merge skips the inputs whose type is null. So a caller can leave out a
  /// loop's back edge at first, and then go round until nothing changes.
  Inference infer(tg::NodeOp node, ArrayRef<TensorFacts> inputs);

private:
  class Impl;
  std::unique_ptr<Impl> impl;
};

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_LEGALIZE_INFERNODE_H
