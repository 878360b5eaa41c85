// A port named "a:1" must be the second output of a node "a". So ports are
// gathered by node, and an IdentityN serves where an Identity cannot.

#include "Emitter.h"
#include "Stages.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Variables.h"

namespace mlir::graft::tf {
namespace {

class PortExporter {
public:
  explicit PortExporter(func::FuncOp function)
      : function(function), b(&function.front().front()) {
    b.ops.setLoc(function.getLoc());
  }

  LogicalResult run();

private:
  /// For each node, the tensor at each of its outputs. Gaps are null.
  using Nodes = llvm::MapVector<std::string, SmallVector<Value>,
                                llvm::StringMap<unsigned>>;

  struct Variable {
    tg::VariableOp op;
    Value initial, handle;
  };

  tg::NodeOp addNode(StringRef opType, const Twine &name,
                     ArrayRef<Value> inputs, TypeRange results,
                     Attrs attrs = {});
  ResultRange addIdentity(StringRef name, ArrayRef<Value> tensors);
  void addPort(Nodes &nodes, DictionaryAttr attrs, const Twine &fallback,
               Value tensor);
  void feed(StringRef name, ArrayRef<Value> arguments);
  LogicalResult declareVariables();
  Value read(const Variable &variable);

  func::FuncOp function;
  Emitter b;
  Nodes inputs, outputs;
  llvm::MapVector<Attribute, Variable> variables;
};

} // namespace

static Attribute getVariableOf(DictionaryAttr port) {
  return port ? port.get(tg::kVariableAttr) : Attribute();
}

tg::NodeOp PortExporter::addNode(StringRef opType, const Twine &name,
                                 ArrayRef<Value> operands, TypeRange results,
                                 Attrs attrs) {
  tg::NodeOp node = b.nodeOp(opType, operands, results, attrs);
  node.setNodeName(name.str());
  return node;
}

ResultRange PortExporter::addIdentity(StringRef name, ArrayRef<Value> tensors) {
  if (tensors.size() == 1)
    return addNode("Identity", name, tensors, tensors[0].getType())
        .getResults();
  SmallVector<Value> filled;
  SmallVector<Type> dtypes;
  SmallVector<Attribute> shapes;
  for (Value tensor : tensors) {
    filled.push_back(tensor ? tensor : b.index(0));
    dtypes.push_back(getDType(filled.back().getType()));
    shapes.push_back(getShapeOf(filled.back().getType()));
  }
  return addNode("IdentityN", name, filled, ValueRange(filled).getTypes(),
                 {{"T", b.ops.getTypeArrayAttr(dtypes)},
                  {"_output_shapes", b.ops.getArrayAttr(shapes)}})
      .getResults();
}

void PortExporter::addPort(Nodes &nodes, DictionaryAttr attrs,
                           const Twine &fallback, Value tensor) {
  auto given = attrs ? attrs.getAs<StringAttr>(tg::kNameAttr) : StringAttr();
  std::string port = given && !given.empty() ? given.str() : fallback.str();
  auto [stem, index] = splitTensorName(port);
  if (index >= kMaxResults)
    std::tie(stem, index) = std::pair(StringRef(port), 0);
  auto getTensor = [&](Nodes &among, const std::string &name) {
    SmallVector<Value> tensors = among.lookup(name);
    return index < tensors.size() ? tensors[index] : Value();
  };
  std::string name = stem.str();
  if (getTensor(inputs, name) == tensor || getTensor(outputs, name) == tensor)
    return;
  while (getTensor(nodes, name) || (&nodes != &inputs && inputs.contains(name)))
    name += '_';
  if (name != stem)
    emitWarning(function.getLoc())
        << "the port '" << port << "' is exported as '" << name << ":" << index
        << "', since another has its node's name";
  SmallVector<Value> &tensors = nodes[name];
  tensors.resize(std::max<size_t>(tensors.size(), index + 1));
  tensors[index] = tensor;
}

void PortExporter::feed(StringRef name, ArrayRef<Value> arguments) {
  SmallVector<Value> fed(arguments);
  for (auto [index, tensor] : llvm::enumerate(fed))
    if (tensor)
      tensor = addNode("Placeholder",
                       fed.size() == 1 ? name.str()
                                       : (name + "/input" + Twine(index)).str(),
                       {}, tensor.getType(),
                       {{"shape", getShapeOf(tensor.getType())}})
                   .getResult(0);
  if (fed.size() > 1)
    fed = addIdentity(name, fed);
  for (auto [argument, tensor] : llvm::zip_equal(arguments, fed))
    if (argument)
      Value(argument).replaceAllUsesWith(tensor);
}

/// The constants come before any effect, which they would otherwise wait for.
LogicalResult PortExporter::declareVariables() {
  auto module = function->getParentOfType<ModuleOp>();
  DenseMap<Attribute, tg::VariableOp> declared;
  for (auto op : module.getOps<tg::VariableOp>())
    declared[op.getNameAttr()] = op;
  for (ArrayAttr ports :
       {function.getArgAttrsAttr(), function.getResAttrsAttr()})
    for (Attribute port : ports ? ports.getValue() : ArrayRef<Attribute>()) {
      Attribute name = getVariableOf(cast<DictionaryAttr>(port));
      if (!name || variables.contains(name))
        continue;
      tg::VariableOp op = declared.lookup(name);
      if (!op)
        return emitError(function.getLoc())
               << "a port of @" << function.getName() << " stands for " << name
               << ", which no tg.variable declares";
      ElementsAttr value = op.getInitialValue();
      variables[name] = {op,
                         addNode("Const", op.getName() + kSavedValueSuffix, {},
                                 value.getType(), {{"value", value}})
                             .getResult(0),
                         {}};
    }

  Type handleType =
      RankedTensorType::get({}, b.ops.getType<tg::ResourceType>());
  for (Variable &variable : llvm::make_second_range(variables)) {
    tg::VariableOp op = variable.op;
    tg::NodeOp node = addNode("VarHandleOp", op.getName(), {}, handleType,
                              {{"dtype", TypeAttr::get(getDType(op.getType()))},
                               {"shape", getShapeOf(op.getType())},
                               {"shared_name", op.getNameAttr()}});
    node->setDiscardableAttr(kSavedAttr, op.getInitialValue());
    variable.handle = node.getResult(0);
  }
  return success();
}

/// A variable has its initial value until it is assigned, so that the graph
/// runs without being initialized.
Value PortExporter::read(const Variable &variable) {
  Type type = tg::VariableOp(variable.op).getType();
  return b.branch(
      b.node("VarIsInitializedOp", variable.handle,
             RankedTensorType::get({}, b.ops.getI1Type())),
      [&] { return b.node("ReadVariableOp", variable.handle, type); },
      [&] { return b.wrap(variable.initial); });
}

LogicalResult PortExporter::run() {
  auto end = cast<func::ReturnOp>(function.front().back());
  for (BlockArgument argument : function.getArguments())
    if (unsigned index = argument.getArgNumber();
        !getVariableOf(function.getArgAttrDict(index)))
      addPort(inputs, function.getArgAttrDict(index), "input" + Twine(index),
              argument);
  for (auto [index, result] : llvm::enumerate(end.getOperands()))
    if (!getVariableOf(function.getResultAttrDict(index)))
      addPort(outputs, function.getResultAttrDict(index),
              "output" + Twine(index), result);

  b.ops.setInsertionPoint(end);
  Operation *firstOutput = nullptr;
  for (auto &[name, tensors] : outputs) {
    Operation *node = addIdentity(name, tensors).front().getOwner();
    firstOutput = firstOutput ? firstOutput : node;
  }
  if (!firstOutput)
    firstOutput = addNode("NoOp", "run", {}, {});

  b.ops.setInsertionPointToStart(&function.front());
  for (auto &[name, arguments] : inputs)
    feed(name, arguments);
  if (failed(declareVariables()))
    return failure();
  for (BlockArgument argument : function.getArguments())
    if (Attribute name =
            getVariableOf(function.getArgAttrDict(argument.getArgNumber())))
      argument.replaceAllUsesWith(read(variables[name]));

  b.ops.setInsertionPoint(firstOutput);
  for (auto [index, result] : llvm::enumerate(end.getOperands()))
    if (Attribute name = getVariableOf(function.getResultAttrDict(index)))
      b.nodeOp("AssignVariableOp", {variables[name].handle, result}, {});
  end->setOperands({});
  return success();
}

LogicalResult exportPorts(func::FuncOp function) {
  return PortExporter(function).run();
}

} // namespace mlir::graft::tf
