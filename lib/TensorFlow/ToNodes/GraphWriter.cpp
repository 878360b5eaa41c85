// A graph has no order and no regions. So each effect gets a control edge from
// the one before, and each region becomes a function that takes what it used
// from outside as arguments.

#include "Emitter.h"
#include "Stages.h"
#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/TensorFlow/OpTable.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::tf {

/// TensorFlow 2.19's.
static constexpr int32_t kProducer = 2129;

/// A function has its own copy of a constant with at most this many elements.
static constexpr int64_t kMaxCopiedElements = 64;

bool isStateful(Operation *op) {
  return op
      ->walk([](tg::NodeOp node) {
        const OpSignature *signature = OpSignature::find(node.getOpType());
        return !signature || signature->isStateful ? WalkResult::interrupt()
                                                   : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {

/// Hands out names that TensorFlow accepts, each once.
class Names {
public:
  /// Characters other than letters, digits and `allowed` become underscores.
  std::string take(const Twine &wanted, StringRef allowed = "_./->") {
    std::string stem = wanted.str();
    std::ranges::replace_if(
        stem, [&](char c) { return !llvm::isAlnum(c) && !allowed.contains(c); },
        '_');
    if (!llvm::isAlnum(stem.front()) && stem.front() != '.')
      stem.insert(0, "n");
    std::string name = stem;
    while (!uses.try_emplace(name, 0).second)
      name = stem + "_" + std::to_string(++uses[stem]);
    return name;
  }

private:
  llvm::StringMap<unsigned> uses;
};

/// Copies typed functions, or one region, into a body of nodes.
class BodyWriter {
public:
  BodyWriter(Block &body, Names &functionNames)
      : b(OpBuilder::atBlockEnd(&body)), functionNames(functionNames) {}

  /// Names begin with `prefix`.
  void write(Block &block, Names &names, const std::string &prefix = "");

private:
  tg::NodeOp addNode(Operation *source, StringRef opType, ValueRange inputs,
                     TypeRange results, DictionaryAttr attrs);
  Value read(Value value);
  void writeControlFlow(Operation *op);
  tg::FuncAttr writeFunction(Region &region, StringRef role,
                             ArrayRef<Value> captures);

  OpBuilder b;
  Names &functionNames;
  SmallVector<tg::NodeOp> nodes;
  IRMapping copies;
  DenseMap<Attribute, Value> constants;
  /// The control result of the last effect.
  Value lastEffect;
};

} // namespace

static Type toEdgeType(Type type) {
  return UnrankedTensorType::get(getDType(type));
}

static ArrayAttr getDTypes(Builder &b, TypeRange types) {
  return b.getTypeArrayAttr(llvm::map_to_vector(types, getDType));
}

tg::NodeOp BodyWriter::addNode(Operation *source, StringRef opType,
                               ValueRange inputs, TypeRange results,
                               DictionaryAttr attrs) {
  SmallVector<Value> edges =
      llvm::map_to_vector(inputs, [&](Value input) { return read(input); });
  SmallVector<Type> types = llvm::map_to_vector(results, toEdgeType);
  bool isEffect = isStateful(source);
  // A loop might never end on what a check before it refuses.
  if (lastEffect && (isEffect || isNamed(source) || isa<tg::WhileOp>(source)))
    edges.push_back(lastEffect);
  if (isEffect)
    types.push_back(b.getType<tg::ControlType>());
  auto node = tg::NodeOp::create(
      b, source->getLoc(), types, edges, opType,
      isNamed(source) ? cast<tg::NodeOp>(source).getNodeName() : "", attrs,
      nullptr);
  nodes.push_back(node);
  if (isEffect)
    lastEffect = node.getControlOutput();
  return node;
}

Value BodyWriter::read(Value value) {
  if (Value copy = copies.lookupOrNull(value))
    return copy;
  auto op = value.getDefiningOp<tg::ConstantOp>();
  Value &constant = constants[op.getValue()];
  if (!constant)
    constant = addNode(op, "Const", {}, op.getType(),
                       b.getDictionaryAttr(
                           {{"dtype", TypeAttr::get(getDType(op.getType()))},
                            {"value", op.getValue()}}))
                   .getResult(0);
  return constant;
}

/// A loop's body also returns the captures.
tg::FuncAttr BodyWriter::writeFunction(Region &region, StringRef role,
                                       ArrayRef<Value> captures) {
  Operation *owner = region.getParentOp();
  StringRef stem = tg::getNodeName(owner->getLoc());
  std::string name = functionNames.take(
      (stem.empty() ? owner->getName().stripDialect() : stem) + "_" + role,
      "_");
  auto module = owner->getParentOfType<ModuleOp>();
  auto library = OpBuilder::atBlockEnd(module.getBody());
  auto function = tg::FunctionOp::create(library, owner->getLoc(), name,
                                         b.getFunctionType({}, {}));
  Block &block = function.getRegion().emplaceBlock();
  BodyWriter writer(block, functionNames);
  auto addArgument = [&](Value value) {
    writer.copies.map(
        value, block.addArgument(toEdgeType(value.getType()), value.getLoc()));
  };
  llvm::for_each(region.getArguments(), addArgument);
  llvm::for_each(captures, addArgument);

  Operation *end = region.front().getTerminator();
  SmallVector<Value> results = end->getOperands();
  if (isa<tg::WhileOp>(owner) && !isa<tg::ConditionOp>(end))
    llvm::append_range(results, captures);
  for (Value result : results)
    if (result.getDefiningOp<tg::ConstantOp>())
      writer.read(result);
  Names names;
  writer.write(region.front(), names);
  for (Value &result : results)
    result = writer.read(result);
  function.setType(b.getFunctionType(block.getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  if (writer.lastEffect)
    results.push_back(writer.lastEffect);
  tg::ReturnOp::create(writer.b, owner->getLoc(), results);
  return b.getAttr<tg::FuncAttr>(FlatSymbolRefAttr::get(b.getContext(), name),
                                 b.getDictionaryAttr({}));
}

void BodyWriter::writeControlFlow(Operation *op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  captured.remove_if([](Value value) {
    auto constant = value.getDefiningOp<tg::ConstantOp>();
    return constant && constant.getValue().size() <= kMaxCopiedElements;
  });
  ArrayRef<Value> captures = captured.getArrayRef();
  SmallVector<Value> inputs = op->getOperands();
  llvm::append_range(inputs, captures);
  SmallVector<Type> results(op->getResultTypes());

  NamedAttrList attrs;
  auto branch = [&](unsigned region, const Twine &role) {
    return writeFunction(op->getRegion(region), role.str(), captures);
  };
  StringRef opType = "While";
  if (isa<tg::WhileOp>(op)) {
    llvm::append_range(results, ValueRange(captures).getTypes());
    attrs.set("T", getDTypes(b, results));
    attrs.set("cond", branch(0, "cond"));
    attrs.set("body", branch(1, "body"));
  } else {
    attrs.set("Tin", getDTypes(b, ValueRange(captures).getTypes()));
    attrs.set("Tout", getDTypes(b, results));
  }
  if (isa<tg::IfOp>(op)) {
    opType = "If";
    attrs.set("Tcond", TypeAttr::get(getDType(inputs.front().getType())));
    attrs.set("then_branch", branch(0, "then"));
    attrs.set("else_branch", branch(1, "else"));
  } else if (isa<tg::CaseOp>(op)) {
    opType = "Case";
    SmallVector<Attribute> branches;
    for (unsigned region : llvm::seq(op->getNumRegions()))
      branches.push_back(branch(region, "branch" + Twine(region)));
    attrs.set("branches", b.getArrayAttr(branches));
  }
  attrs.set("output_shapes",
            b.getArrayAttr(llvm::map_to_vector(
                results, [](Type t) -> Attribute { return getShapeOf(t); })));
  tg::NodeOp node =
      addNode(op, (isStateful(op) ? "" : "Stateless") + opType.str(), inputs,
              results, attrs.getDictionary(b.getContext()));
  copies.map(op->getResults(), node.getResults());
}

/// Whether `node` gives a tensor that leaves the nodes from its location.
static bool givesResult(tg::NodeOp node) {
  auto isElsewhere = [&](Operation *user) {
    return isNamed(user) ||
           tg::getNodeName(user->getLoc()) != tg::getNodeName(node.getLoc());
  };
  ResultRange outputs = node.getOutputs();
  return !outputs.empty() && node.getOpType() != "Const" &&
         (outputs.use_empty() || llvm::any_of(outputs.getUsers(), isElsewhere));
}

/// Ports have the first choice. Of the nodes from one location, the last that
/// gives a result stands for the whole.
static void nameNodes(ArrayRef<tg::NodeOp> nodes, Names &names,
                      const std::string &prefix) {
  llvm::StringMap<tg::NodeOp> lastByName;
  for (tg::NodeOp node : nodes)
    if (isNamed(node))
      node.setNodeName(names.take(prefix + node.getNodeName()));
    else if (givesResult(node) ||
             !lastByName.contains(tg::getNodeName(node.getLoc())))
      lastByName[tg::getNodeName(node.getLoc())] = node;
  for (tg::NodeOp node : nodes) {
    if (!isNamed(node)) {
      StringRef stem = tg::getNodeName(node.getLoc());
      std::string name = stem.str();
      if (stem.empty() || lastByName[stem] != node)
        name += (stem.empty() ? "" : "/") + node.getOpType().str();
      node.setNodeName(names.take(prefix + name));
    }
    node->setLoc(NameLoc::get(node.getNodeNameAttr()));
  }
}

void BodyWriter::write(Block &block, Names &names, const std::string &prefix) {
  for (Operation &op : block) {
    if (op.getNumRegions() > 0) {
      writeControlFlow(&op);
    } else if (auto node = dyn_cast<tg::NodeOp>(op)) {
      tg::NodeOp copy = addNode(node, node.getOpType(), node.getInputs(),
                                node.getResultTypes(), node.getNodeAttrs());
      copy->setDiscardableAttrs(node->getDiscardableAttrDictionary());
      copies.map(node.getResults(), copy.getResults());
    }
  }
  nameNodes(nodes, names, prefix);
}

void writeGraph(ModuleOp module) {
  auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
  auto b = OpBuilder::atBlockBegin(module.getBody());
  auto graph = tg::GraphOp::create(b, module.getLoc(), kProducer, nullptr);
  Block &body = graph.getRegion().emplaceBlock();
  Names names, functionNames;
  for (func::FuncOp function : functions)
    BodyWriter(body, functionNames)
        .write(function.front(), names,
               functions.size() > 1 ? function.getName().str() + "/" : "");
}

} // namespace mlir::graft::tf
