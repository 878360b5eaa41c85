#include "Rules.h"

namespace mlir::graft::tf {

using tg::Reduction;
using Axes = ArrayRef<int64_t>;

/// Adds to `counts` how often `list` names each axis. Reading the runs that
/// BroadcastGradientArgs builds one by one keeps the counts constant where they
/// can be.
static void countAxes(Node &node, Expr list, Exprs &counts) {
  int64_t rank = std::ssize(counts);
  auto add = [&](Expr entry, Expr times) {
    Expr given = entry.cast(times.dtype());
    node.check(equal(times, 0) | ((given >= -rank) & (given < rank)),
               "axis {} is out of range for rank " + Twine(rank), given);
    Expr axis = select(given < 0, given + rank, given);
    for (auto [position, count] : llvm::enumerate(counts))
      count = count + select(equal(axis, position), times, 0);
  };
  if (ShapedType::isStaticShape(list.shape())) {
    for (Expr entry : list.elements())
      add(entry, node.index(1));
    return;
  }
  if (auto joined = Value(list).getDefiningOp<tg::ConcatOp>()) {
    for (Value part : joined.getInputs())
      countAxes(node, node.wrap(part), counts);
    return;
  }
  Expr length = list.size(0), zero = node.index(0);
  auto run = Value(list).getDefiningOp<tg::BroadcastToOp>();
  if (run && tg::getRank(run.getInput()) == 0)
    return add(node.wrap(run.getInput()), length);
  node.check(length <= rank, "{} axes are too many for rank " + Twine(rank),
             length);
  Expr padded = list.padAlong(0, list.like(0), zero, node.index(rank))
                    .sliceAlong(0, zero, node.index(rank));
  for (auto [position, entry] : llvm::enumerate(padded.elements()))
    add(entry, (length > position).cast(length.dtype()));
}

/// Whether nothing can tell the shape of `value`, as it goes only to Reshape.
/// Old gradients of subtraction have a Neg in between.
static bool isOnlyReshaped(Value value, bool mayBeNegated = true) {
  return llvm::all_of(value.getUses(), [&](OpOperand &use) {
    auto user = dyn_cast<tg::NodeOp>(use.getOwner());
    if (user && user.getOpType() == "Neg" && mayBeNegated)
      return isOnlyReshaped(user->getResult(0), /*mayBeNegated=*/false);
    return user && user.getOpType() == "Reshape" && use.getOperandNumber() == 0;
  });
}

/// Splits each axis that may be reduced into one that is and one that is not.
/// At run time one of the two has size 1.
static Outputs alongRunTimeAxes(Node &node, Expr (*formula)(Expr, Axes)) {
  Expr x = node[0];
  if (node[1].rank() > 1 ||
      (node[1].rank() == 1 && node[1].shape()[0] > x.rank()) ||
      !(node.boolAttr("keep_dims") || isOnlyReshaped(node.op->getResult(0))))
    return decline(node)
           << node.describeInput(1)
           << " must be known at compile time; make it a constant";
  Exprs counts(x.rank(), node.index(0)), split, kept;
  countAxes(node, node[1], counts);
  SmallVector<int64_t> axes;
  for (auto [count, size] : llvm::zip_equal(counts, x.sizes())) {
    node.check(count <= 1, node.describeInput(1) + " names an axis twice");
    if (count.constant() != 0) {
      axes.push_back(std::ssize(split));
      split.push_back(select(count > 0, size, 1));
    }
    kept.push_back(select(count > 0, 1, size));
    split.push_back(kept.back());
  }
  return formula(x.reshape(split), axes).cast(x.dtype()).reshape(kept);
}

/// Applies `formula` along the axes in input 1, and honours `keep_dims`.
template <Expr (*formula)(Expr, Axes)>
static Outputs alongAxes(Node &node) {
  if (!node.isConstant(1))
    return alongRunTimeAxes(node, formula);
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
  if (x.dtype().isInteger()) {
    x = x.cast(IntegerType::get(x.dtype().getContext(), 64,
                                cast<IntegerType>(x.dtype()).getSignedness()));
    count = max(count, 1);
  }
  Expr sum = reduce<Reduction::sum>(x, axes);
  return sum / count.cast(sum.dtype());
}

static Expr euclideanNorm(Expr narrow, Axes axes) {
  Expr x = narrow.widen();
  Expr sum = real(x * conj(x)).reduce(Reduction::sum, axes);
  return sqrt(sum.isFloat() ? sum : sum.cast(x.builder().ops.getF64Type()));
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
}

} // namespace mlir::graft::tf
