#include "graft/Editing/Nodes.h"

#include "graft/Editing/DTypes.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Variables.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::edit {
namespace {

/// One input argument of an op, which the table spells `name:[N*][&]type`.
struct Parameter {
  bool isList() const { return !countAttr.empty() || hasTypeList; }

  StringRef name;
  StringRef countAttr;
  StringRef typeAttr;
  bool hasTypeList = false;
};

} // namespace

static SmallVector<Parameter> getParameters(const tf::OpSignature &op) {
  SmallVector<StringRef> arguments;
  llvm::SplitString(op.inputs, arguments);
  auto kinds = op.getAttributeKinds();
  return llvm::map_to_vector(arguments, [&](StringRef argument) {
    auto [name, spelling] = argument.split(':');
    StringRef typeAttr = spelling.split('$').second;
    return Parameter{
        name, spelling.contains('*') ? spelling.split('*').first : "", typeAttr,
        llvm::is_contained(kinds,
                           std::pair(typeAttr, StringRef("list(type)")))};
  });
}

/// How many inputs each parameter takes.
static FailureOr<SmallVector<unsigned>>
shareInputs(ArrayRef<Parameter> parameters, const NodeRequest &request,
            Location location) {
  SmallVector<unsigned> sizes = request.argumentSizes;
  if (sizes.empty()) {
    sizes.assign(parameters.size(), 1);
    // Lists that one attribute counts are equally long.
    auto lists = llvm::filter_to_vector(
        parameters, [](const Parameter &each) { return each.isList(); });
    size_t singles = parameters.size() - lists.size();
    if (lists.size() > 1 && llvm::any_of(lists, [&](const Parameter &list) {
          return list.countAttr.empty() || list.countAttr != lists[0].countAttr;
        }))
      return emitError(location) << request.opType
                                 << " takes several lists of tensors; give "
                                    "each as a list among the inputs";
    for (auto [size, parameter] : llvm::zip_equal(sizes, parameters))
      if (parameter.isList())
        size =
            (std::max(request.inputs.size(), singles) - singles) / lists.size();
  }
  auto fits = [](unsigned size, const Parameter &parameter) {
    return size == 1 || parameter.isList();
  };
  if (llvm::equal(sizes, parameters, fits) &&
      llvm::sum_of(sizes) == request.inputs.size())
    return sizes;
  InFlightDiagnostic diag = emitError(location)
                            << request.opType << " takes the inputs (";
  llvm::interleaveComma(parameters, diag, [&](const Parameter &parameter) {
    diag << parameter.name << (parameter.isList() ? "..." : "");
  });
  return diag << "), but got " << request.inputs.size() << " tensor(s)";
}

/// Adds the types and counts that the inputs decide.
static LogicalResult deriveAttrs(const tf::OpSignature &op,
                                 const NodeRequest &request, Location location,
                                 NamedAttrList &attrs) {
  SmallVector<Parameter> parameters = getParameters(op);
  auto sizes = shareInputs(parameters, request, location);
  if (failed(sizes))
    return failure();
  Builder builder(location.getContext());
  auto derive = [&](StringRef name, Attribute value) {
    if (!name.empty() && !attrs.get(name))
      attrs.set(name, value);
  };
  ArrayRef<Value> rest = request.inputs;
  for (auto [parameter, size] : llvm::zip_equal(parameters, *sizes)) {
    auto types = llvm::map_to_vector(rest.take_front(size), [](Value input) {
      return getBaseType(tf::getFedElementType(input));
    });
    rest = rest.drop_front(size);
    derive(parameter.countAttr, builder.getI64IntegerAttr(size));
    if (llvm::any_of(types, llvm::IsaPred<tg::UnknownType>))
      continue;
    if (parameter.hasTypeList)
      derive(parameter.typeAttr, builder.getTypeArrayAttr(types));
    else if (!types.empty())
      derive(parameter.typeAttr, TypeAttr::get(types.front()));
  }
  return success();
}

/// Reports an attribute that the op lacks, or that it needs and is not given.
/// Names that start with an underscore are anyone's.
static LogicalResult checkAttrNames(const tf::OpSignature &op,
                                    DictionaryAttr attrs, Location location,
                                    ArrayRef<NamedAttribute> given) {
  auto names = llvm::to_vector(llvm::make_first_range(op.getAttributeKinds()));
  for (NamedAttribute attr : given)
    if (StringRef name = attr.getName();
        !name.starts_with("_") && !llvm::is_contained(names, name))
      return emitError(location) << op.name << " has no attribute '" << name
                                 << "'" << suggestNames(name, names);
  for (StringRef name : names)
    if (!op.getAttr(attrs, name))
      return emitError(location)
             << op.name << " needs the attribute '" << name << "'";
  return success();
}

static FailureOr<SmallVector<Type>> getOutputTypes(const tf::OpSignature &op,
                                                   DictionaryAttr attrs,
                                                   Location location) {
  if (std::optional<tf::Ports> ports = op.getOutputs(attrs))
    return ports->elementTypes;
  return emitError(location)
         << op.name << " must have from 0 to " << tf::kMaxResults << " outputs";
}

/// Completes `attrs`, and gives the element types of the node's outputs.
static FailureOr<SmallVector<Type>> resolveOp(ModuleOp library,
                                              const NodeRequest &request,
                                              Location location,
                                              NamedAttrList &attrs) {
  if (const tf::OpSignature *op = tf::OpSignature::find(request.opType)) {
    if (failed(deriveAttrs(*op, request, location, attrs)))
      return failure();
    DictionaryAttr all = attrs.getDictionary(location.getContext());
    if (failed(checkAttrNames(*op, all, location, all.getValue())))
      return failure();
    return getOutputTypes(*op, all, location);
  }
  auto callee = library.lookupSymbol<tg::FunctionOp>(request.opType);
  if (callee && callee.getNumArguments() != request.inputs.size())
    return emitError(location)
           << "'" << request.opType << "' takes " << callee.getNumArguments()
           << " argument(s), but got " << request.inputs.size();
  if (callee)
    return llvm::map_to_vector(
        getInputs(&callee.getBody()->back()),
        [](Value result) { return getElementTypeOrSelf(result); });
  if (request.outputTypes)
    return *request.outputTypes;
  return emitError(location)
         << "'" << request.opType
         << "' is neither an op of TensorFlow nor a library function; for a "
            "custom op, give the dtypes of its outputs";
}

LogicalResult checkName(StringRef name, Location location) {
  if (name.empty() || name.contains(':') || name.starts_with("^"))
    return emitError(location) << "'" << name << "' cannot be a node's name";
  return success();
}

static FailureOr<tg::NodeOp> insertNode(Editor &editor, Block *graph,
                                        const NodeRequest &request) {
  OpBuilder builder(editor.getContext());
  StringRef wanted = request.name;
  bool isExact = wanted.consume_back("/");
  std::string name =
      isExact ? wanted.str() : editor.makeUniqueName(graph, wanted);
  Location location = withName(request.source ? Location(request.source)
                                              : builder.getUnknownLoc(),
                               name);
  if (failed(checkName(name, location)))
    return failure();
  if (editor.findOp(graph, name))
    return emitError(location) << "another node has this name";

  NamedAttrList attrs(request.attrs);
  auto types = resolveOp(editor.getModule(), request, location, attrs);
  if (failed(types))
    return failure();
  for (Type &type : *types)
    type = UnrankedTensorType::get(type);
  types->push_back(builder.getType<tg::ControlType>());
  Values edges = request.inputs;
  for (Operation *source : request.controlInputs)
    edges.push_back(cast<tg::NodeOp>(source).getControlOutput());
  auto node = tg::NodeOp::create(
      builder, location, *types, edges, request.opType, name,
      attrs.getDictionary(builder.getContext()),
      request.device.empty() ? nullptr : builder.getStringAttr(request.device));
  editor.insert(node, graph);
  return node;
}

static LogicalResult checkFit(Editor &editor, tg::NodeOp node) {
  if (failed(checkInputs(node)))
    return failure();
  std::string misfit = editor.findMisfit(node);
  if (misfit.empty())
    return success();
  InFlightDiagnostic diag = emitError(node.getLoc()) << misfit;
  for (auto [index, input] : llvm::enumerate(node.getInputs()))
    diag << (index ? ", '" : "; the inputs are '") << getName(input) << "' "
         << describeType(editor.getType(input));
  return diag;
}

FailureOr<tg::NodeOp> createNode(Editor &editor, Block *graph,
                                 const NodeRequest &request) {
  return editor.transact([&]() -> FailureOr<tg::NodeOp> {
    FailureOr<tg::NodeOp> node = insertNode(editor, graph, request);
    if (failed(node) || failed(checkFit(editor, *node)))
      return failure();
    return node;
  });
}

/// The argument goes ahead of those for variables, which come last.
static Value addTypedArgument(Editor &editor, func::FuncOp function,
                              StringRef name, Type type) {
  Builder builder(function);
  unsigned index = 0;
  while (index < function.getNumArguments() &&
         !function.getArgAttr(index, tg::kVariableAttr))
    ++index;
  std::string text = name.str();
  while (llvm::any_of(function.getArguments(),
                      [&](Value other) { return getName(other) == text; }))
    text += '_';
  StringAttr unique = builder.getStringAttr(text);
  (void)function.insertArgument(
      index, type, builder.getDictionaryAttr({{tg::kNameAttr, unique}}),
      NameLoc::get(unique));
  editor.onRollBack(
      [function, index]() mutable { (void)function.eraseArgument(index); });
  return function.getArgument(index);
}

FailureOr<Value> createPlaceholder(Editor &editor, Block *block, StringRef name,
                                   Type type) {
  if (auto function = dyn_cast<func::FuncOp>(getBody(block)->getParentOp()))
    return addTypedArgument(editor, function, name, type);
  Builder builder(editor.getContext());
  auto tensor = cast<TensorType>(type);
  auto shape = builder.getAttr<tg::ShapeAttr>(
      tensor.hasRank(),
      tensor.hasRank() ? tensor.getShape() : ArrayRef<int64_t>());
  DictionaryAttr attrs = builder.getDictionaryAttr(
      {{"dtype", TypeAttr::get(getBaseType(tensor.getElementType()))},
       {"shape", shape}});
  FailureOr<tg::NodeOp> node = createNode(
      editor, block, {.opType = "Placeholder", .name = name, .attrs = attrs});
  if (failed(node))
    return failure();
  return Value(node->getResult(0));
}

Type getFedType(Editor &editor, Value tensor, bool keepsShape) {
  auto type = dyn_cast<TensorType>(editor.getType(tensor));
  if (!type)
    return tensor.getType();
  Type element = tf::getFedElementType(tensor);
  return keepsShape ? type.clone(element) : UnrankedTensorType::get(element);
}

LogicalResult setAttr(Editor &editor, tg::NodeOp node, StringRef name,
                      Attribute value) {
  NamedAttrList list(node.getNodeAttrs());
  SmallVector<NamedAttribute, 1> given;
  list.erase(name);
  if (value)
    list.push_back(given.emplace_back(name, value));
  DictionaryAttr attrs = list.getDictionary(editor.getContext());

  SmallVector<Type> types = llvm::map_to_vector(
      node.getOutputs(), [](Value each) { return getElementTypeOrSelf(each); });
  bool isAnnotation = name.starts_with("_");
  if (isArgument(node) && !isAnnotation)
    return emitError(node.getLoc()) << "a function's argument cannot change";
  const tf::OpSignature *op = tf::OpSignature::find(node.getOpType());
  if (op && !isAnnotation) {
    if (failed(checkAttrNames(*op, attrs, node.getLoc(), given)))
      return failure();
    auto outputs = getOutputTypes(*op, attrs, node.getLoc());
    if (failed(outputs))
      return failure();
    if (outputs->size() != types.size())
      return emitError(node.getLoc())
             << "with this '" << name << "' the node would have "
             << outputs->size() << " outputs in place of " << types.size()
             << "; create a new one, and reroute to that";
    types = *outputs;
  }
  return editor.transact([&] {
    editor.setAttrs(node, attrs, types);
    if (!isAnnotation)
      editor.distrustShapes(node);
    return success();
  });
}

static std::optional<tf::Ports> getInputPorts(tg::NodeOp node) {
  const tf::OpSignature *op = tf::OpSignature::find(node.getOpType());
  if (!op || node->hasAttr(tf::kUpdatesAttr))
    return std::nullopt;
  return op->getInputs(node.getNodeAttrs());
}

static LogicalResult checkConstant(tg::NodeOp node) {
  ElementsAttr value = tf::getTensorAttr(node, "value");
  Type stated = getElementTypeOrSelf(node->getResult(0));
  auto quantized = dyn_cast<tg::QuantizedType>(stated);
  if (!value || value.getElementType() ==
                    (quantized ? quantized.getStorageType() : stated))
    return success();
  return emitError(node.getLoc())
         << "the constant's dtype is " << getDTypeName(stated)
         << ", but its value is " << describeType(value.getType());
}

LogicalResult checkInputs(tg::NodeOp node) {
  if (node.getOpType() == "Const" && node.getOutputs().size() == 1)
    return checkConstant(node);
  std::optional<tf::Ports> ports = getInputPorts(node);
  if (!ports)
    return success();
  OperandRange inputs = node.getInputs();
  if (ports->elementTypes.size() != inputs.size())
    return emitError(node.getLoc())
           << "by its attributes this " << node.getOpType() << " takes "
           << ports->elementTypes.size() << " input(s), but it has "
           << inputs.size();
  for (auto [input, wanted] : llvm::zip_equal(inputs, ports->elementTypes)) {
    Type given = getElementTypeOrSelf(input);
    if (areCompatibleDTypes(given, wanted) &&
        (!isa<tg::RefType>(wanted) || isa<tg::RefType, tg::UnknownType>(given)))
      continue;
    InFlightDiagnostic diag = emitError(node.getLoc())
                              << "the input '" << getName(input) << "' is "
                              << getDTypeName(given) << ", but this "
                              << node.getOpType() << " takes "
                              << getDTypeName(wanted);
    for (Value other : inputs)
      if (getElementTypeOrSelf(other) == wanted)
        return diag << ", as '" << getName(other) << "' is";
    return diag;
  }
  return success();
}

} // namespace mlir::graft::edit
