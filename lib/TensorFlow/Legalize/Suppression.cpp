// Non-maximum suppression.

#include "Positions.h"

namespace mlir::graft::tf {

static Expr readLimit(Node &node, unsigned input) {
  Expr limit = node.integers(input, {}).front();
  node.check(limit >= 0,
             node.describeInput(input) + " is {}, which is negative", limit);
  return limit;
}

static Expr suppress(Expr boxes, Expr scores, Expr limit, Expr minScore,
                     Expr maxOverlap, Expr sigma) {
  ExprBuilder &builder = boxes.builder();
  builder.check((maxOverlap >= 0) & (maxOverlap <= 1),
                "iou_threshold must be in [0, 1]");
  builder.check(sigma >= 0, "soft_nms_sigma must not be negative");
  return builder.create<tg::SuppressOp>(
      Value(boxes), Value(scores), Value(min(limit, scores.size(1))),
      Value(minScore), Value(maxOverlap), Value(sigma));
}

/// Each version has the inputs of the one before, and one more or none.
static Outputs nonMaxSuppression(Node &node) {
  Expr boxes = node.sized(0, {node.ranked(0, 2).size(0), node.index(4)});
  Expr scores = toReal(node.sized(1, boxes.size(0))),
       limit = readLimit(node, 2);
  size_t inputs = node.op.getInputs().size();
  auto readOr = [&](unsigned input, double otherwise) {
    return input < inputs ? toReal(node.ranked(input, 0))
                          : scores.like(otherwise);
  };
  Expr chosen =
      suppress(toReal(boxes).expand(0), scores.expand(0), limit,
               readOr(4, std::numeric_limits<float>::lowest()),
               readOr(3, inputs > 3 ? 0 : node.floatAttr("iou_threshold")),
               readOr(5, 0));
  Expr count = toIndex(chosen >= 0).reduceAll(Reduction::sum);

  bool pads = node.hasAttr("pad_to_max_output_size") &&
              node.boolAttr("pad_to_max_output_size");
  auto trim = [&](Expr batch) {
    Expr x = batch.squeeze(0);
    return pads ? x.padAlong(0, x.like(0), node.index(0), limit - x.size(0))
                : x.sliceAlong(0, node.index(0), count);
  };
  Type i32 = node.ops.getI32Type();
  Exprs outputs{trim(max(chosen, 0)).cast(i32)};
  if (inputs > 5)
    outputs.push_back(trim(otherResult(chosen, 1)).cast(node[1].dtype()));
  outputs.push_back(count.cast(i32));
  return outputs;
}

/// Suppresses within each class, and then keeps the best of all classes.
static Outputs combinedNonMaxSuppression(Node &node) {
  Expr scores = node.ranked(1, 3), four = node.index(4), zero = node.index(0);
  Expr batch = scores.size(0), count = scores.size(1), classes = scores.size(2);
  Expr boxes = node.sized(0, {batch, count, node.ranked(0, 4).size(2), four})
                   .broadcastTo({batch, count, classes, four})
                   .transpose({0, 2, 1, 3})
                   .flatten(0, 2);
  Expr perClass = node.integers(2, {}).front(),
       total = node.integers(3, {}).front();
  node.check((perClass > 0) & (total > 0),
             "the limits {} per class and {} in all must be positive",
             {perClass, total});
  if (node.boolAttr("pad_per_class"))
    total = min(total, perClass * classes);
  Expr chosen =
      suppress(boxes, scores.transpose({0, 2, 1}).flatten(0, 2), perClass,
               node.ranked(5, 0), node.ranked(4, 0), scores.like(0));

  Expr slots = chosen.size(1), candidates = classes * slots;
  Expr ranking = select(chosen >= 0, otherResult(chosen, 1),
                        -std::numeric_limits<double>::infinity())
                     .reshape({batch, candidates});
  Expr best = topK(ranking, min(total, candidates));
  Expr isValid = (chosen >= 0).reshape({batch, candidates}).gather(best, 1, 1);
  auto finish = [&](Expr x) {
    return select(x.rank() == 3 ? isValid.expand(2) : isValid, x, 0)
        .padAlong(1, x.like(0), zero, total - best.size(1));
  };
  Expr kept = boxes.gather(max(chosen, 0), 1, 1)
                  .reshape({batch, candidates, four})
                  .gather(best, 1, 1);
  return Exprs{
      finish(node.boolAttr("clip_boxes") ? max(min(kept, 1), 0) : kept),
      finish(ranking.gather(best, 1, 1)), finish(toReal(best / max(slots, 1))),
      isValid.cast(node.ops.getI32Type()).reduce(Reduction::sum, 1)};
}

void addSuppressionRules(RuleTable &table) {
  table.add("CombinedNonMaxSuppression", combinedNonMaxSuppression);
  for (StringRef opType :
       {"NonMaxSuppression", "NonMaxSuppressionV2", "NonMaxSuppressionV3",
        "NonMaxSuppressionV4", "NonMaxSuppressionV5"})
    table.add(opType, nonMaxSuppression);
}

} // namespace mlir::graft::tf
