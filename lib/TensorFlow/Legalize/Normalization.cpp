// Softmax, the losses and scores over classes, and the normalization of images.

#include "Node.h"

namespace mlir::graft::tf {

using tg::Reduction;

//===----------------------------------------------------------------------===//
// Classes
//===----------------------------------------------------------------------===//

namespace {
/// Along the last axis, and in f32 for narrower floats.
class Softmax {
public:
  explicit Softmax(Expr logits) {
    Expr x = logits.widen();
    int64_t last = x.rank() - 1;
    shifted = x - x.reduce(Reduction::max, last).expand(last);
    powers = exp(shifted);
    total = powers.reduce(Reduction::sum, last).expand(last);
  }

  Expr probabilities() const { return powers / total; }
  Expr logarithms() const { return shifted - log(total); }
  /// The negated logarithms, with +0 for certainty.
  Expr surprisals() const { return log(total) - shifted; }

private:
  Expr shifted, powers, total;
};
} // namespace

template <Expr (Softmax::*result)() const>
static Outputs softmax(Node &node) {
  if (node[0].rank() == 0)
    return node.refuse() << node.describeInput(0) << " must not be a scalar";
  return (Softmax(node[0]).*result)().cast(node[0].dtype());
}

/// The loss of each row, and its gradient. The inputs broadcast.
static Outputs crossEntropy(Node &node) {
  Expr logits = node[0], labels = node[1].widen();
  Exprs sizes = (logits.widen() + labels).sizes();
  if (sizes.size() != 2)
    return node.refuse() << "the logits " << logits.formatShape()
                         << " and the labels " << labels.formatShape()
                         << " must broadcast to a matrix";
  Softmax softmax(logits.broadcastTo(sizes));
  Expr loss = (labels * softmax.surprisals()).reduce(Reduction::sum, 1);
  return Exprs{loss.cast(logits.dtype()),
               (softmax.probabilities() - labels).cast(logits.dtype())};
}

static Outputs sparseCrossEntropy(Node &node) {
  Expr logits = node.ranked(0, 2), classes = logits.size(1);
  Expr labels = node.sized(1, logits.size(0));
  node.check(classes > 0, "there must be at least one class");
  node.checkRange(labels, classes, "label");
  Softmax softmax(logits);
  Expr isLabel =
      equal(labels.cast(classes.dtype()).expand(1), node.iota(classes));
  Expr loss =
      select(isLabel, softmax.surprisals(), 0).reduce(Reduction::sum, 1);
  Expr chances = softmax.probabilities();
  return Exprs{loss.cast(logits.dtype()),
               select(isLabel, chances - 1, chances).cast(logits.dtype())};
}

/// False for a target that is no class, and for a row that is not all finite.
static Outputs inTopK(Node &node) {
  Expr scores = node.ranked(0, 2), classes = scores.size(1);
  Expr targets = node.sized(1, scores.size(0)).cast(classes.dtype());
  Expr k = node.op.getInputs().size() > 2 ? node.integers(2, {}).front()
                                          : node.index(node.intAttr("k"));
  Expr isTarget = equal(targets.expand(1), node.iota(classes));
  Expr own = select(isTarget, scores, 0).reduce(Reduction::sum, 1);
  Expr better =
      (scores > own.expand(1)).cast(k.dtype()).reduce(Reduction::sum, 1);
  Expr isSpoilt = (isNan(scores) | isInf(scores)).reduce(Reduction::max, 1);
  return (targets >= 0) & (targets < classes) & (!isSpoilt) & (better < k);
}

//===----------------------------------------------------------------------===//
// Batch normalization
//===----------------------------------------------------------------------===//

namespace {
/// The input of a batch normalization, and its statistics for each channel.
class Batch {
public:
  Batch(Node &node, unsigned input)
      : x(node.ranked(input, node[input].rank() == 5 ? 5 : 4).widen()),
        node(node), channels(node.hasChannelsFirst() ? 1 : x.rank() - 1),
        others(llvm::to_vector(llvm::seq(x.rank()))) {
    llvm::erase(others, channels);
  }

  /// The number of elements in each channel.
  Expr count() const {
    return node.product(llvm::map_to_vector(
        others, [&](int64_t axis) { return x.size(axis); }));
  }

  Expr parameter(unsigned input) const {
    return node.sized(input, x.size(channels)).widen();
  }
  Expr spread(Expr vector) const { return vector.alignTo(channels, x.rank()); }
  Expr sum(Expr terms) const { return terms.reduce(Reduction::sum, others); }
  Expr perElement(Expr total) const { return total / count().cast(x.dtype()); }
  Expr inverseDeviation(Expr variance) const {
    return rsqrt(variance + node.floatAttr("epsilon"));
  }

  Expr x;

private:
  Node &node;
  int64_t channels;
  SmallVector<int64_t> others;
};
} // namespace

/// The factor folds if the statistics are constant. The mean is subtracted
/// first: merged with the offset, it would cancel the digits that matter.
static Exprs normalizeByEstimates(Node &node, const Batch &batch) {
  Expr factor = batch.parameter(1) * batch.inverseDeviation(batch.parameter(4));
  Expr centred = batch.x - batch.spread(batch.parameter(3));
  return {centred * batch.spread(factor) + batch.spread(batch.parameter(2)),
          node[3], node[4], node[3], node[4]};
}

/// Gives the running statistics, whose variance is unbiased, and then the
/// batch's own, for the gradient.
static Exprs normalizeByBatch(Node &node, const Batch &batch) {
  Expr mean = batch.perElement(batch.sum(batch.x));
  Expr centered = batch.x - batch.spread(mean);
  Expr variance = batch.perElement(batch.sum(centered * centered));
  Expr factor = batch.parameter(1) * batch.inverseDeviation(variance);
  Expr y = centered * batch.spread(factor) + batch.spread(batch.parameter(2));

  Expr correction =
      batch.count().cast(y.dtype()) / max(batch.count() - 1, 1).cast(y.dtype());
  double rate = node.floatAttr("exponential_avg_factor");
  auto blend = [&](unsigned input, Expr fresh) {
    return rate == 1 ? fresh
                     : (1 - rate) * batch.parameter(input) + rate * fresh;
  };
  return {y, blend(3, mean), blend(4, variance * correction), mean, variance};
}

static Outputs batchNorm(Node &node) {
  Batch batch(node, 0);
  Exprs results = node.boolAttr("is_training")
                      ? normalizeByBatch(node, batch)
                      : normalizeByEstimates(node, batch);
  results.front() = results.front().cast(node[0].dtype());
  // Version 3 has one more result, which only cuDNN fills.
  results.push_back(node[1].like(0));
  return results;
}

static Outputs batchNormGrad(Node &node) {
  Batch batch(node, 1);
  Expr dy = node.sized(0, batch.x.sizes()).widen();
  Expr inverse = batch.inverseDeviation(batch.parameter(4));
  Expr normalized =
      (batch.x - batch.spread(batch.parameter(3))) * batch.spread(inverse);
  Expr dScale = batch.sum(dy * normalized), dOffset = batch.sum(dy);
  if (node.boolAttr("is_training"))
    dy = dy - batch.spread(batch.perElement(dOffset)) -
         normalized * batch.spread(batch.perElement(dScale));
  Expr dx = dy * batch.spread(batch.parameter(2) * inverse);
  Expr unused = node.stack({}, dScale.dtype());
  return Exprs{dx.cast(node[0].dtype()), dScale, dOffset, unused, unused};
}

//===----------------------------------------------------------------------===//
// Local response normalization
//===----------------------------------------------------------------------===//

/// For each channel, the sum over those within the node's radius.
static Expr sumNeighbours(Node &node, Expr x) {
  int64_t radius = node.intAttr("depth_radius");
  if (radius < 0 || radius > llvm::maxIntN(32)) {
    node.refuse() << "'depth_radius' cannot be " << radius;
    return x;
  }
  radius = std::min(radius, x.size(3).constant().value_or(radius));
  SmallVector<int64_t> window{1, 1, 1, 2 * radius + 1}, strides(4, 1);
  Expr padded =
      x.padAlong(3, x.like(0), node.index(radius), node.index(radius));
  return node.create<tg::ReduceWindowOp>(Reduction::sum, Value(padded),
                                         ArrayRef(window), ArrayRef(strides));
}

static Expr measureResponse(Node &node, Expr x) {
  return sumNeighbours(node, x * x) * node.floatAttr("alpha") +
         node.floatAttr("bias");
}

static Outputs localResponse(Node &node) {
  Expr x = node.ranked(0, 4).widen();
  Expr factor =
      apply<tg::PowOp>(measureResponse(node, x), -node.floatAttr("beta"));
  return (x * factor).cast(node[0].dtype());
}

static Outputs localResponseGrad(Node &node) {
  Expr dy = node.ranked(0, 4).widen();
  Expr x = node.sized(1, dy.sizes()).widen(),
       y = node.sized(2, dy.sizes()).widen();
  Expr response = measureResponse(node, x);
  double alpha = node.floatAttr("alpha"), beta = node.floatAttr("beta");
  Expr dx = dy * apply<tg::PowOp>(response, -beta) -
            2 * alpha * beta * x * sumNeighbours(node, dy * y / response);
  return dx.cast(node[0].dtype());
}

void addNormalizationRules(RuleTable &table) {
  table.add("InTopK", inTopK);
  table.add("InTopKV2", inTopK);
  table.add("LogSoftmax", softmax<&Softmax::logarithms>);
  table.add("Softmax", softmax<&Softmax::probabilities>);
  table.add("SoftmaxCrossEntropyWithLogits", crossEntropy);
  table.add("SparseSoftmaxCrossEntropyWithLogits", sparseCrossEntropy);

  table.add("FusedBatchNorm", batchNorm);
  table.add("FusedBatchNormGrad", batchNormGrad);
  table.add("FusedBatchNormGradV2", batchNormGrad);
  table.add("FusedBatchNormGradV3", batchNormGrad);
  table.add("FusedBatchNormV2", batchNorm);
  table.add("FusedBatchNormV3", batchNorm);

  table.add("LRN", localResponse);
  table.add("LRNGrad", localResponseGrad);
}

} // namespace mlir::graft::tf
