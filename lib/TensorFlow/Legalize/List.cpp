#include "List.h"

#include "Rules.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

/// Enough for a shape, a permutation or a list of axes.
static constexpr int64_t kMaxKnownConstants = 16;
/// No gradient nests lists this deep, but a list may hold itself.
static constexpr unsigned kMaxSumDepth = 16;

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

ElementShape shapeInput(Node &node, unsigned input) {
  if (node[input].rank() > 0)
    return node.vector(input);
  node.check(equal(indexInput(node, input), -1),
             node.describeInput(input) + " must be a vector, or -1");
  return std::nullopt;
}

ElementShape toElementShape(Node &node, tg::ShapeAttr shape) {
  if (!shape || !shape.getRanked())
    return std::nullopt;
  return llvm::map_to_vector<4>(shape.getSizes(), [&](int64_t size) {
    return node.index(std::max<int64_t>(size, -1));
  });
}

Expr indexInput(Node &node, unsigned input) {
  return node.integers(input, tg::Shape(node[input].rank(), 1)).front();
}

Expr indicesInput(Node &node, unsigned input) {
  if (!node[input].dtype().isInteger())
    node.refuse() << node.describeInput(input) << " must be integers";
  return node.ranked(input, 1).cast(node.ops.getI64Type());
}

/// What `toListElement` makes of a tensor of `type`.
static RankedTensorType getStoredType(RankedTensorType type) {
  auto number = dyn_cast<ComplexType>(type.getElementType());
  if (!number)
    return type;
  tg::Shape shape(type.getShape());
  shape.push_back(2);
  return RankedTensorType::get(shape, number.getElementType());
}

namespace {
/// An ElementShape as an op takes it.
struct ShapeOperands {
  ShapeOperands(Builder &builder, const ElementShape &shape, Type dtype)
      : type(UnrankedTensorType::get(dtype)) {
    if (!shape)
      return;
    tg::Shape sizes;
    for (Expr size : *shape) {
      std::optional<int64_t> constant = size.constant();
      sizes.push_back(constant ? std::max<int64_t>(*constant, -1)
                               : ShapedType::kDynamic);
      if (!constant)
        values.push_back(size);
    }
    type = tg::getTypeWithSizes(sizes, dtype);
    if (isa<ComplexType>(dtype))
      sizes.push_back(2);
    attr = builder.getDenseI64ArrayAttr(sizes);
  }

  /// What the shape says of an element before it is stored.
  Type type;
  SmallVector<Value> values;
  DenseI64ArrayAttr attr;
};
} // namespace

//===----------------------------------------------------------------------===//
// What the family knows
//===----------------------------------------------------------------------===//

static Type join(Type known, Type type) {
  return known ? tg::joinTypes(known, type) : type;
}

/// `type`, and what `other` adds to it if they agree.
static Type sharpen(Type type, Type other) {
  return other && tg::areCompatible(type, other) ? tg::meetTypes(type, other)
                                                 : type;
}

static RankedTensorType dropFirstAxis(Expr rows) {
  return RankedTensorType::get(rows.shape().drop_front(), rows.dtype());
}

static RankedTensorType withFirstAxis(int64_t size, ArrayRef<int64_t> others,
                                      Type dtype) {
  tg::Shape shape{size};
  llvm::append_range(shape, others);
  return RankedTensorType::get(shape, dtype);
}

bool List::checkDType(Type dtype) {
  Type known =
      elements.facts.written ? elements.facts.written : elements.facts.declared;
  if (known && getElementTypeOrSelf(known) != dtype)
    node.refuse() << "the list holds " << getElementTypeOrSelf(known)
                  << ", but " << node.op.getOpType() << " takes it to hold "
                  << dtype;
  return !node.hasFailed();
}

void List::noteWrite(Type type, SmallVector<std::optional<int64_t>> constants) {
  ElementFacts facts = elements.facts;
  // A gradient has the shape of what it is the gradient of.
  if (!checkDType(getElementTypeOrSelf(type)) ||
      (ListFamilies::worksOnGradients(node.op) && facts.written))
    return;
  if (facts.written &&
      (facts.written != type || facts.constants.size() != constants.size()))
    constants.clear();
  for (auto [constant, earlier] : llvm::zip(constants, facts.constants))
    if (constant != earlier)
      constant.reset();
  facts.written = join(facts.written, type);
  facts.constants = std::move(constants);
  node.lists.update(elements, std::move(facts));
}

Type List::getDType() {
  elements.wasRead = true;
  if (elements.isList)
    return node.ops.getType<tg::ListType>();
  Type written = elements.facts.written;
  return written ? getElementTypeOrSelf(written) : Type();
}

RankedTensorType List::inferElementType(Type dtype, const ElementShape &shape) {
  elements.wasRead = true;
  auto placeholder = RankedTensorType::get({1}, dtype);
  if (!checkDType(dtype))
    return placeholder;
  const ElementFacts &facts = elements.facts;
  Type type = facts.declared ? facts.declared : UnrankedTensorType::get(dtype);
  type = sharpen(type, facts.written);

  // The node's own shape is a promise only about unset elements.
  Type given = ShapeOperands(node.ops, shape, dtype).type;
  if (!facts.written || !isa<RankedTensorType>(type))
    type = sharpen(type, given);
  else if (!tg::areCompatible(type, given) &&
           isa<RankedTensorType>(tg::joinTypes(type, given)))
    type = tg::joinTypes(type, given);
  if (auto ranked = dyn_cast<RankedTensorType>(type))
    return ranked;
  decline(node) << "the rank of this list's elements is unknown, since "
                << (facts.written ? "its writes differ in rank"
                                  : "nothing is written to it first")
                << "; give the list an element_shape";
  return placeholder;
}

//===----------------------------------------------------------------------===//
// Making and measuring
//===----------------------------------------------------------------------===//

List::List(Node &node) : List(node, node[0], node.lists.getFamily(node.op)) {}

List::List(Node &node, Value list, Family &elements)
    : node(node), list(list), elements(elements) {}

List List::createScratch() const {
  return {node, createList(node.index(0)), elements};
}

List List::create(Node &node, StringRef dtypeAttr, const ElementShape &shape,
                  Expr length, Expr limit) {
  Family &elements = node.lists.getFamily(node.op);
  Type dtype = getTypeAttr(node.op, dtypeAttr);
  bool holdsTensors = dtype && !isa<tg::ResourceType, tg::VariantType>(dtype);
  ShapeOperands operands(node.ops, holdsTensors ? shape : std::nullopt,
                         holdsTensors ? dtype : node.ops.getF32Type());
  List list(node,
            node.create<tg::ListCreateOp>(node.resultType(), length, limit,
                                          operands.values, operands.attr),
            elements);
  if (!holdsTensors || !list.checkDType(dtype))
    return list;
  ElementFacts facts = elements.facts;
  facts.declared = join(facts.declared, operands.type);
  if (shape) {
    int64_t rank = std::ssize(*shape);
    facts.declaredRank = facts.declaredRank.value_or(rank) == rank ? rank : -1;
  }
  node.lists.update(elements, std::move(facts));
  return list;
}

Expr List::length() const { return node.create<tg::ListLengthOp>(list); }

Expr List::holds(Expr index) const {
  return node.create<tg::ListHoldsOp>(list, index);
}

Expr List::getElementShape(Type integer) {
  elements.wasRead = true;
  int64_t rank = elements.facts.declaredRank.value_or(-1);
  if (rank < 0)
    return node.index(-1).cast(integer);
  auto declared = dyn_cast<RankedTensorType>(elements.facts.declared);
  Exprs sizes;
  for (int64_t axis : llvm::seq(rank))
    sizes.push_back(declared && !declared.isDynamicDim(axis)
                        ? node.index(declared.getDimSize(axis))
                        : node.create<tg::ListElementSizeOp>(list, axis));
  return node.stack(sizes, integer);
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

Expr List::read(Expr index, Type dtype, const ElementShape &shape) {
  if (tg::isList(dtype))
    return node.create<tg::ListReadOp>(dtype, list, index, ValueRange(),
                                       DenseI64ArrayAttr());
  ShapeOperands operands(node.ops, shape, dtype);
  RankedTensorType type = inferElementType(dtype, shape);
  Expr element = fromListElement(
      node.create<tg::ListReadOp>(getStoredType(type), list, index,
                                  operands.values, operands.attr),
      dtype);

  // Gradients pass shapes and axes through stacks, and ranks depend on those.
  ArrayRef<std::optional<int64_t>> constants = elements.facts.constants;
  if (type != elements.facts.written ||
      llvm::none_of(constants, [](auto known) { return known.has_value(); }))
    return element;
  Exprs parts = element.elements();
  for (auto [part, constant] : llvm::zip_equal(parts, constants)) {
    if (!constant)
      continue;
    if (elements.isGuessed)
      node.check(equal(part, *constant),
                 "an optional that one branch made is read in another");
    part = part.like(*constant);
  }
  return node.stack(parts, dtype).reshape(element.sizes());
}

Expr List::pop(Type dtype, const ElementShape &shape) {
  Expr last = length() - 1;
  Expr element = read(last, dtype, shape);
  resize(last);
  return element;
}

Expr List::gather(Expr indices, Type dtype, const ElementShape &shape) {
  ShapeOperands operands(node.ops, shape, dtype);
  auto element = cast<RankedTensorType>(
      sharpen(inferElementType(dtype, shape), operands.type));
  RankedTensorType type =
      withFirstAxis(indices.shape().front(), element.getShape(), dtype);
  return fromListElement(
      node.create<tg::ListGatherOp>(getStoredType(type), list, indices,
                                    operands.values, operands.attr),
      dtype);
}

Exprs List::concat(Type dtype, const ElementShape &shape,
                   std::optional<Expr> defaultLengths) {
  ShapeOperands operands(node.ops, shape, dtype);
  auto element = cast<RankedTensorType>(
      sharpen(inferElementType(dtype, shape), operands.type));
  if (element.getRank() == 0) {
    node.refuse() << "cannot concatenate a list of scalars; stack it instead";
    return {};
  }
  Type i64 = node.ops.getI64Type();
  auto op = tg::ListConcatOp::create(
      node.ops,
      getStoredType(withFirstAxis(ShapedType::kDynamic,
                                  element.getShape().drop_front(), dtype)),
      withFirstAxis(ShapedType::kDynamic, {}, i64), list,
      defaultLengths ? *defaultLengths : node.stack({}, i64), operands.values,
      operands.attr);
  return {fromListElement(node.wrap(op.getResult()), dtype),
          node.wrap(op.getLengths())};
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static SmallVector<std::optional<int64_t>> getConstants(Expr tensor) {
  int64_t count = tg::multiplySizes(tensor.shape());
  if (!tensor.dtype().isInteger() || count < 0 || count > kMaxKnownConstants)
    return {};
  return llvm::map_to_vector(tensor.elements(), std::mem_fn(&Expr::constant));
}

void List::write(Expr index, Expr element, bool grow) {
  Type type = Value(element).getType();
  if (!tg::isList(type))
    noteWrite(type, elements.mayBeUnwritten
                        ? SmallVector<std::optional<int64_t>>()
                        : getConstants(element));
  list =
      node.create<tg::ListWriteOp>(list, index, toListElement(element), grow);
}

void List::resize(Expr length) {
  list = node.create<tg::ListResizeOp>(list, length);
}

void List::scatter(Expr indices, Expr rows) {
  noteWrite(dropFirstAxis(rows));
  list = node.create<tg::ListScatterOp>(list, indices, toListElement(rows));
}

void List::split(Expr lengths, Expr rows) {
  noteWrite(withFirstAxis(ShapedType::kDynamic, rows.shape().drop_front(),
                          rows.dtype()));
  list = node.create<tg::ListSplitOp>(list, lengths, toListElement(rows));
}

//===----------------------------------------------------------------------===//
// Adding
//===----------------------------------------------------------------------===//

static List enter(Node &node, Expr list, Family &lists) {
  Family *elements = node.lists.getElements(lists);
  if (!elements)
    decline(node) << "cannot add the optionals of a conditional's branches";
  return {node, list, elements ? *elements : lists};
}

static void checkSameLength(Node &node, Expr lhs, Expr rhs) {
  node.check(equal(lhs, rhs), "cannot add lists of the lengths {} and {}",
             {lhs, rhs});
}

Expr List::addElements(Expr lhs, Expr rhs) {
  if (!tg::isList(Value(lhs).getType()))
    return lhs + node.sameShape(rhs, lhs);
  if (depth == kMaxSumDepth)
    decline(node) << "cannot add lists that nest more than " << kMaxSumDepth
                  << " deep";
  List sum = enter(node, lhs, elements), terms = enter(node, rhs, elements);
  sum.depth = depth + 1;
  checkSameLength(node, sum.length(), terms.length());
  sum.accumulateAll(terms);
  return sum.value();
}

void List::accumulate(Expr index, Expr term) {
  Type type = Value(term).getType();
  if (!tg::isList(type))
    noteWrite(type);
  Expr sum = node.branch(
      holds(index),
      [&] { return addElements(read(index, term.dtype()), term); },
      [&] { return term; });
  list = node.create<tg::ListWriteOp>(list, index, toListElement(sum),
                                      /*grow=*/false);
}

void List::accumulateAll(List terms, std::optional<Expr> indices) {
  Type dtype = getDType();
  if (node.hasFailed() || !dtype)
    return;
  if (indices && tg::matchIota(*indices))
    indices.reset();
  auto addTerm = [&](ArrayRef<Expr> state) {
    Expr position = state[0], before = state[1];
    auto add = [&] {
      list = before;
      accumulate(indices ? indices->gather(position, 0) : position,
                 terms.read(position, dtype));
      return value();
    };
    Expr after =
        node.branch(terms.holds(position), add, [&] { return before; });
    return Exprs{position + 1, after};
  };
  Expr count = terms.length();
  list = node.loop(
      {node.index(0), value()},
      [&](ArrayRef<Expr> state) { return state[0] < count; }, addTerm)[1];
}

/// The write that puts the only element into `list`, or null.
static tg::ListWriteOp matchOneElement(Value list) {
  auto write = list.getDefiningOp<tg::ListWriteOp>();
  return write && !write.getGrow() &&
                 write.getList().getDefiningOp<tg::ListCreateOp>()
             ? write
             : nullptr;
}

Outputs addLists(Node &node) {
  Family &lists = node.lists.getFamily(node.op);
  // The gradient of each read in a loop is a list of one element. Adding just
  // that element keeps a trip from costing as much as the list is long.
  Exprs inputs = node.inputs();
  if (auto *full = llvm::find_if_not(inputs, matchOneElement);
      full != inputs.end())
    std::rotate(inputs.begin(), full, full + 1);
  List sum = enter(node, inputs.front(), lists);
  for (Expr input : llvm::drop_begin(inputs)) {
    if (tg::ListWriteOp write = matchOneElement(input)) {
      auto blank = write.getList().getDefiningOp<tg::ListCreateOp>();
      checkSameLength(node, sum.length(), node.wrap(blank.getLength()));
      sum.accumulate(
          node.wrap(write.getIndex()),
          fromListElement(node.wrap(write.getElement()), sum.getDType()));
    } else {
      List terms = enter(node, input, lists);
      checkSameLength(node, sum.length(), terms.length());
      sum.accumulateAll(terms);
    }
  }
  return sum.value();
}

Outputs zerosLikeList(Node &node) {
  return node.create<tg::ListZerosLikeOp>(node.resultType(), Value(node[0]));
}

} // namespace mlir::graft::tf
