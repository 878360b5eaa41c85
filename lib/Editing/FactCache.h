#ifndef GRAFT_LIB_EDITING_FACTCACHE_H
#define GRAFT_LIB_EDITING_FACTCACHE_H

#include "graft/Editing/Edges.h"
#include "graft/TensorFlow/Legalize/InferNode.h"

#include <unordered_map>

namespace mlir::graft::edit {

/// The shapes that an exporter or a user declared for a node's outputs.
inline constexpr llvm::StringLiteral kOutputShapesAttr = "_output_shapes";

/// Whether what the node gives may depend on a library function.
bool mayCallFunctions(tg::NodeOp node);

/// The shapes of the nodes of graphs, inferred when they are asked for. If a
/// node's are known, so are those of all the nodes that it gets data from.
class FactCache {
public:
  explicit FactCache(MLIRContext *context) : inferrer(context) {}

  tf::TensorFacts get(Value tensor);
  std::string findMisfit(tg::NodeOp node);

  /// Takes account of a change to the op. This goes only as far downstream as
  /// the change shows.
  void refresh(Operation *op);

  /// Drops what is known of the op and of all that it feeds.
  void forget(Operation *op);

private:
  using Facts = SmallVector<tf::TensorFacts, 1>;

  using Question = SmallVector<const void *, 12>;
  struct Hash {
    size_t operator()(const Question &question) const {
      return llvm::hash_combine_range(question.begin(), question.end());
    }
  };

  void settle(tg::NodeOp root);
  void fill(Operation *root, OpSet &loopHeads);
  Facts lookUpInputs(tg::NodeOp node);
  Facts infer(tg::NodeOp node);

  tf::NodeInferrer inferrer;
  DenseMap<Operation *, Facts> known;
  /// While a loop is being settled, all that each back edge has carried.
  DenseMap<Value, tf::TensorFacts> carried;
  /// The known nodes that an edit to a function may affect.
  OpSet callers;
  /// Outputs by op, attributes and inputs, since big graphs repeat themselves.
  std::unordered_map<Question, Facts, Hash> answers;
};

} // namespace mlir::graft::edit

#endif // GRAFT_LIB_EDITING_FACTCACHE_H
