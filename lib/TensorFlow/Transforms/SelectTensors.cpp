#include "Signatures.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "graft/Support/Limits.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/Gradients.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "graft/TensorFlow/Variables.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <map>

namespace mlir::graft::tf {

#define GEN_PASS_DEF_SELECTTENSORSPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

/// Parses "1x?x3" or "scalar". Gives null for anything else.
static tg::ShapeAttr parseShape(StringRef text, MLIRContext *context) {
  SmallVector<int64_t> sizes;
  if (text == "scalar")
    return tg::ShapeAttr::get(context, /*ranked=*/true, sizes);
  for (StringRef dimension : llvm::split(text, 'x')) {
    int64_t &size = sizes.emplace_back(ShapedType::kDynamic);
    if (dimension != "?" && (dimension.getAsInteger(10, size) || size < 0))
      return {};
  }
  return tg::ShapeAttr::get(context, /*ranked=*/true, sizes);
}

/// Whether an input is left for --graft-lift-features to replace or to refuse.
static bool mayHoldExamples(Type element, Operation *function) {
  auto stopAtParser = [](tg::NodeOp node) {
    return parsesExamples(node.getOpType()) ? WalkResult::interrupt()
                                            : WalkResult::advance();
  };
  return isa<tg::StringType>(element) &&
         function->getParentOp()->walk(stopAtParser).wasInterrupted();
}

namespace {

/// Turns one graph into one function.
class Selection {
public:
  Selection(tg::GraphOp graph, const Request &request)
      : graph(graph), request(request), builder(graph) {
    for (auto node : graph.getOps<tg::NodeOp>())
      nodesByName[node.getNodeName()] = node;
  }

  LogicalResult apply();

private:
  FailureOr<tg::NodeOp> findNode(StringRef name, StringRef flag);
  FailureOr<OpResult> findTensor(StringRef name, StringRef flag);
  FailureOr<SmallVector<Value>> findEffects();
  FailureOr<SmallVector<OpResult>> findTensors(ArrayRef<Port> ports,
                                               StringRef flag);
  FailureOr<SmallVector<OpResult>> findOutputs();
  LogicalResult addGradients(SmallVector<OpResult> &outputs,
                             SmallVector<Attribute> &resultAttrs);
  LogicalResult readShapes();
  void createMain(ArrayRef<OpResult> outputs, ValueRange effects);
  LogicalResult feed(OpResult tensor, const Port &port = {});
  LogicalResult feedPlaceholders();
  void finishMain(ArrayRef<Attribute> resultAttrs);

  DictionaryAttr getNameAttrs(OpResult tensor, StringRef key) {
    return builder.getDictionaryAttr(builder.getNamedAttr(
        tg::kNameAttr,
        builder.getStringAttr(key.empty() ? getTensorName(tensor) : key)));
  }

  tg::GraphOp graph;
  const Request &request;
  OpBuilder builder;
  /// Valid until the first pruning.
  DenseMap<StringRef, tg::NodeOp> nodesByName;
  /// The shapes from the option, by tensor name, that no input has taken yet.
  std::map<std::string, tg::ShapeAttr> givenShapes;
  llvm::StringSet<> fedTensors;
  tg::FunctionOp main;
  SmallVector<Attribute> argumentAttrs;
};

} // namespace

FailureOr<tg::NodeOp> Selection::findNode(StringRef name, StringRef flag) {
  StringRef nodeName = splitTensorName(name).first;
  if (tg::NodeOp node = nodesByName.lookup(nodeName))
    return node;
  std::string advice =
      suggestNames(nodeName, llvm::to_vector(nodesByName.keys()));
  if (!request.keys.empty())
    advice = "; the signature's keys are '" + llvm::join(request.keys, "', '") +
             "'" + advice;
  return emitError(graph.getLoc())
         << flag << " names '" << name << "', but the graph has no node '"
         << nodeName << "'"
         << (advice.empty() ? "; --describe lists the likely ones" : advice);
}

FailureOr<OpResult> Selection::findTensor(StringRef name, StringRef flag) {
  FailureOr<tg::NodeOp> node = findNode(name, flag);
  if (failed(node))
    return failure();
  ResultRange outputs = node->getOutputs();
  if (unsigned index = splitTensorName(name).second; index < outputs.size())
    return outputs[index];
  InFlightDiagnostic error = emitError(node->getLoc())
                             << flag << " names '" << name << "', but this "
                             << node->getOpType() << " has " << outputs.size()
                             << " outputs";
  if (outputs.empty() && flag == "--outputs")
    return error << "; write ^" << node->getNodeName()
                 << " to run it for its effect";
  return error << ", numbered from 0";
}

FailureOr<SmallVector<OpResult>> Selection::findTensors(ArrayRef<Port> ports,
                                                        StringRef flag) {
  SmallVector<OpResult> tensors;
  for (const Port &port : ports) {
    FailureOr<OpResult> tensor = findTensor(port.tensor, flag);
    if (failed(tensor))
      return failure();
    tensors.push_back(*tensor);
  }
  return tensors;
}

/// Control edges from the nodes that must run. This replaces those nodes.
FailureOr<SmallVector<Value>> Selection::findEffects() {
  SmallVector<Value> edges;
  for (StringRef name : request.effects) {
    FailureOr<tg::NodeOp> node = findNode(name, "--outputs");
    if (failed(node))
      return failure();
    tg::NodeOp awaited = *node;
    if (!awaited.getControlOutput()) {
      auto types = llvm::to_vector(node->getResultTypes());
      types.push_back(builder.getType<tg::ControlType>());
      awaited = rebuildNode(*node, types);
      node->replaceAllUsesWith(awaited.getOutputs());
      node->erase();
      nodesByName[awaited.getNodeName()] = awaited;
    }
    edges.push_back(awaited.getControlOutput());
  }
  return edges;
}

FailureOr<SmallVector<OpResult>> Selection::findOutputs() {
  if (!request.outputs.empty() || !request.effects.empty())
    return findTensors(request.outputs, "--outputs");
  FailureOr<SmallVector<OpResult>> outputs = findLikelyOutputs(graph);
  if (succeeded(outputs) && outputs->empty())
    return emitError(graph.getLoc())
           << "no numeric tensor is left unconsumed, so the outputs cannot be "
              "inferred; name them with --outputs";
  return outputs;
}

LogicalResult Selection::addGradients(SmallVector<OpResult> &outputs,
                                      SmallVector<Attribute> &resultAttrs) {
  FailureOr<SmallVector<OpResult>> xs = findTensors(request.grad, "--grad");
  if (failed(xs) || xs->empty())
    return xs;
  if (outputs.size() != 1)
    return emitError(graph.getLoc())
           << "--grad needs one output, a scalar, but there are "
           << outputs.size() << "; choose it with --outputs";
  SmallVector<Value> inputs{outputs.front()};
  SmallVector<Type> elements, types;
  for (auto [x, port] : llvm::zip_equal(*xs, request.grad)) {
    auto node = cast<tg::NodeOp>(x.getOwner());
    TensorType held = isVariable(node) ? getDeclaredType(node) : nullptr;
    inputs.push_back(x);
    elements.push_back(held ? held.getElementType() : getFedElementType(x));
    types.push_back(UnrankedTensorType::get(elements.back()));
    resultAttrs.push_back(getNameAttrs(
        x,
        (tg::kGradientPrefix + (port.key.empty() ? getTensorName(x) : port.key))
            .str()));
  }
  ArrayAttr dtypes = builder.getTypeArrayAttr(elements);
  DictionaryAttr attrs = builder.getDictionaryAttr(
      {{"Tout", dtypes},
       {"Txs", dtypes},
       {"Tys", builder.getTypeArrayAttr(getValueElementType(inputs.front()))}});
  // No node's name has a colon, so this one is free.
  std::string name = getTensorName(outputs.front()) + "/gradients";
  auto end = OpBuilder::atBlockEnd(&graph.getRegion().front());
  auto gradients =
      tg::NodeOp::create(end, inputs.front().getLoc(), types, inputs,
                         kGradientsOp, name, attrs, nullptr);
  llvm::append_range(outputs, gradients->getOpResults());
  return success();
}

LogicalResult Selection::readShapes() {
  for (StringRef option : request.inputShapes) {
    auto [name, text] = option.rsplit('=');
    tg::ShapeAttr shape = parseShape(text, builder.getContext());
    if (!shape)
      return emitError(builder.getUnknownLoc())
             << "cannot read --input-shape=" << option
             << "; write NAME=1x?x3 or NAME=scalar";
    FailureOr<OpResult> tensor = findTensor(name, "--input-shape");
    if (failed(tensor))
      return failure();
    if (!givenShapes.insert({getTensorName(*tensor), shape}).second)
      return emitError(builder.getUnknownLoc())
             << "--input-shape names '" << name << "' twice; give it one shape";
  }
  return success();
}

void Selection::createMain(ArrayRef<OpResult> outputs, ValueRange effects) {
  main = tg::FunctionOp::create(builder, graph.getLoc(), request.function,
                                builder.getFunctionType({}, {}));
  if (request.function != kMainFunction)
    main->setDiscardableAttr(kEntryAttr, builder.getUnitAttr());
  main.getRegion().takeBody(graph.getRegion());
  builder.setInsertionPointToEnd(main.getBody());
  SmallVector<Value> edges(outputs);
  llvm::append_range(edges, effects);
  tg::ReturnOp::create(builder, graph.getLoc(), edges);
}

LogicalResult Selection::feed(OpResult tensor, const Port &port) {
  auto node = cast<tg::NodeOp>(tensor.getOwner());
  std::string name = getTensorName(tensor);
  if (!fedTensors.insert(name).second)
    return emitError(node.getLoc()) << "--inputs names '" << name << "' twice";
  Type elementType = getFedElementType(tensor);
  if (!isNumeric(elementType) && !mayHoldExamples(elementType, main))
    return emitError(node.getLoc())
           << "the input '" << name << "' holds " << elementType
           << ", and only numbers can be fed; name later tensors with --inputs";

  tg::ShapeAttr shape = getDeclaredShape(graph, tensor);
  if (!shape.getRanked() && port.shape)
    shape = port.shape;
  if (auto given = givenShapes.extract(name)) {
    Type declared = shape.withElementType(elementType);
    shape = given.mapped();
    if (!tg::areCompatible(declared, shape.withElementType(elementType)))
      return emitError(node.getLoc())
             << "--input-shape makes '" << name << "' a "
             << shape.withElementType(elementType)
             << ", but the graph declares " << declared
             << "; give a shape that fits it";
  }
  Type type = shape.withElementType(elementType);
  if (failed(verifyTensorLimits(type, node.getLoc())))
    return failure();
  tensor.replaceAllUsesWith(main.getBody()->addArgument(type, node.getLoc()));
  argumentAttrs.push_back(getNameAttrs(tensor, port.key));

  // A fed placeholder never runs, so nothing need wait for it.
  if (Value control = node.getControlOutput(); control && isPlaceholder(node))
    eraseUses(control);
  return success();
}

LogicalResult Selection::feedPlaceholders() {
  bool hasChosenInputs = !request.inputs.empty();
  bool allFed = true;
  for (auto node : main.getOps<tg::NodeOp>()) {
    if (!isPlaceholder(node) || node.getOutputs().empty())
      continue;
    if (hasChosenInputs)
      emitError(node.getLoc())
          << "the outputs need this placeholder; add it to --inputs";
    allFed &= !hasChosenInputs && succeeded(feed(node->getResult(0)));
  }
  return success(allFed);
}

void Selection::finishMain(ArrayRef<Attribute> resultAttrs) {
  auto terminator = cast<tg::ReturnOp>(main.getBody()->back());
  builder.setInsertionPoint(terminator);
  DenseMap<Value, Value> reads;
  for (OpOperand &result : terminator->getOpOperands()) {
    Value value = result.get();
    Value &read = reads[value];
    if (!read && isa<tg::RefType>(getElementTypeOrSelf(value))) {
      // No node's name has a colon, so the tensor's is free for its reader.
      StringAttr name =
          builder.getStringAttr(getTensorName(cast<OpResult>(value)));
      read = readAs(builder, NameLoc::get(name), value,
                    getValueElementType(value));
    }
    result.set(read ? read : value);
  }
  main.setType(builder.getFunctionType(main.getBody()->getArgumentTypes(),
                                       terminator.getInputs().getTypes()));
  main.setAllArgAttrs(argumentAttrs);
  main.setAllResultAttrs(resultAttrs);
}

LogicalResult Selection::apply() {
  FailureOr<SmallVector<Value>> effects = findEffects();
  if (failed(effects))
    return failure();
  auto inputs = findTensors(request.inputs, "--inputs");
  auto outputs = findOutputs();
  if (failed(inputs) || failed(outputs) || failed(readShapes()))
    return failure();
  SmallVector<Attribute> resultAttrs;
  for (auto [index, tensor] : llvm::enumerate(*outputs))
    resultAttrs.push_back(getNameAttrs(
        tensor, request.outputs.empty() ? "" : request.outputs[index].key));
  if (failed(addGradients(*outputs, resultAttrs)))
    return failure();

  createMain(*outputs, *effects);
  for (auto [tensor, port] : llvm::zip_equal(*inputs, request.inputs))
    if (failed(feed(tensor, port)))
      return failure();
  pruneNodes(*main.getBody());
  if (failed(feedPlaceholders()))
    return failure();
  pruneNodes(*main.getBody());
  if (!givenShapes.empty())
    return emitError(graph.getLoc())
           << "--input-shape names '" << givenShapes.begin()->first
           << "', which is not an input; add it to --inputs";
  finishMain(resultAttrs);
  graph.erase();
  return success();
}

/// Renames a library function that has a name meant for the graph.
static void freeName(ModuleOp module, StringRef wanted) {
  SymbolTable library(module);
  Operation *function = library.lookup(wanted);
  if (!function)
    return;
  std::string name = wanted.str();
  while (library.lookup(name))
    name += '_';
  SymbolTable::setSymbolName(function, name);

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr callee) {
    return callee.getValue() == wanted
               ? FlatSymbolRefAttr::get(module.getContext(), name)
               : callee;
  });
  module.walk([&](tg::NodeOp node) {
    node.setNodeAttrsAttr(
        cast<DictionaryAttr>(replacer.replace(node.getNodeAttrs())));
    if (node.getOpType() == wanted)
      node.setOpType(name);
  });
}

/// Whether `names` is empty, or lists the `tg.name`s in `attrs`, in order.
static bool matchesNames(ArrayRef<std::string> names, ArrayAttr attrs) {
  auto isOwn = [](Attribute port) {
    return !cast<DictionaryAttr>(port).contains(tg::kVariableAttr);
  };
  auto matches = [](StringRef name, Attribute entry) {
    auto actual = cast<DictionaryAttr>(entry).getAs<StringAttr>(tg::kNameAttr);
    return actual && splitTensorName(actual) == splitTensorName(name);
  };
  return names.empty() ||
         (attrs &&
          llvm::equal(names, attrs.getValue().take_while(isOwn), matches));
}

namespace {

struct SelectTensorsPass : impl::SelectTensorsPassBase<SelectTensorsPass> {
  using Base::Base;

  LogicalResult checkExistingEntries(ModuleOp module) {
    SmallVector<FunctionOpInterface> entries = getEntries(module);
    if (entries.empty() || llvm::any_of(entries, [](FunctionOpInterface entry) {
          return entry.isExternal();
        }))
      return emitError(module.getLoc())
             << "there is nothing to compile; write a tg.graph or a func.func "
                "@main";
    auto getName = [](FunctionOpInterface entry) { return entry.getName(); };
    FunctionOpInterface first = entries.front();
    if (!grad.empty())
      return emitError(first.getLoc())
             << "@" << first.getName()
             << " is no longer a graph; differentiate it with --tg-grad";
    if (inputShapes.empty() && matchesNames(inputs, first.getArgAttrsAttr()) &&
        matchesNames(outputs, first.getResAttrsAttr()) &&
        (signatures.empty() ||
         llvm::equal(signatures, llvm::map_range(entries, getName))))
      return success();
    return emitError(first.getLoc())
           << "@" << first.getName()
           << " has its inputs and outputs already; leave out --inputs, "
              "--outputs, --input-shape and --signature, which are for graphs";
  }

  LogicalResult select(ModuleOp module) {
    auto graphs = llvm::to_vector(module.getOps<tg::GraphOp>());
    if (graphs.empty())
      return checkExistingEntries(module);
    if (graphs.size() > 1)
      return emitError(graphs[1].getLoc())
             << "this is a second tg.graph; keep one to a module";
    FailureOr<std::vector<Request>> requests =
        takeRequests(module, {signatures, inputs, outputs, inputShapes, grad});
    if (failed(requests))
      return failure();
    freeName(module, kMainFunction);
    for (const Request &request : *requests)
      freeName(module, request.function);

    OpBuilder builder(graphs[0]);
    for (const Request &request : llvm::drop_end(*requests))
      if (failed(
              Selection(cast<tg::GraphOp>(builder.clone(*graphs[0])), request)
                  .apply()))
        return failure();
    return Selection(graphs[0], requests->back()).apply();
  }

  void runOnOperation() override {
    if (failed(select(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tf
