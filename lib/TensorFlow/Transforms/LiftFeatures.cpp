#include "graft/Dialect/TG/IR/Features.h"
#include "graft/Support/Storage.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_LIFTFEATURESPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

static constexpr int64_t kAny = ShapedType::kDynamic;

namespace {

/// One feature of a parsing node.
struct Feature {
  StringRef key;
  StringRef layout;
  /// The node's results, in the order of the function's inputs.
  SmallVector<Value, 3> parts;
  /// For a dense feature alone.
  tg::ShapeAttr shape{};
  Value fill{};
};

} // namespace

static bool isReshaping(Operation *op) {
  return isAnyNode(op, {"EnsureShape", "ExpandDims", "Identity", "Reshape",
                        "Squeeze"}) &&
         op->getNumOperands() > 0;
}

static Value lookThroughReshaping(Value value) {
  while (isReshaping(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// The elements of `value` in order, whatever its shape. Null unless constant.
static ElementsAttr findElements(Value value) {
  auto node = lookThroughReshaping(value).getDefiningOp<tg::NodeOp>();
  return isNode(node, "Const") ? getTensorAttr(node, "value") : nullptr;
}

/// The rank of a reshaped argument. One of unknown rank is a batch.
static int64_t getRank(Value examples) {
  Operation *op = examples.getDefiningOp();
  if (!op) {
    auto type = cast<TensorType>(examples.getType());
    return type.hasRank() ? type.getRank() : 1;
  }
  if (isNode(op, "Reshape")) {
    ElementsAttr shape = findElements(op->getOperands().back());
    return shape ? shape.getNumElements() : 1;
  }
  return getRank(op->getOperand(0)) + isNode(op, "ExpandDims") -
         isNode(op, "Squeeze");
}

/// Nothing unless all of `values` are constant strings.
static std::optional<SmallVector<StringRef>> readKeys(ValueRange values) {
  SmallVector<StringRef> keys;
  for (Value value : values) {
    auto strings =
        dyn_cast_if_present<DenseStringElementsAttr>(findElements(value));
    if (!strings)
      return std::nullopt;
    llvm::append_range(keys, strings.getValues<StringRef>());
  }
  return keys;
}

static ArrayRef<Attribute> getList(tg::NodeOp node, StringRef name) {
  auto list = dyn_cast_if_present<ArrayAttr>(getAttr(node, name));
  return list ? list.getValue() : ArrayRef<Attribute>();
}

/// All three ops have sparse, dense and ragged features in that order, and end
/// their inputs with the dense ones' defaults.
static FailureOr<SmallVector<Feature>> readFeatures(tg::NodeOp node) {
  auto refuse = [&] {
    return emitError(node.getLoc())
           << "this " << node.getOpType()
           << " needs a constant key for each of its features";
  };
  ArrayRef<Attribute> shapes = getList(node, "dense_shapes");
  size_t sparse = getList(node, "sparse_types").size(), dense = shapes.size();
  size_t ragged = getList(node, "ragged_value_types").size();
  ValueRange inputs = node.getInputs(), results = node.getOutputs();
  bool isSingle = isNode(node, "ParseSingleExample");
  size_t leading = isSingle ? 1 : 2;
  if (inputs.size() < leading + dense ||
      results.size() != 3 * sparse + dense + 2 * ragged)
    return refuse();
  SmallVector<Value> keyLists = inputs.drop_front(leading).drop_back(dense);
  // MLIR has no empty constant of strings, so an empty list cannot be read.
  if (isNode(node, "ParseExampleV2") && keyLists.size() == 3)
    for (auto [position, count] :
         {std::pair(2, ragged), {1, dense}, {0, sparse}})
      if (count == 0)
        keyLists.erase(keyLists.begin() + position);
  auto keys = readKeys(keyLists);
  for (StringRef list : {"sparse_keys", "dense_keys"})
    for (Attribute key : getList(node, list))
      if (keys && isSingle && isa<StringAttr>(key))
        keys->push_back(cast<StringAttr>(key));
  if (!keys || keys->size() != sparse + dense + ragged ||
      !llvm::all_of(shapes, llvm::IsaPred<tg::ShapeAttr>))
    return refuse();

  SmallVector<Feature> features;
  auto add = [&](StringRef layout, size_t first, size_t stride, size_t parts) {
    Feature &feature = features.emplace_back((*keys)[features.size()], layout);
    for (size_t part = 0; part < parts; ++part)
      feature.parts.push_back(results[first + part * stride]);
  };
  for (size_t index = 0; index < sparse; ++index)
    add("sparse", index, sparse, 3);
  for (size_t index = 0; index < dense; ++index) {
    auto shape = cast<tg::ShapeAttr>(shapes[index]);
    bool hasSteps = !shape.getSizes().empty() && shape.getSizes()[0] == kAny;
    add(hasSteps ? "padded" : "fixed", 3 * sparse + index, 0, 1);
    features.back().shape = shape;
    features.back().fill = inputs.take_back(dense)[index];
  }
  for (size_t index = 0; index < ragged; ++index)
    add("ragged", 3 * sparse + dense + index, ragged, 2);
  return features;
}

namespace {

/// Replaces one argument of serialized Examples with their features.
class Lifter {
public:
  Lifter(func::FuncOp function, BlockArgument examples)
      : function(function), examples(examples), builder(function.getBody()),
        name(function.getArgAttrOfType<StringAttr>(examples.getArgNumber(),
                                                   tg::kNameAttr)) {
    auto type = cast<TensorType>(examples.getType());
    if (type.hasRank())
      batchSize = type.getRank() == 0     ? 1
                  : type.hasStaticShape() ? type.getNumElements()
                                          : kAny;
    for (unsigned index = 0; index < function.getNumArguments(); ++index)
      if (auto own =
              function.getArgAttrOfType<StringAttr>(index, tg::kNameAttr);
          own && own != name)
        takenNames.insert(own.getValue().rsplit(":0").first);
  }

  LogicalResult lift();

private:
  LogicalResult replaceUsers(Value tensor);
  LogicalResult replaceParser(tg::NodeOp node);
  LogicalResult addFeature(tg::NodeOp node, const Feature &feature,
                           bool isScalar);
  FailureOr<DictionaryAttr> describe(tg::NodeOp node, const Feature &feature);
  LogicalResult replaceMeasure(tg::NodeOp node);

  Value addInput(const Twine &port, ArrayRef<int64_t> sizes, Type element,
                 DictionaryAttr feature = nullptr);
  Value apply(StringRef opType, ValueRange inputs, Type element,
              ArrayRef<NamedAttribute> attrs = {}) {
    return createNode(builder, location, opType, inputs, element, attrs);
  }
  Value getVector(ArrayRef<int64_t> values) {
    auto type = RankedTensorType::get(values.size(), builder.getI64Type());
    return createConstant(builder, location,
                          ElementsAttr(DenseElementsAttr::get(type, values)));
  }
  Value slice(Value input, ArrayRef<int64_t> start, ArrayRef<int64_t> sizes) {
    return apply("Slice", {input, getVector(start), getVector(sizes)},
                 getElementTypeOrSelf(input));
  }
  Value convert(Value input, Type element) {
    return apply("Cast", input, element, {{"DstT", TypeAttr::get(element)}});
  }
  Value getShape(Value input) {
    Type i64 = builder.getI64Type();
    return apply("Shape", input, i64, {{"out_type", TypeAttr::get(i64)}});
  }

  func::FuncOp function;
  BlockArgument examples;
  /// At the start of the function.
  OpBuilder builder;
  StringAttr name;
  Location location = examples.getLoc();
  int64_t batchSize = kAny;
  llvm::StringSet<> takenNames;
  /// Gives the number of Examples, as a vector of one.
  std::function<Value()> countExamples;
  SmallVector<tg::NodeOp> measures, replaced;
};

} // namespace

Value Lifter::addInput(const Twine &port, ArrayRef<int64_t> sizes, Type element,
                       DictionaryAttr feature) {
  NamedAttrList attrs;
  attrs.set(tg::kNameAttr, builder.getStringAttr(port));
  if (feature)
    attrs.set(tg::kFeatureAttr, feature);
  unsigned position = examples.getArgNumber();
  (void)function.insertArgument(position, RankedTensorType::get(sizes, element),
                                attrs.getDictionary(builder.getContext()),
                                location);
  return function.getArgument(position);
}

FailureOr<DictionaryAttr> Lifter::describe(tg::NodeOp node,
                                           const Feature &feature) {
  auto refuse = [&] {
    return emitError(node.getLoc()) << "feature '" << feature.key << "' ";
  };
  for (Value part : feature.parts) {
    Type element = getElementTypeOrSelf(part);
    if (!element.isF32() && !element.isInteger(64) && !element.isInteger(32))
      return refuse() << "holds " << element
                      << ", and only numbers can be fed; name later tensors "
                         "with --inputs";
  }
  if (feature.key.contains('\0'))
    return refuse() << "has a null character in its key";
  NamedAttrList attrs;
  attrs.set("key", builder.getStringAttr(feature.key));
  attrs.set("layout", builder.getStringAttr(feature.layout));
  if (batchSize != kAny)
    attrs.set("batch_size", builder.getI64IntegerAttr(batchSize));
  if (feature.fill) {
    ElementsAttr fill = findElements(feature.fill);
    Type element = getElementTypeOrSelf(feature.parts[0]);
    if (!fill || fill.getElementType() != element)
      return refuse() << "has a default that is not a constant of its type";
    // One value stands for all, so a large splat stays small.
    SmallVector<char> storage;
    if (auto splat = dyn_cast<SplatElementsAttr>(fill); splat && !fill.empty())
      fill = splat.resizeSplat(RankedTensorType::get({}, element));
    if (!fill.empty())
      attrs.set("fill", DenseArrayAttr::get(element, fill.getNumElements(),
                                            getStoredBytes(fill, storage)));
  }
  return attrs.getDictionary(builder.getContext());
}

/// Inputs always have a batch axis, which a parse of a scalar does not give.
LogicalResult Lifter::addFeature(tg::NodeOp node, const Feature &feature,
                                 bool isScalar) {
  FailureOr<DictionaryAttr> attr = describe(node, feature);
  if (failed(attr))
    return failure();
  std::string port = feature.key.str();
  while (!takenNames.insert(port).second)
    port += '_';
  Type i64 = builder.getI64Type();
  Type element =
      getElementTypeOrSelf(feature.parts[feature.layout == "sparse"]);

  SmallVector<Value> parts;
  if (feature.layout == "sparse") {
    parts = {addInput(port + "/indices", {kAny, 2}, i64, *attr),
             addInput(port + "/values", {kAny}, element),
             addInput(port + "/dense_shape", {2}, i64)};
    countExamples = [this, shape = parts[2]] { return slice(shape, 0, 1); };
    if (isScalar)
      parts = {slice(parts[0], {0, 1}, {-1, 1}), parts[1],
               slice(parts[2], 1, 1)};
  } else if (feature.layout == "ragged") {
    parts = {addInput(port + "/values", {kAny}, element, *attr),
             addInput(port + "/row_splits",
                      {batchSize == kAny ? kAny : batchSize + 1}, i64)};
    countExamples = [this, splits = parts[1]] {
      return getShape(slice(splits, 1, -1));
    };
    parts[1] = convert(parts[1], getElementTypeOrSelf(feature.parts[1]));
  } else {
    SmallVector<int64_t> sizes{batchSize};
    llvm::append_range(sizes, feature.shape.getSizes());
    parts = {addInput(port, sizes, element, *attr)};
    countExamples = [this, values = parts[0]] {
      return slice(getShape(values), 0, 1);
    };
    if (isScalar)
      parts[0] = apply("Squeeze", parts[0], element,
                       {{"squeeze_dims", builder.getI64ArrayAttr({0})}});
  }
  for (auto [old, part] : llvm::zip_equal(feature.parts, parts))
    Value(old).replaceAllUsesWith(part);
  return success();
}

LogicalResult Lifter::replaceParser(tg::NodeOp node) {
  FailureOr<SmallVector<Feature>> features = readFeatures(node);
  if (failed(features))
    return failure();
  int64_t rank =
      isNode(node, "ParseSingleExample") ? 0 : getRank(node.getInputs()[0]);
  if (rank == 0 && batchSize == kAny)
    batchSize = 1;
  if (rank > 1 || (rank == 0 && batchSize != 1))
    return emitError(node.getLoc())
           << "this " << node.getOpType() << " cannot parse " << name
           << ", which is " << examples.getType();
  location = node.getLoc();
  llvm::sort(*features, [](const Feature &lhs, const Feature &rhs) {
    return std::tie(lhs.key, lhs.layout) < std::tie(rhs.key, rhs.layout);
  });
  for (const Feature &feature : *features)
    if (!llvm::all_of(feature.parts,
                      [](Value part) { return part.use_empty(); }) &&
        failed(addFeature(node, feature, rank == 0)))
      return failure();
  return success();
}

/// Models often take the batch size from the Examples themselves.
LogicalResult Lifter::replaceMeasure(tg::NodeOp node) {
  int64_t rank = getRank(node.getInputs()[0]);
  if (rank > 1 || (batchSize == kAny && !countExamples))
    return emitError(node.getLoc())
           << "the shape of " << name << " cannot be told from its features";
  location = node.getLoc();
  Value count = batchSize == kAny ? countExamples() : getVector(batchSize);
  Value result = isNode(node, "Size")
                     ? apply("Squeeze", count, builder.getI64Type())
                     : slice(count, 0, rank);
  Value old = node->getResult(0);
  old.replaceAllUsesWith(convert(result, getElementTypeOrSelf(old)));
  return success();
}

LogicalResult Lifter::replaceUsers(Value tensor) {
  // In the order of the nodes, which is that of the new inputs.
  SmallVector<Operation *> users;
  function.walk([&](Operation *op) {
    if (llvm::is_contained(op->getOperands(), tensor))
      users.push_back(op);
  });
  for (Operation *user : users) {
    auto node = dyn_cast<tg::NodeOp>(user);
    bool isFirst = node && node.getInputs().front() == tensor &&
                   llvm::count(node.getInputs(), tensor) == 1;
    bool hasResult = isFirst && node->getNumResults() == 1;
    if (hasResult && (isNode(node, "Shape") || isNode(node, "Size"))) {
      measures.push_back(node);
    } else if (hasResult && isReshaping(node)) {
      if (failed(replaceUsers(node->getResult(0))))
        return failure();
    } else if (isFirst && parsesExamples(node.getOpType())) {
      if (failed(replaceParser(node)))
        return failure();
    } else {
      return emitError(user->getLoc())
             << "this uses the strings of the input " << name
             << ", which only a ParseExample of the whole input can take; name "
                "later tensors with --inputs";
    }
    replaced.push_back(node);
  }
  return success();
}

/// Erases `op`, and the constants and reshapes that only it used.
static void eraseWithConstants(Operation *op) {
  SetVector<Operation *> sources;
  for (Value input : op->getOperands())
    if (Operation *source = input.getDefiningOp())
      sources.insert(source);
  op->erase();
  // Chosen first, since erasing one may erase another that is still in use.
  auto unused = llvm::filter_to_vector(sources, [](Operation *source) {
    return source->use_empty() && source->getNumResults() == 1 &&
           isNode(lookThroughReshaping(source->getResult(0)).getDefiningOp(),
                  "Const");
  });
  llvm::for_each(unused, eraseWithConstants);
}

LogicalResult Lifter::lift() {
  if (failed(replaceUsers(examples)))
    return failure();
  for (tg::NodeOp node : measures)
    if (failed(replaceMeasure(node)))
      return failure();
  llvm::for_each(replaced, eraseWithConstants);
  updateResultTypes(function);
  return function.eraseArgument(examples.getArgNumber());
}

namespace {

struct LiftFeaturesPass : impl::LiftFeaturesPassBase<LiftFeaturesPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    auto strings = llvm::filter_to_vector(
        function.getArguments(), [&](BlockArgument each) {
          return isa<tg::StringType>(getElementTypeOrSelf(each)) &&
                 function.getArgAttrOfType<StringAttr>(each.getArgNumber(),
                                                       tg::kNameAttr);
        });
    if (llvm::count_if(strings, [](Value each) { return !each.use_empty(); }) >
        1) {
      emitError(strings[1].getLoc())
          << "only one input may hold strings, as serialized Examples; name "
             "later tensors with --inputs";
      return signalPassFailure();
    }
    for (BlockArgument examples : strings)
      if (failed(Lifter(function, examples).lift()))
        return signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tf
