#include "OpenForm.h"

#include "FactCache.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"

namespace mlir::graft::edit {

static SmallVector<Block *> getGraphs(ModuleOp module) {
  SmallVector<Block *> graphs;
  for (Operation &op : *module.getBody())
    if (isa<tg::GraphOp, tg::FunctionOp>(op))
      graphs.push_back(&op.getRegion(0).front());
  return graphs;
}

static void setHasControlOutput(tg::NodeOp node, bool has) {
  if (has == static_cast<bool>(node.getControlOutput()))
    return;
  SmallVector<Type> types(node.getOutputs().getTypes());
  if (has)
    types.push_back(tg::ControlType::get(node.getContext()));
  tg::NodeOp rebuilt = tf::rebuildNode(node, types);
  node.getOutputs().replaceAllUsesWith(rebuilt.getOutputs());
  node.erase();
}

tg::NodeOp createArgumentNode(BlockArgument argument, StringRef name,
                              tg::ShapeAttr shape) {
  OpBuilder builder(argument.getContext());
  NamedAttrList attrs;
  attrs.set("T", TypeAttr::get(getElementTypeOrSelf(argument)));
  if (shape && shape.getRanked())
    attrs.set(kOutputShapesAttr, builder.getArrayAttr({shape}));
  auto node = tg::NodeOp::create(
      builder, NameLoc::get(builder.getStringAttr(name)),
      {argument.getType(), builder.getType<tg::ControlType>()}, argument,
      "Identity", name, attrs.getDictionary(builder.getContext()), nullptr);
  node->setDiscardableAttr(kArgumentAttr, builder.getUnitAttr());
  return node;
}

static void openArguments(Block *body) {
  llvm::StringSet<> taken;
  for (auto node : body->getOps<tg::NodeOp>())
    taken.insert(node.getNodeName());
  Block::iterator first = body->begin();
  for (BlockArgument argument : body->getArguments()) {
    // In a file, an argument and a node may share a name.
    std::string name = getName(argument);
    while (!taken.insert(name).second)
      name += '_';
    tg::NodeOp node = createArgumentNode(argument, name, nullptr);
    body->getOperations().insert(first, node);
    argument.replaceAllUsesExcept(node.getResult(0), node);
  }
}

void openModule(ModuleOp module) {
  for (Block *graph : getGraphs(module)) {
    for (auto node : llvm::make_early_inc_range(graph->getOps<tg::NodeOp>()))
      setHasControlOutput(node, true);
    if (graph->getNumArguments() > 0)
      openArguments(graph);
  }
}

DictionaryAttr mapColocations(tg::NodeOp node,
                              function_ref<StringRef(StringRef)> map) {
  constexpr StringRef kColocations = "_class";
  constexpr StringRef kPrefix = "loc:@";
  auto entries = node.getNodeAttrs().getAs<ArrayAttr>(kColocations);
  if (!entries || entries.empty())
    return node.getNodeAttrs();
  Builder builder(node);
  SmallVector<Attribute> kept;
  for (Attribute entry : entries) {
    auto text = dyn_cast<StringAttr>(entry);
    StringRef name = text ? text.getValue() : "";
    if (!name.consume_front(kPrefix))
      kept.push_back(entry);
    else if (name = map(name); !name.empty())
      kept.push_back(builder.getStringAttr(kPrefix + name));
  }
  NamedAttrList attrs(node.getNodeAttrs());
  attrs.erase(kColocations);
  if (!kept.empty())
    attrs.set(kColocations, builder.getArrayAttr(kept));
  return attrs.getDictionary(builder.getContext());
}

StringRef getFunctionName(Block *graph) {
  auto function = dyn_cast<tg::FunctionOp>(graph->getParentOp());
  return function ? function.getSymName() : "";
}

static void dropDanglingNames(Block *graph, const FormerNames &formerNames) {
  DenseSet<StringRef> present;
  for (auto node : graph->getOps<tg::NodeOp>())
    present.insert(node.getNodeName());
  auto isGone = [&](StringRef name) {
    return formerNames.contains({getFunctionName(graph), name}) &&
           !present.contains(name);
  };
  for (auto node : graph->getOps<tg::NodeOp>())
    node.setNodeAttrsAttr(mapColocations(
        node, [&](StringRef name) { return isGone(name) ? "" : name; }));

  auto top = dyn_cast<tg::GraphOp>(graph->getParentOp());
  if (!top)
    return;
  for (auto signature : llvm::make_early_inc_range(
           top.getParentOp().getOps<tg::SignatureOp>())) {
    SmallVector<Attribute> names;
    for (DictionaryAttr ports : {signature.getInputs(), signature.getOutputs()})
      for (NamedAttribute port : ports)
        names.push_back(port.getValue());
    if (ArrayAttr runs = signature.getRunsAttr())
      llvm::append_range(names, runs);
    if (llvm::any_of(names, [&](Attribute name) {
          return isGone(tf::splitTensorName(cast<StringAttr>(name)).first);
        }))
      signature.erase();
  }
}

static void closeNode(tg::NodeOp node) {
  if (!isArgument(node))
    return setHasControlOutput(node, !node.getControlOutput().use_empty());
  // An argument is there from the start, so waiting for it means nothing.
  tf::eraseUses(node.getControlOutput());
  node.getResult(0).replaceAllUsesWith(node->getOperand(0));
  node.erase();
}

void closeModule(ModuleOp module, const FormerNames &formerNames) {
  for (Block *graph : getGraphs(module)) {
    if (!formerNames.empty())
      dropDanglingNames(graph, formerNames);
    for (auto node : llvm::make_early_inc_range(graph->getOps<tg::NodeOp>()))
      closeNode(node);
    if (auto function = dyn_cast<tg::FunctionOp>(graph->getParentOp()))
      function.setType(function.getFunctionType().clone(
          graph->getArgumentTypes(),
          cast<tg::ReturnOp>(graph->back()).getInputs().getTypes()));
  }
}

} // namespace mlir::graft::edit
