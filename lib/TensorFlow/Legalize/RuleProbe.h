// Learns what a node gives by running its rule on scratch IR.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_RULEPROBE_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_RULEPROBE_H

#include "graft/TensorFlow/Legalize/InferNode.h"
#include "mlir/Rewrite/FrozenRewritePatternSet.h"

namespace mlir::graft::tf {

/// The facts of a constant.
TensorFacts getFacts(ElementsAttr constant);

/// Each element that `facts` has an entry for, or null where it is not known.
SmallVector<IntegerAttr> getIntegers(const TensorFacts &facts);

/// The same for facts that are equal, and for no others.
Attribute getKey(MLIRContext *context, ArrayRef<TensorFacts> facts);

class RuleProbe {
public:
  explicit RuleProbe(MLIRContext *context);

  /// Expects a node that has a rule and fits its signature, and inputs of
  /// numbers. Gives no outputs if the rule cannot tell.
  Inference run(tg::NodeOp node, ArrayRef<TensorFacts> inputs,
                TypeRange resultElements);

private:
  struct Question {
    StringAttr opType;
    DictionaryAttr attrs;
    SmallVector<TensorFacts> inputs;
    TypeRange resultElements;
  };

  Inference runRanked(const Question &question);
  Inference tryRanks(Question question, unsigned unranked);

  MLIRContext *context;
  FrozenRewritePatternSet splitVectors;
  DenseMap<Attribute, Inference> answers;
};

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_RULEPROBE_H
