// Ops that exist to fail.

#include "Node.h"
#include "graft/TensorFlow/OpTable.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::tf {

/// Each costs code of its own.
static constexpr int64_t kMaxShownElements = 16;

/// The strings of a Const node, or none.
static SmallVector<StringRef> getText(Value value) {
  auto node = value.getDefiningOp<tg::NodeOp>();
  auto strings = dyn_cast_if_present<DenseStringElementsAttr>(
      node ? getAttr(node, "value") : nullptr);
  return strings ? SmallVector<StringRef>(strings.getRawStringData())
                 : SmallVector<StringRef>();
}

static Outputs assertion(Node &node) {
  Expr condition = node.ranked(0, 0);
  if (!condition.dtype().isInteger(1))
    return node.refuse() << "the condition of Assert must be a bool";
  std::string message = "assertion failed";
  StringRef separator = ": ";
  auto append = [&](StringRef text) {
    message += (std::exchange(separator, " ") + text).str();
  };
  SmallVector<Value> shown;
  for (Value data : node.op.getInputs().drop_front()) {
    for (StringRef text : getText(data)) {
      // Only the values may fill a gap.
      SmallVector<StringRef> pieces;
      text.trim().split(pieces, "{}");
      if (!text.trim().empty())
        append(llvm::join(pieces, "{ }"));
    }
    auto type = dyn_cast<RankedTensorType>(data.getType());
    if (type && type.getElementType().isIntOrFloat()) {
      append("{}");
      shown.push_back(data);
    }
  }
  if (shown.empty()) {
    node.check(condition, message);
    return {};
  }
  int64_t summarize = node.intAttr("summarize");
  if (summarize < 0 || summarize > kMaxShownElements)
    summarize = kMaxShownElements;
  tg::AssertOp::create(node.ops, condition, message, shown, summarize);
  return {};
}

static Outputs checkNumerics(Node &node) {
  Expr x = node[0];
  StringRef message = node.stringAttr("message");
  node.check(!isNan(x).reduceAll(tg::Reduction::max),
             message + ": the tensor has NaN values");
  node.check(!isInf(x).reduceAll(tg::Reduction::max),
             message + ": the tensor has infinite values");
  return x;
}

static Outputs ensureShape(Node &node) {
  tg::ShapeAttr shape = getShapeAttr(node.op, "shape");
  if (!shape)
    return node.refuse() << "EnsureShape needs the attribute 'shape'";
  Type actual = Value(node[0]).getType();
  Type wanted = shape.withElementType(node[0].dtype());
  if (!tg::areCompatible(actual, wanted))
    return node.refuse() << "expected " << wanted << " but got " << actual;
  // An assertion runs even if only the shape of the result is used.
  for (auto [axis, size] : llvm::enumerate(shape.getSizes()))
    if (ShapedType::isStatic(size)) {
      Expr given = node[0].size(static_cast<int64_t>(axis));
      node.check(equal(given, size),
                 "expected size " + Twine(size) + " along axis " + Twine(axis) +
                     " but got {}",
                 given);
    }
  return node.create<tg::EnsureShapeOp>(tg::meetTypes(actual, wanted), node[0]);
}

void addCheckRules(RuleTable &table) {
  table.add("Assert", assertion);
  table.add("CheckNumerics", checkNumerics);
  table.add("CheckNumericsV2", checkNumerics);
  table.add("EnsureShape", ensureShape);
}

} // namespace mlir::graft::tf
