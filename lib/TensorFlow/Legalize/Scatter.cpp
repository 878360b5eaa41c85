// Ops that write to the positions that their inputs name.

#include "Positions.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::tf {

//===----------------------------------------------------------------------===//
// By coordinates and by rows
//===----------------------------------------------------------------------===//

/// Scatters into `x` the input after the coordinates in `input`, as `adjust`
/// gives it.
static Outputs scatterNd(Node &node, Expr x, unsigned input,
                         std::optional<Reduction> kind,
                         Expr (*adjust)(Expr) = nullptr) {
  Expr coordinates = node.rankedAtLeast(input, 2);
  Exprs shape = x.sizes(), sizes = coordinates.sizes();
  sizes.pop_back();
  // The ranks of the other two settle the depth where the indices' type does
  // not.
  int64_t depth = x.rank() + std::ssize(sizes) - node[input + 1].rank();
  if (x.rank() == 0 || depth < 0 || depth > x.rank())
    return node.refuse() << "cannot scatter updates of the shape "
                         << node[input + 1].formatShape() << " at indices of "
                         << coordinates.formatShape() << " into "
                         << x.formatShape();
  Exprs coordinateSizes = sizes;
  coordinateSizes.push_back(node.index(depth));
  coordinates = node.sized(input, coordinateSizes);
  llvm::append_range(sizes, ArrayRef(shape).drop_front(depth));
  Expr updates =
      node.sized(input + 1, sizes).flatten(0, coordinates.rank() - 1);
  node.check(equal(updates.size(0), 0) | (x.numElements() > 0),
             "cannot scatter {} updates into a tensor with no elements",
             updates.size(0));

  // One coordinate is its own offset, which the scatter checks.
  OutOfRange policy = readPolicy(node);
  Expr offsets =
      depth == 1
          ? coordinates
          : toOffsets(coordinates, ArrayRef(shape).take_front(depth), policy);
  return scatter(kind, x.flatten(0, depth), toVector(offsets),
                 adjust ? adjust(updates) : updates, policy)
      .reshape(shape);
}

static Expr negate(Expr x) { return x.like(0) - x; }

/// TensorFlow's extrema keep the old element where the update is NaN.
template <int sign>
static Expr replaceNan(Expr x) {
  return x.isFloat() ? select(isNan(x),
                              sign * std::numeric_limits<double>::infinity(), x)
                     : x;
}

static void addTensorScatter(RuleTable &table, StringRef opType,
                             std::optional<Reduction> kind,
                             Expr (*adjust)(Expr) = nullptr) {
  table.add(opType, [=](Node &node) {
    return scatterNd(node, node[0], 1, kind, adjust);
  });
}

/// As in TensorFlow, row numbers wrap around, and with no rows nothing happens.
static void addInplace(RuleTable &table, StringRef opType,
                       std::optional<Reduction> kind,
                       Expr (*adjust)(Expr) = nullptr) {
  table.add(opType, [=](Node &node) {
    Expr x = node.rankedAtLeast(0, 1), rows = toIndex(node.ranked(1, 1));
    Expr updates = node.ranked(2, x.rank());
    return scatter(kind, x, apply<tg::FloorModOp>(rows, max(x.size(0), 1)),
                   adjust ? adjust(updates) : updates, OutOfRange::Drop);
  });
}

//===----------------------------------------------------------------------===//
// Partitioning and stitching
//===----------------------------------------------------------------------===//

static Outputs dynamicPartition(Node &node) {
  Expr rows = readRows(node, 0, node[1]), owners = toVector(node[1]);
  int64_t count = node.intAttr("num_partitions");
  node.checkRange(owners, node.index(count), "partition");
  Exprs parts;
  for (int64_t part : llvm::seq(count))
    parts.push_back(rows.gather(nonzero(equal(owners, part)), 0));
  return parts;
}

/// For each target, the last position that names it, if the targets are
/// constant and leave no gap. Gradients stitch shapes so, and a gather keeps
/// their sizes.
static std::optional<Expr> invertConstant(Expr targets) {
  DenseIntElementsAttr known;
  if (!matchPattern(Value(targets), m_Constant(&known)))
    return std::nullopt;
  SmallVector<int64_t> sources;
  for (auto [source, bits] : llvm::enumerate(known)) {
    int64_t target = bits.getSExtValue();
    if (target < 0 || target >= known.size())
      return std::nullopt;
    if (target >= std::ssize(sources))
      sources.resize(target + 1, -1);
    sources[target] = static_cast<int64_t>(source);
  }
  if (llvm::is_contained(sources, -1))
    return std::nullopt;
  ExprBuilder &builder = targets.builder();
  return builder.create<tg::ConstantOp>(
      ElementsAttr(builder.ops.getI64TensorAttr(sources)));
}

static Outputs dynamicStitch(Node &node) {
  unsigned count = node.op.getInputs().size() / 2;
  if (count == 0)
    return node.refuse() << "there is nothing to stitch";
  Exprs indices, parts;
  for (unsigned input : llvm::seq(count)) {
    indices.push_back(toVector(node[input]));
    parts.push_back(readRows(node, count + input, node[input]));
  }
  Expr targets = node.concat(indices, 0), rows = node.concat(parts, 0);
  if (std::optional<Expr> sources = invertConstant(targets))
    return rows.gather(*sources, 0);
  return collect(std::nullopt, rows.like(0), countNeeded(targets), targets,
                 rows);
}

static Outputs invertPermutation(Node &node) {
  Expr order = node.ranked(0, 1), count = order.size(0);
  std::optional<Expr> known = invertConstant(order);
  if (known && known->shape() == order.shape())
    return known->cast(order.dtype());
  Expr inverse =
      collect(std::nullopt, node.index(-1), count, order, node.iota(count));
  node.check(inverse.reduceAll(Reduction::min) >= 0,
             node.describeInput(0) + " is not a permutation");
  return inverse.cast(order.dtype());
}

//===----------------------------------------------------------------------===//
// Counting
//===----------------------------------------------------------------------===//

/// `[rows, size]` totals of the weights in input 2, or counts if that is empty.
static Expr countBins(Node &node, Expr values, bool isBinary) {
  Expr size = node.integers(1, {}).front(), weights = toVector(node[2]).widen();
  node.check(size >= 0, "the number of bins, {}, is negative", size);
  Expr bins = toIndex(values), least = bins.reduceAll(Reduction::min);
  node.check(least >= 0, "cannot count the negative value {}", least);
  Expr count = bins.numElements(), given = weights.size(0);
  node.check(equal(given, 0) | equal(given, count),
             "there are {} weights for {} values", {given, count});
  weights = isBinary ? weights.like(1).broadcastTo(count)
                     : weights.padAlong(0, weights.like(1), node.index(0),
                                        max(count - given, 0));

  Expr rows = bins.size(0);
  Expr offsets =
      select(bins < size, node.iota(rows).expand(1) * size + bins, -1);
  return collect(isBinary ? std::nullopt : std::optional(Reduction::sum),
                 weights.like(0), rows * size, toVector(offsets), weights,
                 OutOfRange::Drop)
      .reshape({rows, size})
      .cast(node.resultType());
}

static Outputs bincount(Node &node) {
  return countBins(node, toVector(node[0]).expand(0), /*isBinary=*/false)
      .squeeze(0);
}

static Outputs denseBincount(Node &node) {
  bool isBinary = node.boolAttr("binary_output");
  if (node[0].rank() >= 2)
    return countBins(node, node.ranked(0, 2), isBinary);
  return countBins(node, toVector(node[0]).expand(0), isBinary).squeeze(0);
}

/// Values beyond the range count for its first or last bin.
static Outputs histogram(Node &node) {
  Expr x = toVector(node[0]), bins = node.integers(2, {}).front();
  Exprs range = node.sized(1, node.index(2)).elements();
  node.check((bins > 0) & (range[0] < range[1]),
             "there must be a bin, and the range must ascend");
  node.check(!isNan(x).reduceAll(Reduction::max), "cannot count NaN");
  auto toWide = [&](Expr number) { return number.cast(node.ops.getF64Type()); };
  Expr step = (toWide(range[1]) - toWide(range[0])) / toWide(bins);
  Expr bin = (toWide(max(x, range[0])) - toWide(range[0])) / step;
  return countOccurrences(toIndex(min(bin, toWide(bins - 1))), bins)
      .cast(node.resultType());
}

void addScatterRules(RuleTable &table) {
  table.add("ScatterNd", [](Node &node) {
    return scatterNd(node, node[1].like(0).broadcastTo(node.vector(2)), 0,
                     Reduction::sum);
  });
  addTensorScatter(table, "ScatterNdNonAliasingAdd", Reduction::sum);
  addTensorScatter(table, "TensorScatterAdd", Reduction::sum);
  addTensorScatter(table, "TensorScatterMax", Reduction::max, replaceNan<-1>);
  addTensorScatter(table, "TensorScatterMin", Reduction::min, replaceNan<1>);
  addTensorScatter(table, "TensorScatterSub", Reduction::sum, negate);
  addTensorScatter(table, "TensorScatterUpdate", std::nullopt);
  addInplace(table, "InplaceAdd", Reduction::sum);
  addInplace(table, "InplaceSub", Reduction::sum, negate);
  addInplace(table, "InplaceUpdate", std::nullopt);

  table.add("DynamicPartition", dynamicPartition);
  table.add("DynamicStitch", dynamicStitch);
  table.add("InvertPermutation", invertPermutation);
  table.add("ParallelDynamicStitch", dynamicStitch);

  table.add("Bincount", bincount);
  table.add("DenseBincount", denseBincount);
  table.add("HistogramFixedWidth", histogram);
}

} // namespace mlir::graft::tf
