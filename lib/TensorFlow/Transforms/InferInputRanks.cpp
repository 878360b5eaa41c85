// Each op ties the ranks of its tensors together. The ties are solved as far as
// they go, forwards and backwards. A rank that is found only limits what the
// module accepts, so it can never change a result.

#include "graft/Support/Limits.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

#include <bit>

namespace mlir::graft::tf {

#define GEN_PASS_DEF_INFERINPUTRANKSPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

namespace {

/// Ops with the same ranks: a character for each input, a colon, and one for
/// each output. A digit is a rank, `r` is one rank that they share, `b`
/// broadcasts to that, and `.` is any. The last of each side goes for any
/// further tensors.
struct RankPattern {
  StringRef ranks;
  StringRef opTypes;
};

class RankSolver {
public:
  /// Says whether it learnt anything.
  bool visit(Operation *op);
  std::optional<int64_t> getRank(Value value) const;

private:
  void set(Value value, int64_t rank);
  /// The rank of `result` is `offset` more than the sum of those of `terms`.
  void relate(Value result, ValueRange terms, int64_t offset = 0);
  void broadcast(Value result, ValueRange operands);
  void applyPattern(tg::NodeOp node, StringRef ranks);
  void visitNode(tg::NodeOp node);
  void visitShaping(tg::NodeOp node);
  void visitEinsum(tg::NodeOp node);

  DenseMap<Value, int64_t> ranks;
};

} // namespace

static constexpr RankPattern kPatterns[] = {
    {"r:r", "Abs Acos Acosh Angle Asin Asinh Atan Atanh Cast Ceil "
            "CheckNumerics ComplexAbs Conj "
            "Cos Cosh Elu EnsureShape Erf Erfc Exp Expm1 "
            "FakeQuantWithMinMaxArgs Floor GraftWatch Identity Imag "
            "Invert IsFinite IsInf IsNan LeakyRelu Log Log1p LogSoftmax "
            "LogicalNot Neg OnesLike "
            "PlaceholderWithDefault Real Reciprocal Relu Relu6 Rint Round "
            "Rsqrt Selu Sigmoid Sign "
            "Sin Sinh Snapshot Softmax Softplus Softsign Sqrt Square "
            "StopGradient Tan Tanh ZerosLike"},
    {"b:r", "Add AddV2 Atan2 BatchMatMulV2 BatchMatMulV3 BitwiseAnd BitwiseOr "
            "BitwiseXor Div DivNoNan Equal "
            "FloorDiv FloorMod Greater GreaterEqual Less LessEqual LogicalAnd "
            "LogicalOr Maximum "
            "Minimum Mod Mul MulNoNan NotEqual Pow RealDiv SelectV2 "
            "SquaredDifference Sub"},
    {"r:r", "AddN BatchMatMul"},
    {"r.:r",
     "BatchToSpaceND ClipByValue FakeQuantWithMinMaxVars Roll SpaceToBatchND"},
    {"r1:r", "BiasAdd BiasAddV1 ConjugateTranspose IRFFT RFFT ReverseSequence "
             "ReverseV2 Slice Tile Transpose"},
    {"r20:r", "MirrorPad Pad PadV2"},
    {"r0:r", "Cumprod Cumsum TopKV2"},
    {"0r:r", "Concat Split"},
    {"r10:r", "SplitV"},
    {".r:r", "Select"},
    {".1:.", "BroadcastTo Reshape StridedSlice"},
    {"10:.", "Fill"},
    {".0:.", "ArgMax ArgMin OneHot"},
    {".:1", "Shape ShapeN"},
    {".:0", "L2Loss Rank Size"},
    {".:2", "Where"},
    {"0.:.", "Assert"},
    {"0:1", "Range"},
    {"1:1", "InvertPermutation ListDiff Unique"},
    {"2:2", "MatMul"},
    {"20:2", "Multinomial"},
    {"2:3", "AudioSpectrogram"},
    {"30:3", "Mfcc"},
    {"2:12", "SoftmaxCrossEntropyWithLogits"},
    {"21:12", "SparseSoftmaxCrossEntropyWithLogits"},
    {"210:1", "InTopK InTopKV2 NonMaxSuppression NonMaxSuppressionV2 "
              "NonMaxSuppressionV3"},
    {"210:.", "NonMaxSuppressionV4 NonMaxSuppressionV5"},
    {"4:4", "AvgPool Conv2D DepthToSpace DepthwiseConv2dNative "
            "ExtractImagePatches LRN MaxPool SpaceToDepth"},
    {"14:4", "Conv2DBackpropInput DepthwiseConv2dNativeBackpropInput"},
    {"41:4",
     "MaxPoolV2 ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor"},
    {"421:4", "CropAndResize"},
    {"5:5", "AvgPool3D Conv3D ExtractVolumePatches MaxPool3D"},
    {"15:5", "Conv3DBackpropInputV2"},
};

static StringRef findPattern(StringRef opType) {
  static const llvm::StringMap<StringRef> patterns = [] {
    llvm::StringMap<StringRef> map;
    for (const RankPattern &pattern : kPatterns)
      for (StringRef name : llvm::split(pattern.opTypes, ' '))
        map[name] = pattern.ranks;
    return map;
  }();
  return patterns.lookup(opType);
}

/// The type of `value` if it is a Const, or else null.
static ShapedType getConstType(Value value) {
  ElementsAttr constant = getConstValue(value.getDefiningOp());
  return constant ? constant.getShapedType() : nullptr;
}

/// The first size of a Const, or the number of scalars that are packed.
static std::optional<int64_t> getLength(Value vector) {
  if (ShapedType type = getConstType(vector))
    return type.getRank() == 0 ? 1 : type.getDimSize(0);
  if (Operation *pack = vector.getDefiningOp(); isNode(pack, "Pack"))
    return pack->getNumOperands();
  return std::nullopt;
}

std::optional<int64_t> RankSolver::getRank(Value value) const {
  if (auto type = dyn_cast<RankedTensorType>(value.getType()))
    return type.getRank();
  auto found = ranks.find(value);
  return found == ranks.end() ? std::nullopt : std::optional(found->second);
}

void RankSolver::set(Value value, int64_t rank) {
  if (rank >= 0 && rank <= kMaxRank)
    ranks.try_emplace(value, rank);
}

void RankSolver::relate(Value result, ValueRange terms, int64_t offset) {
  SmallVector<Value> unknown;
  for (Value term : terms) {
    offset += getRank(term).value_or(0);
    if (!getRank(term))
      unknown.push_back(term);
  }
  std::optional<int64_t> total = getRank(result);
  if (unknown.empty())
    set(result, offset);
  else if (total && unknown.size() == 1)
    set(unknown.front(), *total - offset);
}

void RankSolver::broadcast(Value result, ValueRange operands) {
  SetVector<Value> unknown;
  int64_t highest = 0;
  for (Value operand : operands) {
    highest = std::max(highest, getRank(operand).value_or(0));
    if (!getRank(operand))
      unknown.insert(operand);
  }
  std::optional<int64_t> rank = getRank(result);
  if (unknown.empty())
    return set(result, highest);
  if (rank == 0 || (rank > highest && unknown.size() == 1))
    for (Value operand : unknown)
      set(operand, rank.value_or(0));
}

void RankSolver::applyPattern(tg::NodeOp node, StringRef ranks) {
  SmallVector<Value> shared, broadcasting;
  auto apply = [&](ValueRange values, StringRef codes) {
    for (auto [index, value] : llvm::enumerate(values)) {
      char code = codes[std::min(index, codes.size() - 1)];
      if (llvm::isDigit(code))
        set(value, code - '0');
      else if (code != '.')
        (code == 'r' ? shared : broadcasting).push_back(value);
    }
  };
  apply(node.getInputs(), ranks.split(':').first);
  apply(node.getOutputs(), ranks.split(':').second);
  for (Value value : shared)
    relate(shared.back(), value);
  if (!broadcasting.empty() && !shared.empty())
    broadcast(shared.back(), broadcasting);
}

void RankSolver::visitEinsum(tg::NodeOp node) {
  auto [inputs, output] =
      getStringAttr(node, "equation").value_or("").split("->");
  SmallVector<StringRef> labels(llvm::split(inputs, ','));
  labels.push_back(output);
  for (auto [value, axes] : llvm::zip(
           llvm::concat<Value>(node.getInputs(), ValueRange(node.getOutputs())),
           labels))
    if (!axes.contains('.'))
      set(value, llvm::count_if(axes, llvm::isAlpha));
}

/// The ops whose ranks depend on their attributes and constant inputs.
void RankSolver::visitShaping(tg::NodeOp node) {
  OperandRange inputs = node.getInputs();
  Value x = inputs.front(), y = node.getResult(0);
  auto is = [&](std::initializer_list<StringRef> opTypes) {
    return llvm::is_contained(opTypes, node.getOpType());
  };
  auto countBits = [&](StringRef mask) {
    return std::popcount<uint64_t>(getIntAttr(node, mask).value_or(0));
  };
  std::optional<int64_t> length =
      inputs.size() > 1 ? getLength(inputs[1]) : std::nullopt;

  if (is({"ExpandDims", "OneHot"})) {
    relate(y, x, 1);
  } else if (is({"ArgMax", "ArgMin", "Unpack"})) {
    for (Value output : node.getOutputs())
      relate(output, x, -1);
  } else if (is({"Pack", "ConcatV2"})) {
    for (Value part : inputs.drop_back(is({"Pack"}) ? 0 : 1))
      relate(y, part, is({"Pack"}) ? 1 : 0);
  } else if (is({"Squeeze"})) {
    if (auto axes = getIntListAttr(node, "squeeze_dims");
        axes && !axes->empty())
      relate(y, x, -std::ssize(*axes));
  } else if (is({"StridedSlice"})) {
    relate(y, x, countBits("new_axis_mask") - countBits("shrink_axis_mask"));
  } else if (is({"Gather", "GatherV2", "ResourceGather"})) {
    if (int64_t batch = getIntAttr(node, "batch_dims").value_or(0); batch >= 0)
      relate(y, inputs.take_front(2), -1 - batch);
  } else if (is({"All", "Any", "Max", "Mean", "Min", "Prod", "Sum"})) {
    if (getBoolAttr(node, "keep_dims") == true)
      relate(y, x);
    else if (length)
      relate(y, x, -*length);
  } else if (is({"Fill", "RandomStandardNormal", "RandomUniform"})) {
    set(y, getLength(x).value_or(-1));
  } else if (is({"BroadcastTo", "MirrorPad", "Pad", "PadV2", "Reshape", "Slice",
                 "Tile", "Transpose"})) {
    set(y, length.value_or(-1));
  } else if (is({"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"})) {
    bool isVolume =
        getStringAttr(node, "data_format").value_or("").contains('D');
    applyPattern(node, isVolume ? "51:51" : "41:41");
  } else if (is({"EnsureShape"})) {
    if (tg::ShapeAttr shape = getShapeAttr(node, "shape");
        shape && shape.getRanked())
      set(y, std::ssize(shape.getSizes()));
  } else if (is({"Einsum"})) {
    visitEinsum(node);
  }
}

void RankSolver::visitNode(tg::NodeOp node) {
  if (auto shapes = node.getNodeAttrs().getAs<ArrayAttr>("_output_shapes"))
    for (auto [output, entry] : llvm::zip(node.getOutputs(), shapes))
      if (auto shape = dyn_cast<tg::ShapeAttr>(entry);
          shape && shape.getRanked())
        set(output, std::ssize(shape.getSizes()));
  if (StringRef pattern = findPattern(node.getOpType()); !pattern.empty())
    applyPattern(node, pattern);
  if (node.getOutputs().empty())
    return;
  if (ShapedType type = getConstType(node.getResult(0)))
    set(node.getResult(0), type.getRank());
  if (!node.getInputs().empty())
    visitShaping(node);
}

bool RankSolver::visit(Operation *op) {
  size_t known = ranks.size();
  if (auto node = dyn_cast<tg::NodeOp>(op)) {
    visitNode(node);
  } else if (auto loop = dyn_cast<tg::WhileOp>(op)) {
    for (auto [index, init] : llvm::enumerate(loop.getInits()))
      for (Value copy : std::initializer_list<Value>{
               loop.getCond().getArgument(index),
               loop.getBody().getArgument(index), loop.getResult(index)})
        relate(copy, init);
  } else if (isa<tg::YieldOp>(op)) {
    for (auto [result, value] :
         llvm::zip_equal(op->getParentOp()->getResults(), op->getOperands()))
      relate(result, value);
  } else if (isa<tg::ConditionOp, tg::IfOp>(op)) {
    set(op->getOperand(0), 0);
  }
  return ranks.size() > known;
}

namespace {

struct InferInputRanksPass
    : impl::InferInputRanksPassBase<InferInputRanksPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal() ||
        llvm::none_of(function.getArgumentTypes(),
                      llvm::IsaPred<UnrankedTensorType>))
      return;
    SmallVector<Operation *> ops;
    function.walk<WalkOrder::PreOrder>(
        [&](Operation *op) { ops.push_back(op); });
    RankSolver solver;
    for (bool learnt = true; learnt; std::ranges::reverse(ops)) {
      learnt = false;
      for (Operation *op : ops)
        learnt |= solver.visit(op);
    }

    for (BlockArgument input : function.getArguments()) {
      auto type = dyn_cast<UnrankedTensorType>(input.getType());
      if (std::optional<int64_t> rank = solver.getRank(input); type && rank)
        input.setType(type.clone(SmallVector(*rank, ShapedType::kDynamic)));
    }
    function.setFunctionType(
        FunctionType::get(&getContext(), function.front().getArgumentTypes(),
                          function.front().getTerminator()->getOperandTypes()));
  }
};

} // namespace
} // namespace mlir::graft::tf
