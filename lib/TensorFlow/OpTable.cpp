#include "graft/TensorFlow/OpTable.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::tf {

// Sorted by name. An argument is `name:[N*][&]type`, where the attribute N
// counts its tensors, & makes them references, and the type is an MLIR type, or
// $T for the type or types in the attribute T. The defaults are an MLIR
// dictionary, and an attribute is `name:kind`. Entries are parsed as they are
// needed, so loading costs nothing.
static constexpr OpSignature kOps[] = {
#include "OpTable.inc"
};

/// Those of Gradients.h.
static constexpr OpSignature kOwnOps[] = {
    {"GraftGradients", "ys:$Tys seeds:$Tseeds xs:$Txs", "gradients:$Tout",
     "{sqrt_memory = false, Tseeds = []}", false,
     "Tout:list(type) Tseeds:list(type) Txs:list(type) Tys:list(type) "
     "sqrt_memory:bool"},
    {"GraftRead", "value:$T variable:$T", "output:$T", "", false, "T:type"},
    {"GraftWatch", "input:$T", "output:$T", "", false, "T:type"},
};

const OpSignature *OpSignature::find(StringRef opType) {
  for (ArrayRef<OpSignature> table : {ArrayRef(kOps), ArrayRef(kOwnOps)}) {
    const OpSignature *op = llvm::partition_point(
        table, [&](const OpSignature &entry) { return entry.name < opType; });
    if (op != table.end() && op->name == opType)
      return op;
  }
  return nullptr;
}

Attribute OpSignature::getAttr(DictionaryAttr attrs, StringRef name) const {
  if (Attribute attr = attrs.get(name))
    return attr;
  if (!StringRef(defaults).contains(name))
    return {};
  return cast<DictionaryAttr>(parseAttribute(defaults, attrs.getContext()))
      .get(name);
}

SmallVector<std::pair<StringRef, StringRef>>
OpSignature::getAttributeKinds() const {
  SmallVector<StringRef> entries;
  llvm::SplitString(attributes, entries);
  return llvm::map_to_vector(entries,
                             [](StringRef entry) { return entry.split(':'); });
}

/// Appends the element types of an argument spelled `[N*][&]type`.
static LogicalResult appendArgument(const OpSignature &op, StringRef spelling,
                                    DictionaryAttr attrs,
                                    SmallVectorImpl<Type> &types) {
  MLIRContext *context = attrs.getContext();
  int64_t count = 1;
  if (auto [countName, rest] = spelling.split('*'); !rest.empty()) {
    auto attr = dyn_cast_if_present<IntegerAttr>(op.getAttr(attrs, countName));
    if (!attr || attr.getValue().ugt(kMaxResults))
      return failure();
    count = attr.getValue().getLimitedValue();
    spelling = rest;
  }

  bool isRef = spelling.consume_front("&");
  auto append = [&](Attribute attr) {
    auto typeAttr = dyn_cast_if_present<TypeAttr>(attr);
    Type type = typeAttr ? typeAttr.getValue() : Type();
    if (!type || !TensorType::isValidElementType(type))
      type = tg::UnknownType::get(context);
    types.append(count, isRef ? tg::RefType::get(context, type) : type);
  };
  Attribute attr = spelling.consume_front("$")
                       ? op.getAttr(attrs, spelling)
                       : parseAttribute(spelling, context);
  if (auto list = dyn_cast_if_present<ArrayAttr>(attr); list && count == 1)
    llvm::for_each(list, append);
  else
    append(attr);
  return success();
}

static std::optional<Ports> getPorts(const OpSignature &op, StringRef arguments,
                                     DictionaryAttr attrs) {
  Ports ports;
  for (StringRef argument : llvm::split(arguments, ' ')) {
    if (argument.empty())
      continue;
    auto [name, spelling] = argument.split(':');
    ports.arguments.emplace_back(name, ports.elementTypes.size());
    if (failed(appendArgument(op, spelling, attrs, ports.elementTypes)))
      return std::nullopt;
  }
  return ports;
}

std::optional<Ports> OpSignature::getInputs(DictionaryAttr attrs) const {
  return getPorts(*this, inputs, attrs);
}

std::optional<Ports> OpSignature::getOutputs(DictionaryAttr attrs) const {
  return getPorts(*this, outputs, attrs);
}

bool isNode(Operation *op, StringRef opType) {
  auto node = dyn_cast_if_present<tg::NodeOp>(op);
  if (!node)
    return false;
  StringRef actual = node.getOpType();
  return actual == opType || (actual.consume_front("Ref") && actual == opType);
}

bool isAnyNode(Operation *op, ArrayRef<StringRef> opTypes) {
  return llvm::any_of(opTypes,
                      [&](StringRef opType) { return isNode(op, opType); });
}

Attribute getAttr(tg::NodeOp node, StringRef name) {
  if (const OpSignature *op = OpSignature::find(node.getOpType()))
    return op->getAttr(node.getNodeAttrs(), name);
  return node.getNodeAttrs().get(name);
}

static std::optional<int64_t> asInt(Attribute attr) {
  auto integer = dyn_cast_if_present<IntegerAttr>(attr);
  if (!integer || isa<BoolAttr>(integer))
    return std::nullopt;
  return integer.getValue().trySExtValue();
}

std::optional<int64_t> getIntAttr(tg::NodeOp node, StringRef name) {
  return asInt(getAttr(node, name));
}

std::optional<float> getFloatAttr(tg::NodeOp node, StringRef name) {
  if (auto attr = dyn_cast_if_present<FloatAttr>(getAttr(node, name)))
    return static_cast<float>(attr.getValueAsDouble());
  return std::nullopt;
}

std::optional<bool> getBoolAttr(tg::NodeOp node, StringRef name) {
  if (auto attr = dyn_cast_if_present<BoolAttr>(getAttr(node, name)))
    return attr.getValue();
  return std::nullopt;
}

std::optional<StringRef> getStringAttr(tg::NodeOp node, StringRef name) {
  if (auto attr = dyn_cast_if_present<StringAttr>(getAttr(node, name)))
    return attr.getValue();
  return std::nullopt;
}

std::optional<SmallVector<int64_t>> getIntListAttr(tg::NodeOp node,
                                                   StringRef name) {
  auto list = dyn_cast_if_present<ArrayAttr>(getAttr(node, name));
  if (!list)
    return std::nullopt;
  SmallVector<int64_t> values;
  for (Attribute item : list) {
    std::optional<int64_t> value = asInt(item);
    if (!value)
      return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

std::optional<SmallVector<float>> getFloatListAttr(tg::NodeOp node,
                                                   StringRef name) {
  auto list = dyn_cast_if_present<ArrayAttr>(getAttr(node, name));
  if (!list || !llvm::all_of(list, llvm::IsaPred<FloatAttr>))
    return std::nullopt;
  return llvm::map_to_vector(list.getAsRange<FloatAttr>(), [](FloatAttr item) {
    return static_cast<float>(item.getValueAsDouble());
  });
}

Type getTypeAttr(tg::NodeOp node, StringRef name) {
  auto attr = dyn_cast_if_present<TypeAttr>(getAttr(node, name));
  return attr ? attr.getValue() : Type();
}

tg::ShapeAttr getShapeAttr(tg::NodeOp node, StringRef name) {
  return dyn_cast_if_present<tg::ShapeAttr>(getAttr(node, name));
}

ElementsAttr getTensorAttr(tg::NodeOp node, StringRef name) {
  return dyn_cast_if_present<ElementsAttr>(getAttr(node, name));
}

ElementsAttr getConstValue(Operation *op) {
  return isNode(op, "Const") ? getTensorAttr(cast<tg::NodeOp>(op), "value")
                             : nullptr;
}

bool declaresInvariants(tg::NodeOp loop) {
  auto body = dyn_cast_if_present<tg::FuncAttr>(getAttr(loop, "body"));
  return !body || !body.getName().getValue().contains("_rewritten");
}

} // namespace mlir::graft::tf
