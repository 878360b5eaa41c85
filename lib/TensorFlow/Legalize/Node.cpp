#include "Node.h"

#include "Rules.h"
#include "graft/Support/Limits.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

Exprs Node::inputs() {
  return llvm::map_to_vector<4>(op.getInputs(),
                                [&](Value input) { return wrap(input); });
}

Type Node::resultType(unsigned result) {
  return getElementTypeOrSelf(op.getOutputs()[result]);
}

std::string Node::describeInput(unsigned input) {
  std::optional<Ports> ports =
      OpSignature::find(op.getOpType())->getInputs(op.getNodeAttrs());
  StringRef name;
  for (auto [argument, first] : ports.value_or(Ports()).arguments)
    if (first <= input)
      name = argument;
  return ("input '" + name + "' of " + op.getOpType()).str();
}

Expr Node::ranked(unsigned input, int64_t rank) {
  Expr tensor = (*this)[input];
  if (tensor.rank() == rank)
    return tensor;
  refuse() << describeInput(input) << " must have rank " << rank
           << " but has the shape " << tensor.formatShape();
  return tensor.like(0).broadcastTo(Exprs(rank, index(1)));
}

Expr Node::rankedAtLeast(unsigned input, int64_t rank) {
  if ((*this)[input].rank() < rank)
    refuse() << describeInput(input) << " needs a rank of at least " << rank
             << " but has the shape " << (*this)[input].formatShape();
  return ranked(input, std::max(rank, (*this)[input].rank()));
}

Exprs Node::integers(unsigned input, ArrayRef<int64_t> shape) {
  Expr tensor = (*this)[input];
  auto type = RankedTensorType::get(shape, tensor.dtype());
  if (!tensor.dtype().isInteger() ||
      !tg::areCompatible(Value(tensor).getType(), type)) {
    refuse() << describeInput(input) << " must be integers of the shape "
             << tg::formatShape(shape) << " but is " << Value(tensor).getType();
    return Exprs(type.getNumElements(), index(1));
  }
  Exprs elements = create<tg::EnsureShapeOp>(type, tensor).elements();
  for (Expr &element : elements)
    element = element.cast(ops.getI64Type());
  return elements;
}

Exprs Node::vector(unsigned input) {
  int64_t length = ranked(input, 1).shape().front();
  // A vector has an element for each axis, or for each part of a split.
  int64_t limit = std::max<int64_t>(kMaxRank, op.getOutputs().size());
  if (ShapedType::isDynamic(length))
    decline(*this)
        << "the length of " << describeInput(input)
        << " decides a rank, so it must be known at compile time; if it "
           "depends on a graph input, give that an --input-shape";
  else if (length > limit)
    decline(*this) << describeInput(input) << " has " << length
                   << " elements, which is over the limit of " << limit;
  return hasFailed() ? Exprs() : integers(input, length);
}

bool Node::isConstant(unsigned input) {
  Expr tensor = (*this)[input];
  if (ShapedType::isDynamicShape(tensor.shape()))
    return false;
  return llvm::all_of(tensor.rank() == 0 ? integers(input, {}) : vector(input),
                      [](Expr entry) { return entry.constant().has_value(); });
}

SmallVector<int64_t> Node::constants(unsigned input) {
  SmallVector<int64_t> values;
  bool isScalar = (*this)[input].rank() == 0;
  for (Expr element : isScalar ? integers(input, {}) : vector(input)) {
    if (!element.constant())
      decline(*this) << describeInput(input)
                     << " must be known at compile time; make it a constant";
    values.push_back(element.constant().value_or(0));
  }
  return values;
}

std::optional<int64_t> Node::normalizeAxis(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank)
    return axis < 0 ? axis + rank : axis;
  refuse() << "axis " << axis << " is out of range for rank " << rank
           << "; use an axis in [" << -rank << ", " << rank << ")";
  return std::nullopt;
}

std::optional<int64_t> Node::axisInput(unsigned input, int64_t rank) {
  SmallVector<int64_t> axes = constants(input);
  if (axes.size() == 1)
    return normalizeAxis(axes.front(), rank);
  refuse() << describeInput(input) << " must be one axis but is "
           << tg::formatShape(axes);
  return std::nullopt;
}

std::optional<SmallVector<int64_t>> Node::axesInput(unsigned input,
                                                    int64_t rank) {
  SmallVector<int64_t> axes;
  for (int64_t given : constants(input)) {
    std::optional<int64_t> axis = normalizeAxis(given, rank);
    if (!axis)
      return std::nullopt;
    if (llvm::is_contained(axes, *axis)) {
      refuse() << describeInput(input) << " names axis " << *axis << " twice";
      return std::nullopt;
    }
    axes.push_back(*axis);
  }
  llvm::sort(axes);
  return axes;
}

Expr Node::sameShape(Expr tensor, Expr model) {
  if (!llvm::equal(tensor.shape(), model.shape(), tg::mayBeEqual)) {
    refuse() << op.getOpType() << " needs equal shapes but got "
             << model.formatShape() << " and " << tensor.formatShape();
    return tensor;
  }
  Exprs sizes = tensor.sizes();
  for (auto [axis, size, wanted] : llvm::enumerate(sizes, model.sizes())) {
    check(equal(size, wanted),
          "the shapes must be equal, but axis " + Twine(axis) +
              " has the sizes {} and {}",
          {wanted, size});
    if (!size.constant())
      size = wanted;
  }
  // Shared sizes tell later phases that nothing broadcasts.
  return tensor.reshape(sizes);
}

Expr Node::sized(unsigned input, ArrayRef<Expr> sizes) {
  Expr tensor = ranked(input, std::ssize(sizes));
  Exprs shared = tensor.sizes();
  for (auto [axis, size, wanted] : llvm::enumerate(shared, sizes)) {
    check(equal(size, wanted),
          describeInput(input) + " must have size {} on axis " + Twine(axis) +
              " but has {}",
          {wanted, size});
    if (wanted.constant() || !size.constant())
      size = wanted;
  }
  return tensor.reshape(shared);
}

Expr Node::perChannel(unsigned input, Expr model, int64_t axis) {
  Expr values = ranked(input, 1);
  check(equal(values.size(0), model.size(axis)),
        describeInput(input) + " has {} elements for {} channels",
        {values.size(0), model.size(axis)});
  return values.alignTo(axis, model.rank());
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

template <typename T>
T Node::require(const std::optional<T> &attribute, StringRef name,
                StringRef kind) {
  if (!attribute)
    refuse() << op.getOpType() << " needs the attribute '" << name << "' to be "
             << kind;
  return attribute.value_or(T());
}

bool Node::hasAttr(StringRef name) {
  return static_cast<bool>(getAttr(op, name));
}

bool Node::boolAttr(StringRef name) {
  return require(getBoolAttr(op, name), name, "a bool");
}

int64_t Node::intAttr(StringRef name) {
  return require(getIntAttr(op, name), name, "an integer");
}

double Node::floatAttr(StringRef name) {
  return require(getFloatAttr(op, name), name, "a float");
}

StringRef Node::stringAttr(StringRef name) {
  return require(getStringAttr(op, name), name, "a string");
}

SmallVector<int64_t> Node::intListAttr(StringRef name) {
  return require(getIntListAttr(op, name), name, "a list of integers");
}

SmallVector<float> Node::floatListAttr(StringRef name) {
  return require(getFloatListAttr(op, name), name, "a list of floats");
}

bool Node::hasChannelsFirst() {
  StringRef format =
      hasAttr("data_format") ? stringAttr("data_format") : "NHWC";
  if (!llvm::is_contained({"NHWC", "NDHWC", "NCHW", "NCDHW"}, format))
    decline(*this) << "the data_format '" << format
                   << "' is not supported; use NHWC or NCHW";
  return format.starts_with("NC");
}

//===----------------------------------------------------------------------===//
// RuleTable
//===----------------------------------------------------------------------===//

void RuleTable::addFamily(StringRef title, void (*addRules)(RuleTable &)) {
  families.push_back({title, {}});
  addRules(*this);
  llvm::sort(families.back().opTypes);
}

void RuleTable::add(StringRef opType, Rule rule) {
  [[maybe_unused]] bool isNew =
      rules.try_emplace(opType, std::move(rule)).second;
  assert(isNew && "the op has two rules");
  families.back().opTypes.push_back(opType);
}

void RuleTable::add(StringRef opType, Expr (*formula)(Expr)) {
  add(opType, [formula](Node &node) { return formula(node[0]); });
}

void RuleTable::add(StringRef opType, Expr (*formula)(Expr, Expr)) {
  add(opType, [formula](Node &node) { return formula(node[0], node[1]); });
}

const RuleTable::Rule *RuleTable::find(StringRef opType) const {
  auto found = rules.find(opType);
  return found == rules.end() ? nullptr : &found->second;
}

} // namespace mlir::graft::tf
