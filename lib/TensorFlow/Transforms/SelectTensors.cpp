#include "NodeUtils.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

namespace mlir::graft::tf {

#define GEN_PASS_DEF_SELECTTENSORSPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

/// Up to this GraphDef version, a Placeholder's empty shape meant any shape.
static constexpr int32_t kLastLegacyPlaceholderVersion = 21;

static bool isPlaceholder(Operation *op) {
  return isNode(op, "Placeholder") || isNode(op, "PlaceholderV2");
}

static bool isNumeric(Type type) {
  return isa<IntegerType, FloatType, ComplexType>(type);
}

static tg::NodeOp getNode(OpResult tensor) {
  return cast<tg::NodeOp>(tensor.getOwner());
}

static std::string getTensorName(OpResult tensor) {
  return (getNode(tensor).getNodeName() + ":" + Twine(tensor.getResultNumber()))
      .str();
}

/// Splits "a:1" into its node and output. "a" is output 0.
static std::pair<StringRef, unsigned> splitTensorName(StringRef name) {
  auto [node, port] = name.rsplit(':');
  unsigned index = 0;
  if (port.getAsInteger(10, index))
    return {name, 0};
  return {node, index};
}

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

static bool sizeOverflows(tg::ShapeAttr shape) {
  // Room for the bytes of the widest element, a complex128.
  int64_t bytes = 16;
  return llvm::any_of(shape.getSizes(), [&](int64_t size) {
    return llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes);
  });
}

/// The element type of a tensor to be fed. That of a custom op's output is what
/// one of its users expects.
static Type getFedElementType(OpResult tensor) {
  Type type = getValueElementType(tensor);
  for (OpOperand &use : tensor.getUses()) {
    if (!isa<tg::UnknownType>(type))
      break;
    auto user = dyn_cast<tg::NodeOp>(use.getOwner());
    const OpSignature *op =
        user ? OpSignature::find(user.getOpType()) : nullptr;
    std::optional<Ports> ports =
        op ? op->getInputs(user.getNodeAttrs()) : std::nullopt;
    if (ports && use.getOperandNumber() < ports->elementTypes.size())
      type = ports->elementTypes[use.getOperandNumber()];
  }
  return type;
}

/// How the node's outputs are nested in TensorFlow 1 control flow, relative to
/// its inputs. A loop counts twice, for its Enter and its Switch.
static int getNestingChange(Operation *op) {
  if (isNode(op, "Enter") || isNode(op, "Switch"))
    return 1;
  if (isNode(op, "Exit"))
    return -2;
  auto isBackEdge = [](Value input) {
    return isNode(input.getDefiningOp(), "NextIteration");
  };
  return isNode(op, "Merge") && llvm::none_of(op->getOperands(), isBackEdge)
             ? -1
             : 0;
}

/// The LoopCond that an Exit leaves by, or null for any other node.
static Value getExitCondition(tg::NodeOp node) {
  if (!isNode(node, "Exit") || node.getInputs().empty())
    return {};
  auto source = node.getInputs()[0].getDefiningOp<tg::NodeOp>();
  return isNode(source, "Switch") && source.getInputs().size() == 2
             ? source.getInputs()[1]
             : Value();
}

namespace {

/// Turns one graph into @main.
class Selection {
public:
  explicit Selection(tg::GraphOp graph) : graph(graph), builder(graph) {
    for (auto node : graph.getOps<tg::NodeOp>())
      nodesByName[node.getNodeName()] = node;
  }

  LogicalResult apply(ArrayRef<std::string> inputNames,
                      ArrayRef<std::string> outputNames,
                      ArrayRef<std::string> inputShapes);

private:
  FailureOr<SmallVector<OpResult>> findTensors(ArrayRef<std::string> names,
                                               StringRef flag);
  FailureOr<SmallVector<OpResult>> inferOutputs();
  LogicalResult readShapes(ArrayRef<std::string> inputShapes);
  void createMain(ArrayRef<OpResult> outputs);
  tg::ShapeAttr getDeclaredShape(OpResult tensor);
  LogicalResult feed(OpResult tensor);
  LogicalResult feedPlaceholders(bool hasChosenInputs);
  void finishMain(ArrayRef<Attribute> resultAttrs);

  DictionaryAttr getNameAttrs(OpResult tensor) {
    return builder.getDictionaryAttr(builder.getNamedAttr(
        tg::kNameAttr, builder.getStringAttr(getTensorName(tensor))));
  }

  tg::GraphOp graph;
  OpBuilder builder;
  /// Valid until the first pruning.
  DenseMap<StringRef, tg::NodeOp> nodesByName;
  /// The shapes from the option, by tensor name, that no input has taken yet.
  std::map<std::string, tg::ShapeAttr> givenShapes;
  tg::FunctionOp main;
  SmallVector<Attribute> argumentAttrs;
};

} // namespace

FailureOr<SmallVector<OpResult>>
Selection::findTensors(ArrayRef<std::string> names, StringRef flag) {
  SmallVector<OpResult> tensors;
  for (StringRef name : names) {
    auto [nodeName, index] = splitTensorName(name);
    tg::NodeOp node = nodesByName.lookup(nodeName);
    if (!node) {
      std::string advice =
          suggestNames(nodeName, llvm::to_vector(nodesByName.keys()));
      return emitError(graph.getLoc())
             << flag << " names '" << name << "', but the graph has no node '"
             << nodeName << "'"
             << (advice.empty() ? "; --emit=nodes lists them all" : advice);
    }
    if (index >= node.getOutputs().size())
      return emitError(node.getLoc())
             << flag << " names '" << name << "', but this " << node.getOpType()
             << " has " << node.getOutputs().size()
             << " outputs, numbered from 0";
    tensors.push_back(node->getResult(index));
  }
  return tensors;
}

FailureOr<SmallVector<OpResult>> Selection::inferOutputs() {
  auto nodes = llvm::to_vector(llvm::make_pointer_range(*graph.getBody()));
  FailureOr<SmallVector<Operation *>> sorted = sortByDependence(nodes);
  if (failed(sorted))
    return failure();
  DenseMap<Operation *, int> nesting;
  for (Operation *op : *sorted) {
    int depth = 0;
    for (Value input : op->getOperands())
      depth = std::max(depth, nesting.lookup(input.getDefiningOp()));
    nesting[op] = depth + getNestingChange(op);
  }

  // Like a While node, a frame is consumed once any of its results is.
  DenseSet<Value> consumedLoops;
  for (auto node : graph.getOps<tg::NodeOp>())
    if (Value condition = getExitCondition(node);
        condition && !node->use_empty())
      consumedLoops.insert(condition);

  SmallVector<OpResult> outputs;
  SmallVector<OpResult> loneLeaves;
  for (auto node : graph.getOps<tg::NodeOp>()) {
    if (!node->use_empty() || nesting.lookup(node) > 0 ||
        consumedLoops.contains(getExitCondition(node)))
      continue;
    for (OpResult tensor : node.getOutputs()) {
      Type type = getElementTypeOrSelf(tensor);
      bool isMergeIndex = isNode(node, "Merge") && tensor.getResultNumber() > 0;
      if (isMergeIndex || !(isNumeric(type) || isa<tg::UnknownType>(type)))
        continue;
      (node.getEdges().empty() ? loneLeaves : outputs).push_back(tensor);
    }
  }
  // Stray constants and placeholders count only in a graph of nothing else.
  if (outputs.empty() && loneLeaves.empty())
    return emitError(graph.getLoc())
           << "no numeric tensor is left unconsumed, so the outputs cannot be "
              "inferred; name them with --outputs";
  return outputs.empty() ? loneLeaves : outputs;
}

LogicalResult Selection::readShapes(ArrayRef<std::string> inputShapes) {
  for (StringRef option : inputShapes) {
    auto [name, text] = option.rsplit('=');
    tg::ShapeAttr shape = parseShape(text, builder.getContext());
    if (!shape)
      return emitError(builder.getUnknownLoc())
             << "cannot read --input-shape=" << option
             << "; write NAME=1x?x3 or NAME=scalar";
    auto tensors = findTensors(name.str(), "--input-shape");
    if (failed(tensors))
      return failure();
    if (!givenShapes.insert({getTensorName(tensors->front()), shape}).second)
      return emitError(builder.getUnknownLoc())
             << "--input-shape names '" << name << "' twice; give it one shape";
  }
  return success();
}

void Selection::createMain(ArrayRef<OpResult> outputs) {
  main = tg::FunctionOp::create(builder, graph.getLoc(), kMainFunction,
                                builder.getFunctionType({}, {}));
  main.getRegion().takeBody(graph.getRegion());
  builder.setInsertionPointToEnd(main.getBody());
  tg::ReturnOp::create(builder, graph.getLoc(), SmallVector<Value>(outputs));
}

tg::ShapeAttr Selection::getDeclaredShape(OpResult tensor) {
  tg::NodeOp node = getNode(tensor);
  if (isPlaceholder(node) || isNode(node, "PlaceholderWithDefault")) {
    tg::ShapeAttr shape = getShapeAttr(node, "shape");
    bool isLegacy = isNode(node, "Placeholder") &&
                    static_cast<int32_t>(graph.getProducer()) <=
                        kLastLegacyPlaceholderVersion;
    if (shape && shape.getRanked() && !(isLegacy && shape.getSizes().empty()))
      return shape;
  }
  auto shapes = node.getNodeAttrs().getAs<ArrayAttr>("_output_shapes");
  if (shapes && tensor.getResultNumber() < shapes.size())
    if (auto shape = dyn_cast<tg::ShapeAttr>(shapes[tensor.getResultNumber()]))
      return shape;
  return tg::ShapeAttr::get(builder.getContext(), /*ranked=*/false, {});
}

LogicalResult Selection::feed(OpResult tensor) {
  tg::NodeOp node = getNode(tensor);
  std::string name = getTensorName(tensor);
  if (llvm::is_contained(argumentAttrs, getNameAttrs(tensor)))
    return emitError(node.getLoc()) << "--inputs names '" << name << "' twice";
  Type elementType = getFedElementType(tensor);
  if (!isNumeric(elementType))
    return emitError(node.getLoc())
           << "the input '" << name << "' holds " << elementType
           << ", and only numbers can be fed; name later tensors with --inputs";

  tg::ShapeAttr shape = getDeclaredShape(tensor);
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
  if (sizeOverflows(shape))
    return emitError(node.getLoc())
           << "the size of " << type
           << " overflows 64 bits; give a smaller shape";
  tensor.replaceAllUsesWith(main.getBody()->addArgument(type, node.getLoc()));
  argumentAttrs.push_back(getNameAttrs(tensor));

  // A fed placeholder never runs, so nothing need wait for it.
  if (Value control = node.getControlOutput(); control && isPlaceholder(node))
    eraseUses(control);
  return success();
}

LogicalResult Selection::feedPlaceholders(bool hasChosenInputs) {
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
  Operation *terminator = main.getBody()->getTerminator();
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
                                       terminator->getOperandTypes()));
  main.setAllArgAttrs(argumentAttrs);
  main.setAllResultAttrs(resultAttrs);
}

LogicalResult Selection::apply(ArrayRef<std::string> inputNames,
                               ArrayRef<std::string> outputNames,
                               ArrayRef<std::string> inputShapes) {
  auto inputs = findTensors(inputNames, "--inputs");
  auto outputs = outputNames.empty() ? inferOutputs()
                                     : findTensors(outputNames, "--outputs");
  if (failed(inputs) || failed(outputs) || failed(readShapes(inputShapes)))
    return failure();
  auto resultAttrs =
      llvm::map_to_vector(*outputs, [&](OpResult tensor) -> Attribute {
        return getNameAttrs(tensor);
      });

  createMain(*outputs);
  for (OpResult tensor : *inputs)
    if (failed(feed(tensor)))
      return failure();
  pruneNodes(*main.getBody());
  if (failed(feedPlaceholders(!inputNames.empty())))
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

/// Renames a library function that has the name meant for the graph.
static void freeMainName(ModuleOp module) {
  SymbolTable library(module);
  Operation *function = library.lookup(kMainFunction);
  if (!function)
    return;
  std::string name = kMainFunction.str();
  while (library.lookup(name))
    name += '_';
  SymbolTable::setSymbolName(function, name);

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr callee) {
    return callee.getValue() == kMainFunction
               ? FlatSymbolRefAttr::get(module.getContext(), name)
               : callee;
  });
  module.walk([&](tg::NodeOp node) {
    node.setNodeAttrsAttr(
        cast<DictionaryAttr>(replacer.replace(node.getNodeAttrs())));
    if (node.getOpType() == kMainFunction)
      node.setOpType(name);
  });
}

/// Whether `names` is empty, or lists the `tg.name`s in `attrs`, in order.
static bool matchesNames(ArrayRef<std::string> names, ArrayAttr attrs) {
  auto matches = [](StringRef name, Attribute entry) {
    auto actual = cast<DictionaryAttr>(entry).getAs<StringAttr>(tg::kNameAttr);
    return actual && splitTensorName(actual) == splitTensorName(name);
  };
  return names.empty() || (attrs && llvm::equal(names, attrs, matches));
}

namespace {

struct SelectTensorsPass : impl::SelectTensorsPassBase<SelectTensorsPass> {
  using Base::Base;

  LogicalResult checkExistingMain(ModuleOp module) {
    auto main = module.lookupSymbol<FunctionOpInterface>(kMainFunction);
    if (!main || main.isExternal())
      return emitError(module.getLoc())
             << "there is nothing to compile; write a tg.graph or a func.func "
                "@main";
    if (inputShapes.empty() && matchesNames(inputs, main.getArgAttrsAttr()) &&
        matchesNames(outputs, main.getResAttrsAttr()))
      return success();
    return emitError(main.getLoc())
           << "@main has its inputs and outputs already; leave out --inputs, "
              "--outputs and --input-shape, which are for graphs";
  }

  LogicalResult select(ModuleOp module) {
    auto graphs = llvm::to_vector(module.getOps<tg::GraphOp>());
    if (graphs.empty())
      return checkExistingMain(module);
    if (graphs.size() > 1)
      return emitError(graphs[1].getLoc())
             << "this is a second tg.graph; keep one to a module";
    freeMainName(module);
    return Selection(graphs[0]).apply(inputs, outputs, inputShapes);
  }

  void runOnOperation() override {
    if (failed(select(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tf
