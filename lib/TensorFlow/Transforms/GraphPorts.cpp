#include "graft/TensorFlow/Transforms/GraphPorts.h"

#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"

namespace mlir::graft::tf {

/// Up to this GraphDef version, a Placeholder's empty shape meant any shape.
static constexpr int32_t kLastLegacyPlaceholderVersion = 21;

bool isPlaceholder(Operation *op) {
  return isNode(op, "Placeholder") || isNode(op, "PlaceholderV2");
}

bool isNumeric(Type type) {
  return isa<IntegerType, FloatType, ComplexType>(type);
}

bool parsesExamples(StringRef opType) {
  return llvm::is_contained(
      {"ParseExample", "ParseExampleV2", "ParseSingleExample"}, opType);
}

static tg::NodeOp getNode(OpResult tensor) {
  return cast<tg::NodeOp>(tensor.getOwner());
}

std::string getTensorName(OpResult tensor) {
  return (getNode(tensor).getNodeName() + ":" + Twine(tensor.getResultNumber()))
      .str();
}

std::pair<StringRef, unsigned> splitTensorName(StringRef name) {
  auto [node, port] = name.rsplit(':');
  unsigned index = 0;
  if (port.getAsInteger(10, index))
    return {name, 0};
  return {node, index};
}

Type getFedElementType(Value tensor) {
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

/// Entry `index` of a list of shapes, or null.
static tg::ShapeAttr getListedShape(tg::NodeOp node, StringRef list,
                                    size_t index) {
  auto shapes = node.getNodeAttrs().getAs<ArrayAttr>(list);
  auto shape = shapes && index < shapes.size()
                   ? dyn_cast<tg::ShapeAttr>(shapes[index])
                   : nullptr;
  return shape && shape.getRanked() ? shape : nullptr;
}

static tg::ShapeAttr addBatchAxis(tg::ShapeAttr shape) {
  if (!shape)
    return {};
  SmallVector<int64_t> sizes{ShapedType::kDynamic};
  llvm::append_range(sizes, shape.getSizes());
  return tg::ShapeAttr::get(shape.getContext(), /*ranked=*/true, sizes);
}

/// The shape of a dense feature that is parsed from examples, or null.
static tg::ShapeAttr getFeatureShape(tg::GraphOp graph, OpResult tensor) {
  tg::NodeOp node = getNode(tensor);
  size_t sparse =
      getIntAttr(node, isNode(node, "ParseExample") ? "Nsparse" : "num_sparse")
          .value_or(0);
  // A sparse feature is three tensors, which come first.
  tg::ShapeAttr shape = getListedShape(node, "dense_shapes",
                                       tensor.getResultNumber() - 3 * sparse);
  auto examples = dyn_cast<OpResult>(node.getInputs().front());
  bool isSingle = isNode(node, "ParseSingleExample");
  if (examples && isPlaceholder(examples.getOwner())) {
    tg::ShapeAttr given = getDeclaredShape(graph, examples);
    isSingle |= given.getRanked() && given.getSizes().empty();
  }
  return isSingle ? shape : addBatchAxis(shape);
}

/// What an op of an input pipeline, where graphs are often cut, says that it
/// gives. Null for other ops.
static tg::ShapeAttr getPipelineShape(tg::GraphOp graph, OpResult tensor) {
  tg::NodeOp node = getNode(tensor);
  StringRef opType = node.getOpType();
  if (node.getInputs().empty())
    return {};
  if (opType == "IteratorGetNext" || opType == "IteratorGetNextSync")
    return getListedShape(node, "output_shapes", tensor.getResultNumber());
  if (parsesExamples(opType))
    return getFeatureShape(graph, tensor);
  auto queue = node.getInputs().front().getDefiningOp<tg::NodeOp>();
  if (!queue || !opType.consume_front("QueueDequeue"))
    return {};
  tg::ShapeAttr shape =
      getListedShape(queue, "shapes", tensor.getResultNumber());
  return opType.starts_with("Many") || opType.starts_with("UpTo")
             ? addBatchAxis(shape)
             : shape;
}

tg::ShapeAttr getDeclaredShape(tg::GraphOp graph, OpResult tensor) {
  tg::NodeOp node = getNode(tensor);
  if (isPlaceholder(node) || isNode(node, "PlaceholderWithDefault")) {
    tg::ShapeAttr shape = getShapeAttr(node, "shape");
    bool isLegacy = isNode(node, "Placeholder") &&
                    static_cast<int32_t>(graph.getProducer()) <=
                        kLastLegacyPlaceholderVersion;
    if (shape && shape.getRanked() && !(isLegacy && shape.getSizes().empty()))
      return shape;
  }
  if (auto shape =
          getListedShape(node, "_output_shapes", tensor.getResultNumber()))
    return shape;
  if (tg::ShapeAttr shape = getPipelineShape(graph, tensor))
    return shape;
  return tg::ShapeAttr::get(graph.getContext(), /*ranked=*/false, {});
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

FailureOr<SmallVector<OpResult>> findLikelyOutputs(tg::GraphOp graph) {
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
  return outputs.empty() ? loneLeaves : outputs;
}

} // namespace mlir::graft::tf
