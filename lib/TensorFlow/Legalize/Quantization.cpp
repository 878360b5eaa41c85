// Ops that map numbers to a few levels.

#include "Node.h"

namespace mlir::graft::tf {

namespace {
/// The levels of a FakeQuant op, moved so that one of them is 0.
struct Levels {
  /// The range is in the attributes, or else in the two inputs after `input`,
  /// as scalars or with one entry for each position on its last axis.
  Levels(Node &node, unsigned input) : x(node[input]) {
    Expr from, to;
    if (node.op.getInputs().size() == input + 1) {
      from = x.like(node.floatAttr("min"));
      to = x.like(node.floatAttr("max"));
      node.check(from < to, "'min' must be less than 'max'");
    } else {
      Exprs sizes;
      if (node.op.getOpType().contains("PerChannel"))
        sizes.push_back(node.rankedAtLeast(input, 1).sizes().back());
      from = node.sized(input + 1, sizes);
      to = node.sized(input + 2, sizes);
    }
    int64_t bits = node.intAttr("num_bits");
    if (bits < 2 || bits > 16)
      node.refuse() << "'num_bits' must be in [2, 16] but is " << bits;
    int64_t first = node.boolAttr("narrow_range") ? 1 : 0;
    int64_t last = (int64_t{1} << std::clamp<int64_t>(bits, 2, 16)) - 1;

    isUnset = equal(from, 0) & equal(to, 0);
    step = (to - from) / (last - first);
    perUnit = (last - first) / (to - from);
    Expr zero = roundHalfUp(min(max(first - from / step, first), last));
    lowest = keepRounding((first - zero) * step);
    highest = (last - zero) * step;
  }

  Expr x, lowest, highest, step, perUnit;
  /// A range from 0 to 0 gives zeros, and lets gradients through.
  Expr isUnset;
};
} // namespace

static Outputs fakeQuant(Node &node) {
  Levels levels(node, 0);
  auto toSteps = [&](Expr x) { return keepRounding(x * levels.perUnit); };
  Expr zero = floor(toSteps(-levels.lowest) + 0.5);
  Expr clamped = max(min(levels.x, levels.highest), levels.lowest);
  Expr level = floor(toSteps(clamped - levels.lowest) - zero + 0.5);
  return select(levels.isUnset, 0, level * levels.step);
}

/// The gradients of the input and of both ends of the range.
static Outputs fakeQuantGradient(Node &node) {
  Levels levels(node, 1);
  Expr x = levels.x, dy = node.sameShape(node[0], x);
  auto sumWhere = [&](Expr isClamped) {
    auto axes = llvm::to_vector(
        llvm::seq(std::max<int64_t>(x.rank() - levels.step.rank(), 0)));
    Expr sum =
        (dy * isClamped.cast(dy.dtype())).reduce(tg::Reduction::sum, axes);
    return select(levels.isUnset, 0, sum);
  };
  Expr passes = levels.isUnset | ((x >= levels.lowest) & (x <= levels.highest));
  return Exprs{dy * passes.cast(dy.dtype()), sumWhere(x < levels.lowest),
               sumWhere(x > levels.highest)};
}

/// Up to this many boundaries, one pass over all beats the passes of a search.
static constexpr int64_t kMaxScannedBoundaries = 32;

static Outputs bucketize(Node &node) {
  SmallVector<float> boundaries = node.floatListAttr("boundaries");
  if (!llvm::is_sorted(boundaries))
    return node.refuse() << "'boundaries' must be sorted";
  int64_t count = std::ssize(boundaries);
  // As in C++, an integer meets a boundary as a float.
  Expr x = node[0].isFloat() ? node[0] : node[0].cast(node.ops.getF32Type());
  auto type = RankedTensorType::get(count, node.ops.getF32Type());
  Expr table =
      node.create<tg::ConstantOp>(
              ElementsAttr(DenseElementsAttr::get(type, ArrayRef(boundaries))))
          .cast(x.dtype());
  if (count <= kMaxScannedBoundaries)
    return (!(x.expand(x.rank()) < table))
        .cast(node.resultType())
        .reduce(tg::Reduction::sum, x.rank());
  Expr bucket = node.index(0).cast(node.resultType()).broadcastTo(x.sizes());
  for (uint64_t step = llvm::bit_floor(boundaries.size()); step > 0;
       step /= 2) {
    Expr next = min(bucket + step, count);
    bucket = select(x < table.gather(next - 1, 0), bucket, next);
  }
  return bucket;
}

void addQuantizationRules(RuleTable &table) {
  table.add("Bucketize", bucketize);
  table.add("FakeQuantWithMinMaxArgs", fakeQuant);
  table.add("FakeQuantWithMinMaxArgsGradient", fakeQuantGradient);
  table.add("FakeQuantWithMinMaxVars", fakeQuant);
  table.add("FakeQuantWithMinMaxVarsGradient", fakeQuantGradient);
  table.add("FakeQuantWithMinMaxVarsPerChannel", fakeQuant);
  table.add("FakeQuantWithMinMaxVarsPerChannelGradient", fakeQuantGradient);
}

} // namespace mlir::graft::tf
