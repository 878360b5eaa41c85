#include "graft/Support/Storage.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_UNDOOPTIMIZATIONSPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

namespace {

/// Writes one node as plainer ones. Methods give null after an error.
class Expander {
public:
  explicit Expander(tg::NodeOp node)
      : node(node), inputs(node.getInputs()), builder(node) {}

  Value expandPaddedConvolution();
  Value expandEpilogue();
  Value expandGlobalBatchNorm();
  Value dequantize();

private:
  /// A node with the attributes of the original, and its result's type.
  Value create(StringRef opType, ValueRange operands,
               ArrayRef<NamedAttribute> changes = {});
  Value normalize(Value x, Value scale, Value offset, Value mean,
                  Value variance, StringRef epsilon);

  Value refuse(const Twine &message) {
    emitError(node.getLoc()) << node.getOpType() << " " << message;
    return {};
  }

  tg::NodeOp node;
  OperandRange inputs;
  OpBuilder builder;
};

} // namespace

Value Expander::create(StringRef opType, ValueRange operands,
                       ArrayRef<NamedAttribute> changes) {
  NamedAttrList attrs(node.getNodeAttrs());
  attrs.erase("_output_shapes");
  for (NamedAttribute change : changes)
    attrs.set(change.getName(), change.getValue());
  return createNode(builder, node.getLoc(), opType, operands,
                    getElementTypeOrSelf(node.getResult(0)), attrs);
}

Value Expander::expandPaddedConvolution() {
  Value x = inputs.front();
  if (node.getOpType() == "FusedResizeAndPadConv2D") {
    Type element = getElementTypeOrSelf(x), f32 = builder.getF32Type();
    x = createNode(builder, node.getLoc(), "ResizeBilinear",
                   inputs.take_front(2), f32,
                   {{"T", TypeAttr::get(element)},
                    {"align_corners", getAttr(node, "resize_align_corners")}});
    x = create(
        "Cast", x,
        {{"SrcT", TypeAttr::get(f32)}, {"DstT", TypeAttr::get(element)}});
  }
  x = create("MirrorPad", {x, inputs.drop_back().back()});
  return create("Conv2D", {x, inputs.back()});
}

/// Batch norm over the last axis. `scale` may be null.
Value Expander::normalize(Value x, Value scale, Value offset, Value mean,
                          Value variance, StringRef epsilon) {
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(x));
  std::optional<float> amount = getFloatAttr(node, epsilon);
  if (!element || !amount)
    return refuse("needs floats, and the attribute '" + epsilon + "'");
  auto small =
      DenseElementsAttr::get(RankedTensorType::get({}, element),
                             Attribute(builder.getFloatAttr(element, *amount)));
  Value factor =
      create("Rsqrt",
             create("AddV2",
                    {variance, createConstant(builder, node.getLoc(), small)}));
  if (scale)
    factor = create("Mul", {factor, scale});
  return create("AddV2",
                {create("Mul", {create("Sub", {x, mean}), factor}), offset});
}

Value Expander::expandGlobalBatchNorm() {
  bool scales = getBoolAttr(node, "scale_after_normalization").value_or(true);
  return normalize(inputs[0], scales ? inputs[4] : Value(), inputs[3],
                   inputs[1], inputs[2], "variance_epsilon");
}

/// A product or a convolution, and then the ops in `fused_ops`.
Value Expander::expandEpilogue() {
  StringRef opType = node.getOpType();
  opType.consume_front("_Fused");
  auto steps = dyn_cast_if_present<ArrayAttr>(getAttr(node, "fused_ops"));
  if (!steps || !llvm::all_of(steps, llvm::IsaPred<StringAttr>) ||
      getStringAttr(node, "filter_format").value_or("HWIO") != "HWIO")
    return refuse("needs a list of fused_ops, and the filter_format HWIO");
  Value x = create(opType, inputs.take_front(2));
  ValueRange rest = inputs.drop_front(2);
  for (StringRef step : steps.getAsValueRange<StringAttr>()) {
    if (llvm::is_contained(
            {"Elu", "LeakyRelu", "Relu", "Relu6", "Sigmoid", "Tanh"}, step)) {
      x = create(step, x, {{"alpha", getAttr(node, "leakyrelu_alpha")}});
    } else if (llvm::is_contained({"Add", "BiasAdd"}, step) && !rest.empty()) {
      x = create(step, {x, rest.front()});
      rest = rest.drop_front();
    } else if (step == "FusedBatchNorm" && rest.size() >= 4 &&
               getStringAttr(node, "data_format") == "NHWC") {
      if (!(x = normalize(x, rest[0], rest[1], rest[2], rest[3], "epsilon")))
        return {};
      rest = rest.drop_front(4);
    } else {
      return refuse("is not supported with this '" + step +
                    "' among its fused_ops");
    }
  }
  return x;
}

static std::optional<float> getConstFloat(Value value) {
  auto constant = dyn_cast_if_present<DenseElementsAttr>(
      getConstValue(value.getDefiningOp()));
  if (!constant || constant.size() != 1 || !constant.getElementType().isF32())
    return std::nullopt;
  return constant.getSplatValue<float>();
}

/// Done now, so that the weights are constants like any others.
Value Expander::dequantize() {
  ElementsAttr codes = getConstValue(inputs[0].getDefiningOp());
  auto type = codes ? dyn_cast<IntegerType>(codes.getElementType()) : nullptr;
  std::optional<float> low = getConstFloat(inputs[1]),
                       high = getConstFloat(inputs[2]);
  if (!type || (type.getWidth() != 8 && type.getWidth() != 16) || !low ||
      !high || getIntAttr(node, "axis") != -1 ||
      !getElementTypeOrSelf(node.getResult(0)).isF32())
    return refuse("is supported only from 8- or 16-bit constants with one "
                  "constant range, to float32");

  unsigned width = type.getWidth();
  auto steps = static_cast<float>(llvm::maxUIntN(width));
  float least =
      type.isUnsigned() ? 0 : static_cast<float>(llvm::minIntN(width));
  float scale = (*high - *low) / steps, offset = *low - least * scale;
  StringRef mode = getStringAttr(node, "mode").value_or("");
  if (mode == "MIN_FIRST") {
    if (scale != 0)
      offset = std::round(*low / scale) * scale - least * scale;
  } else if (mode == "SCALED") {
    bool isNarrow = getBoolAttr(node, "narrow_range").value_or(false);
    scale = *high / (least + steps);
    if (!type.isUnsigned())
      scale = std::max(scale, *low / (isNarrow ? least + 1 : least));
    offset = 0;
  } else if (mode != "MIN_COMBINED") {
    return refuse("has the unknown mode '" + mode + "'");
  }

  auto decode = [&](const char *bytes) {
    uint64_t code = 0;
    std::memcpy(&code, bytes, width / 8);
    int64_t value = type.isUnsigned() ? static_cast<int64_t>(code)
                                      : llvm::SignExtend64(code, width);
    return static_cast<float>(value) * scale + offset;
  };
  ShapedType floats = codes.getShapedType().clone(builder.getF32Type());
  if (auto splat = dyn_cast<SplatElementsAttr>(codes))
    return createConstant(
        builder, node.getLoc(),
        DenseElementsAttr::get(floats, decode(splat.getRawData().data())));
  SmallVector<char> scratch;
  ArrayRef<char> bytes = getStoredBytes(codes, scratch);
  std::vector<float> values(codes.size());
  for (auto [index, value] : llvm::enumerate(values))
    value = decode(&bytes[index * width / 8]);
  if (isa<DenseElementsAttr>(codes))
    return createConstant(builder, node.getLoc(),
                          DenseElementsAttr::get(floats, ArrayRef(values)));
  return createConstant(
      builder, node.getLoc(),
      DenseResourceElementsAttr::get(
          floats, "dequantized",
          HeapAsmResourceBlob::allocateAndCopyInferAlign(ArrayRef(values))));
}

static LogicalResult expand(tg::NodeOp node) {
  struct Rule {
    Value (Expander::*expand)();
    size_t leastInputs;
  };
  auto rule =
      llvm::StringSwitch<Rule>(node.getOpType())
          .Case("BatchNormWithGlobalNormalization",
                {&Expander::expandGlobalBatchNorm, 5})
          .Case("Dequantize", {&Expander::dequantize, 3})
          .Case("FusedPadConv2D", {&Expander::expandPaddedConvolution, 3})
          .Case("FusedResizeAndPadConv2D",
                {&Expander::expandPaddedConvolution, 4})
          .Cases(
              {"_FusedConv2D", "_FusedDepthwiseConv2dNative", "_FusedMatMul"},
              {&Expander::expandEpilogue, 2})
          .Default({nullptr, 0});
  if (!rule.expand)
    return success();
  if (node.getInputs().size() < rule.leastInputs || node.getNumResults() != 1)
    return emitError(node.getLoc())
           << node.getOpType() << " needs " << rule.leastInputs
           << " inputs and one output";
  Value result = (Expander(node).*rule.expand)();
  if (!result)
    return failure();
  replaceWithIdentity(node, result);
  return success();
}

namespace {

struct UndoOptimizationsPass
    : impl::UndoOptimizationsPassBase<UndoOptimizationsPass> {
  void runOnOperation() override {
    auto visit = [](tg::NodeOp node) -> WalkResult { return expand(node); };
    if (getOperation().walk(visit).wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tf
