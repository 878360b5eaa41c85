// Reductions, and the normalizations that are built from them.

#include "Node.h"

namespace mlir::graft::tf {

using tg::Reduction;
using Axes = ArrayRef<int64_t>;

/// Applies `formula` along the axes in input 1, and honours `keep_dims`.
template <Expr (*formula)(Expr, Axes)>
static Outputs alongAxes(Node &node) {
  Expr x = node[0];
  std::optional axes = node.axesInput(1, x.rank());
  if (!axes)
    return {};
  Expr result = formula(x, *axes).cast(x.dtype());
  return node.boolAttr("keep_dims") ? result.expand(*axes) : result;
}

template <Reduction kind>
static Expr reduce(Expr x, Axes axes) {
  return x.widen().reduce(kind, axes);
}

/// Integers are summed in 64 bits, and no integers have the mean 0.
static Expr mean(Expr x, Axes axes) {
  ExprBuilder &builder = x.builder();
  Expr count = builder.product(
      llvm::map_to_vector(axes, [&](int64_t axis) { return x.size(axis); }));
  if (!x.isFloat()) {
    x = x.cast(IntegerType::get(x.dtype().getContext(), 64,
                                cast<IntegerType>(x.dtype()).getSignedness()));
    count = max(count, 1);
  }
  Expr sum = reduce<Reduction::sum>(x, axes);
  return sum / count.cast(sum.dtype());
}

static Expr euclideanNorm(Expr narrow, Axes axes) {
  Expr x = narrow.widen();
  return sqrt((x * x).reduce(Reduction::sum, axes));
}

static Expr l2Loss(Expr narrow) {
  Expr x = narrow.widen();
  return (x * x * 0.5).reduceAll(Reduction::sum).cast(narrow.dtype());
}

template <Reduction kind>
static Outputs argReduce(Node &node) {
  Expr x = node[0];
  std::optional<int64_t> axis = node.axisInput(1, x.rank());
  if (!axis)
    return {};
  if (x.dtype().isInteger(1))
    x = x.cast(node.ops.getI32Type());
  return node.create<tg::ArgReduceOp>(kind, Value(x), *axis)
      .cast(node.resultType());
}

static Outputs softmax(Node &node, bool isLog) {
  Expr x = node[0].widen();
  if (x.rank() == 0)
    return node.refuse() << node.describeInput(0) << " must not be a scalar";
  int64_t last = x.rank() - 1;
  Expr shifted = x - x.reduce(Reduction::max, last).expand(last);
  Expr powers = exp(shifted);
  Expr total = powers.reduce(Reduction::sum, last).expand(last);
  return (isLog ? shifted - log(total) : powers / total).cast(node[0].dtype());
}

/// One multiplication and one addition for each element, by factors that fold
/// if the statistics are constant.
static Outputs batchNorm(Node &node) {
  if (node.boolAttr("is_training"))
    return node.refuse() << node.op.getOpType()
                         << " is not supported with is_training=true; export "
                            "the graph for inference";
  Expr x = node.ranked(0, node[0].rank() == 5 ? 5 : 4).widen();
  int64_t channels = node.hasChannelsFirst() ? 1 : x.rank() - 1;
  auto parameter = [&](unsigned input) {
    return node.perChannel(input, x, channels).widen();
  };
  Expr scale = parameter(1), offset = parameter(2), average = parameter(3);
  Expr factor = scale * rsqrt(parameter(4) + node.floatAttr("epsilon"));
  Expr y = x * factor + (offset - average * factor);
  return Exprs{y.cast(node[0].dtype()), node[3], node[4]};
}

void addReductionRules(RuleTable &table) {
  table.add("All", alongAxes<reduce<Reduction::min>>);
  table.add("Any", alongAxes<reduce<Reduction::max>>);
  table.add("ArgMax", argReduce<Reduction::max>);
  table.add("ArgMin", argReduce<Reduction::min>);
  table.add("EuclideanNorm", alongAxes<euclideanNorm>);
  table.add("L2Loss", l2Loss);
  table.add("Max", alongAxes<reduce<Reduction::max>>);
  table.add("Mean", alongAxes<mean>);
  table.add("Min", alongAxes<reduce<Reduction::min>>);
  table.add("Prod", alongAxes<reduce<Reduction::prod>>);
  table.add("Sum", alongAxes<reduce<Reduction::sum>>);

  table.add("FusedBatchNorm", batchNorm);
  table.add("FusedBatchNormV2", batchNorm);
  table.add("FusedBatchNormV3", batchNorm);
  table.add("LogSoftmax",
            [](Node &node) { return softmax(node, /*isLog=*/true); });
  table.add("Softmax",
            [](Node &node) { return softmax(node, /*isLog=*/false); });
}

} // namespace mlir::graft::tf
