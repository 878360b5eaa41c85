// Comparing elements, and choosing among them.

#include "Node.h"
#include "graft/TensorFlow/OpTable.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::tf {

using tg::Predicate;

/// Whether `scalar` is the constant `number`, be it still a node or not.
static bool isInteger(Value scalar, int64_t number) {
  Attribute value = getConstValue(scalar.getDefiningOp());
  if (!value)
    matchPattern(scalar, m_Constant(&value));
  APInt integer;
  return value && matchPattern(value, m_ConstantInt(&integer)) &&
         integer == number;
}

/// Whether `op` reduces `tensor` along `range(0, rank(tensor), 1)`.
static bool reducesWhole(Operation *op, Value tensor) {
  if (!isAnyNode(op, {"All", "Any", "Max", "Mean", "Min", "Sum"}) ||
      op->getOperand(0) != tensor ||
      getBoolAttr(cast<tg::NodeOp>(op), "keep_dims") != false)
    return false;
  Operation *range = op->getOperand(1).getDefiningOp();
  if (!isNode(range, "Range"))
    return false;
  Operation *rank = range->getOperand(1).getDefiningOp();
  return isInteger(range->getOperand(0), 0) &&
         isInteger(range->getOperand(2), 1) && isNode(rank, "Rank") &&
         rank->getOperand(0) == tensor && rank->hasOneUse() &&
         range->hasOneUse();
}

/// Whether nothing can tell the rank of `tensor`, as in `reduce_all(x == y)`.
static bool isOnlyReducedWhole(Value tensor) {
  auto getSoleUser = [](Operation *op) {
    return op && op->hasOneUse() ? *op->user_begin() : nullptr;
  };
  return llvm::all_of(tensor.getUsers(), [&](Operation *user) {
    if (isAnyNode(user, {"Cast", "LogicalNot"}))
      return isOnlyReducedWhole(user->getResult(0));
    if (isNode(user, "Rank"))
      user = getSoleUser(getSoleUser(user));
    return reducesWhole(user, tensor);
  });
}

/// Python's `==` asks for a scalar where the shapes do not broadcast. If that
/// turns out only at run time, one element of the usual rank stands in for it,
/// or else the call fails.
template <Predicate predicate>
static Outputs equality(Node &node) {
  Expr x = node[0], y = node[1];
  auto elementwise = [&] { return compare<predicate>(x, y); };
  if (node.boolAttr("incompatible_shape_error"))
    return elementwise();
  Expr verdict = node.boolean(predicate == Predicate::ne);
  if (!tg::mayBroadcast(x.shape(), y.shape()))
    return verdict;
  if (!isOnlyReducedWhole(node.op->getResult(0)))
    return elementwise();
  Expr broadcasts = node.boolean(true);
  for (int64_t back : llvm::seq<int64_t>(1, std::min(x.rank(), y.rank()) + 1)) {
    Expr left = x.size(x.rank() - back), right = y.size(y.rank() - back);
    broadcasts =
        broadcasts & (equal(left, right) | equal(left, 1) | equal(right, 1));
  }
  return node.branch(broadcasts, elementwise, [&] {
    return verdict.reshape(Exprs(std::max(x.rank(), y.rank()), node.index(1)));
  });
}

static Outputs approximateEqual(Node &node) {
  return abs(node[0] - node.sameShape(node[1], node[0])) <=
         node.floatAttr("tolerance");
}

/// The condition is a scalar, a choice for each row, or one for each element.
static Outputs selectV1(Node &node) {
  Expr condition = node[0], onTrue = node[1];
  if (condition.rank() == 1 && onTrue.rank() > 1)
    condition = node.perChannel(0, onTrue, 0);
  else if (condition.rank() > 0)
    condition = node.sameShape(condition, onTrue);
  return select(condition, onTrue, node.sameShape(node[2], onTrue));
}

/// Each part of a complex number is clipped on its own.
static Outputs clipByValue(Node &node) {
  auto bound = [&](Expr limit) {
    return limit.rank() == 0 ? limit : node.sameShape(limit, node[0]);
  };
  Expr low = bound(node[1]), high = bound(node[2]);
  auto clip = [&](Expr (*part)(Expr)) {
    return max(min(part(node[0]), part(high)), part(low));
  };
  return node[0].isComplex() ? complex(clip(real), clip(imag)) : clip(real);
}

void addComparisonRules(RuleTable &table) {
  table.add("ApproximateEqual", approximateEqual);
  table.add("ClipByValue", clipByValue);
  table.add("Equal", equality<Predicate::eq>);
  table.add("Greater", [](Expr x, Expr y) { return x > y; });
  table.add("GreaterEqual", [](Expr x, Expr y) { return x >= y; });
  table.add("IsFinite", isFinite);
  table.add("IsInf", isInf);
  table.add("IsNan", isNan);
  table.add("Less", [](Expr x, Expr y) { return x < y; });
  table.add("LessEqual", [](Expr x, Expr y) { return x <= y; });
  table.add("NotEqual", equality<Predicate::ne>);
  table.add("Select", selectV1);
  table.add("SelectV2",
            [](Node &node) { return select(node[0], node[1], node[2]); });
}

} // namespace mlir::graft::tf
