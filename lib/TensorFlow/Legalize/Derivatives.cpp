#include "Derivatives.h"

#include "Rules.h"
#include "graft/TensorFlow/Gradients.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

/// A formula may call an op whose own formula calls another, without end.
static constexpr int kMaxOrder = 3;

/// TensorFlow has no gradient for these.
static constexpr StringRef kWithoutGradient[] = {"AdjustHue",
                                                 "AdjustSaturation",
                                                 "AudioSpectrogram",
                                                 "Bincount",
                                                 "Bitcast",
                                                 "CombinedNonMaxSuppression",
                                                 "CropAndResizeGradBoxes",
                                                 "CropAndResizeGradImage",
                                                 "DenseBincount",
                                                 "Dilation2DBackpropFilter",
                                                 "Dilation2DBackpropInput",
                                                 "GRUBlockCell",
                                                 "HSVToRGB",
                                                 "IRFFT3D",
                                                 "IgammaGradA",
                                                 "InplaceAdd",
                                                 "InplaceSub",
                                                 "InplaceUpdate",
                                                 "LRNGrad",
                                                 "LSTMBlockCell",
                                                 "ListDiff",
                                                 "Lu",
                                                 "MaxPoolGradGradV2",
                                                 "MaxPoolGradWithArgmax",
                                                 "Mfcc",
                                                 "Mod",
                                                 "NonMaxSuppressionV5",
                                                 "PreventGradient",
                                                 "RFFT3D",
                                                 "RaggedRange",
                                                 "RandomGammaGrad",
                                                 "RandomPoisson",
                                                 "RandomPoissonV2",
                                                 "ResizeArea",
                                                 "ResizeBicubicGrad",
                                                 "ResizeNearestNeighborGrad",
                                                 "ScaleAndTranslateGrad",
                                                 "SparseFillEmptyRowsGrad",
                                                 "SparseReduceMax",
                                                 "SparseReduceMaxSparse",
                                                 "SparseReduceSumSparse",
                                                 "SparseSegmentMeanGrad",
                                                 "SparseSegmentMeanGradV2",
                                                 "SparseSegmentSqrtNGrad",
                                                 "SparseSegmentSqrtNGradV2",
                                                 "SparseSegmentSumGrad",
                                                 "SparseSegmentSumGradV2",
                                                 "SparseSliceGrad",
                                                 "SparseSparseMaximum",
                                                 "SparseSparseMinimum",
                                                 "SparseSplit",
                                                 "StatelessShuffle",
                                                 "TruncateMod",
                                                 "Unique",
                                                 "UniqueV2",
                                                 "UniqueWithCounts",
                                                 "UniqueWithCountsV2"};

/// The first of the inputs that TensorFlow's gradient takes for constants.
static std::optional<unsigned> findConstantInputs(StringRef opType) {
  static const llvm::StringMap<unsigned> firsts = {
      {"CTCGreedyDecoder", 0},
      {"ImageProjectiveTransformV2", 1},
      {"ImageProjectiveTransformV3", 1},
      {"LinSpace", 0},
      {"OneHot", 0},
      {"PadV2", 2},
      {"RandomShuffle", 0},
      {"Range", 0},
      {"ScaleAndTranslate", 1},
      {"SparseConcat", 0},
      {"StatelessRandomPoisson", 0},
      {"StopGradient", 0}};
  auto found = firsts.find(opType);
  return found == firsts.end() ? std::nullopt : std::optional(found->second);
}

static const DerivativeTable &getDerivatives() {
  static const DerivativeTable derivatives = [] {
    DerivativeTable table;
    addDecompositionDerivatives(table);
    addElementwiseDerivatives(table);
    addLayerDerivatives(table);
    for (StringRef opType : kWithoutGradient)
      table[opType] = [opType](Derivative &d) {
        d.prevent(opType + " has no derivative");
      };
    return table;
  }();
  return derivatives;
}

static bool isInexact(Value value) {
  return isa<FloatType, ComplexType>(getElementTypeOrSelf(value));
}

bool hasOwnDerivative(tg::NodeOp node) {
  StringRef opType = node.getOpType();
  if (opType == "Cast" && getBoolAttr(node, "Truncate") != true)
    return false;
  return llvm::any_of(node.getInputs(), isInexact) &&
         (findConstantInputs(opType) || getDerivatives().contains(opType));
}

static Outputs applyRule(Node &node, int order) {
  StringRef opType = node.op.getOpType();
  if (std::optional<unsigned> first = findConstantInputs(opType))
    for (OpOperand &input : node.op->getOpOperands().drop_front(*first))
      input.set(apply<tg::StopGradientOp>(node.wrap(input.get())));
  Derivative derivative(
      node, isIdentity(opType) ? node[0] : (*getRules().find(opType))(node),
      order);
  auto rule = getDerivatives().find(opType);
  if (node.hasFailed() || !hasOwnDerivative(node.op) ||
      rule == getDerivatives().end())
    return derivative.outputs;
  if (order == kMaxOrder)
    derivative.prevent(opType + " has no derivatives of this order");
  else
    rule->second(derivative);
  return derivative.outputs;
}

Outputs applyRuleWithDerivative(Node &node) { return applyRule(node, 0); }

//===----------------------------------------------------------------------===//
// Derivative
//===----------------------------------------------------------------------===//

void Derivative::define(ArrayRef<Expr> inputs, size_t count, Formula formula) {
  SmallVector<Value> values(ArrayRef<Expr>(outputs).take_front(count));
  auto op = tg::CustomGradientOp::create(node.ops, TypeRange(values), values,
                                         SmallVector<Value>(inputs));
  OpBuilder::InsertionGuard guard(node.ops);
  Block *block = node.ops.createBlock(&op.getBackward());
  Exprs arguments;
  for (Value value : llvm::concat<Value>(values, values))
    arguments.push_back(
        node.wrap(block->addArgument(value.getType(), op.getLoc())));
  Exprs gradients = formula(ArrayRef(arguments).take_front(count),
                            ArrayRef(arguments).drop_front(count));
  SmallVector<Value> yielded;
  for (auto [gradient, input] : llvm::zip(gradients, inputs))
    yielded.push_back(gradient.cast(input.dtype()));
  tg::YieldOp::create(node.ops, yielded);
  for (auto [output, result] : llvm::zip(outputs, op.getResults()))
    output = node.wrap(result);
}

void Derivative::defineElementwise(ArrayRef<Expr> inputs,
                                   function_ref<Exprs(Expr, Expr)> formula) {
  Exprs whole(inputs);
  if (node.op.getInputs().size() > 1)
    for (Expr &input : whole)
      input = input.broadcastTo(outputs.front().sizes());
  define(whole, 1, [&](ArrayRef<Expr> y, ArrayRef<Expr> dy) {
    return formula(y.front(), dy.front());
  });
}

void Derivative::follow(Expr model) {
  define(model, 1, [](ArrayRef<Expr>, ArrayRef<Expr> dy) { return Exprs(dy); });
}

void Derivative::prevent(const Twine &reason) {
  for (Expr &output : outputs)
    if (isInexact(output))
      output = node.create<tg::PreventGradientOp>(
          Value(output), node.op.getInputs(), StringRef(reason.str()));
}

Exprs Derivative::call(StringRef opType, ArrayRef<Expr> inputs, Type dtype,
                       ArrayRef<NamedAttribute> overrides) {
  NamedAttrList list(node.op.getNodeAttrs());
  for (NamedAttribute override : overrides)
    list.set(override.getName(), override.getValue());
  DictionaryAttr attrs = list.getDictionary(node.ops.getContext());
  SmallVector<Type> types(
      OpSignature::find(opType)->getOutputs(attrs)->elementTypes.size(),
      UnrankedTensorType::get(dtype ? dtype : inputs.front().dtype()));
  // A mark, since the rule puts its ops before its node.
  Operation *start = Value(node.index(0)).getDefiningOp();
  auto op = tg::NodeOp::create(node.ops, types, SmallVector<Value>(inputs),
                               opType, node.op.getNodeName(), attrs, nullptr);
  Node callee(op, node.lists);
  Exprs results = applyRule(callee, order + 1);
  for (Expr &result : results)
    result = node.wrap(result);
  if (callee.hasFailed()) {
    node.refuse().abandon();
    results.assign(types.size(), inputs.front());
  }
  for (Operation &step : llvm::make_early_inc_range(
           llvm::make_range(start->getIterator(), op->getIterator())))
    step.walk([](tg::AssertOp check) { check.erase(); });
  op.erase();
  return results;
}

//===----------------------------------------------------------------------===//
// Graft's own nodes
//===----------------------------------------------------------------------===//

static Outputs requestGradients(Node &node) {
  ValueRange inputs = node.op.getInputs();
  size_t count = node.op.getOutputs().size();
  auto ys = dyn_cast_if_present<ArrayAttr>(getAttr(node.op, "Tys"));
  if (!ys || count == 0 || ys.size() + count > inputs.size())
    return node.refuse() << kGradientsOp << " needs outputs and inputs";
  Expr first = node.create<tg::GradientOp>(
      inputs.take_front(ys.size()),
      inputs.drop_front(ys.size()).drop_back(count), inputs.take_back(count),
      node.boolAttr("sqrt_memory"));
  return llvm::map_to_vector<4>(
      Value(first).getDefiningOp()->getResults(),
      [&](Value result) { return node.wrap(result); });
}

void addGradientRequestRules(RuleTable &table) {
  table.add(kGradientsOp, requestGradients);
  table.add(kReadOp, [](Node &node) {
    Derivative derivative(node, node[0], /*order=*/0);
    derivative.follow(node[1]);
    return derivative.outputs;
  });
  table.add(kWatchOp, [](Expr x) { return apply<tg::WatchOp>(x); });
}

} // namespace mlir::graft::tf
