// Ops that map numbers to a few levels.

#include "Positions.h"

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

/// Both ends of the range of QuantizeAndDequantize for `input`, shaped to
/// broadcast. If they are given, they are the two inputs after it.
static std::pair<Expr, Expr> readRange(Node &node, unsigned input,
                                       bool isGiven) {
  Expr x = node[input];
  auto others = llvm::to_vector(llvm::seq(x.rank()));
  int64_t axis = node.intAttr("axis");
  if (axis < -1 || axis >= x.rank()) {
    node.refuse() << "'axis' must be -1 or one of " << x.rank() << " axes";
    axis = -1;
  }
  llvm::erase(others, axis);
  if (!isGiven)
    return {x.reduce(Reduction::min, others).expand(others),
            x.reduce(Reduction::max, others).expand(others)};
  auto read = [&](unsigned end) {
    return axis < 0 ? node.ranked(end, 0) : node.perChannel(end, x, axis);
  };
  return {read(input + 1), read(input + 2)};
}

/// The levels are symmetric about 0, and as close as the range allows.
static Outputs quantizeAndDequantize(Node &node) {
  Expr x = node[0];
  bool isSigned = node.boolAttr("signed_input");
  Expr bits = node.hasAttr("num_bits") ? node.index(node.intAttr("num_bits"))
                                       : node.integers(3, {}).front();
  node.check((bits > 0) & (bits < (isSigned ? 62 : 63)),
             "num_bits, {}, is out of range", bits);
  Expr reach = node.index(1) << (isSigned ? bits - 1 : bits);
  Expr last = (reach - 1).cast(x.dtype());
  Expr first =
      !isSigned ? x.like(0)
                : (int{node.boolAttr("narrow_range")} - reach).cast(x.dtype());

  bool isGiven = node.boolAttr("range_given");
  auto [from, to] = readRange(node, 0, isGiven);
  if (isGiven)
    node.check((from <= to).reduceAll(Reduction::min),
               "input_min is more than input_max");
  auto scaleFor = [&](Expr level, Expr end) {
    return select(level * end > 0, level / end, highest(x));
  };
  Expr fitsFirst = scaleFor(first, from) < scaleFor(last, to);
  Expr scale = min(scaleFor(first, from), scaleFor(last, to));
  Expr step = select(fitsFirst, from / first, to / last);
  if (isGiven)
    x = max(min(x, select(fitsFirst, last * step, to)),
            select(fitsFirst, from, first * step));
  StringRef mode = node.hasAttr("round_mode") ? node.stringAttr("round_mode")
                                              : "HALF_TO_EVEN";
  if (mode != "HALF_TO_EVEN" && mode != "HALF_UP")
    return node.refuse() << "the round_mode '" << mode
                         << "' is not HALF_TO_EVEN or HALF_UP";
  return (mode == "HALF_UP" ? roundHalfUp(x * scale)
                            : apply<tg::RoundOp>(x * scale)) *
         step;
}

/// TensorFlow gives the ends of the range no gradient.
static Outputs quantizeAndDequantizeGradient(Node &node) {
  Expr x = node[1], dy = node.sameShape(node[0], x);
  auto [from, to] = readRange(node, 1, /*isGiven=*/true);
  Expr none = x.like(0).broadcastTo(node[2].sizes());
  return Exprs{dy * ((x >= from) & (x <= to)).cast(dy.dtype()), none, none};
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
  table.add("QuantizeAndDequantizeV2", quantizeAndDequantize);
  table.add("QuantizeAndDequantizeV3", quantizeAndDequantize);
  table.add("QuantizeAndDequantizeV4", quantizeAndDequantize);
  table.add("QuantizeAndDequantizeV4Grad", quantizeAndDequantizeGradient);
}

} // namespace mlir::graft::tf
