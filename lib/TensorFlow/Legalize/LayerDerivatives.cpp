// The derivatives of losses, normalization, sampling and quantization.

#include "Derivatives.h"
#include "graft/Dialect/TG/Transforms/Formulas.h"

namespace mlir::graft::tf {

using Tensors = ArrayRef<Expr>;

static Expr sumClasses(Expr x) {
  return x.reduce(Reduction::sum, x.rank() - 1).expand(x.rank() - 1);
}

static void softmax(Derivative &d) {
  d.defineElementwise(d.node[0], [](Expr y, Expr dy) {
    return Exprs{(dy - sumClasses(dy * y)) * y};
  });
}

static void logSoftmax(Derivative &d) {
  d.defineElementwise(d.node[0], [](Expr y, Expr dy) {
    return Exprs{dy - sumClasses(dy) * exp(y)};
  });
}

/// The second output is the gradient of the first.
static void sparseCrossEntropy(Derivative &d) {
  d.define(d.node[0], 1, [&](Tensors, Tensors dy) {
    return Exprs{dy[0].expand(1) * d.outputs[1]};
  });
}

static void crossEntropy(Derivative &d) {
  Exprs sizes = d.outputs[1].sizes();
  Expr logits = d.node[0].broadcastTo(sizes);
  d.define({logits, d.node[1].broadcastTo(sizes)}, 1, [&](Tensors, Tensors dy) {
    return Exprs{dy[0].expand(1) * d.outputs[1],
                 -dy[0].expand(1) * d.callOne("LogSoftmax", logits)};
  });
}

/// As in TensorFlow, the statistics that go in and come out are constants.
static void batchNorm(Derivative &d) {
  Node &node = d.node;
  d.define({node[0], node[1], node[2]}, 1, [&](Tensors, Tensors dy) {
    return d.call("FusedBatchNormGradV2",
                  {dy[0], node[0], node[1], d.outputs[3], d.outputs[4]});
  });
  for (Expr &statistic : llvm::drop_begin(d.outputs))
    statistic = apply<tg::StopGradientOp>(statistic);
}

static void cropAndResize(Derivative &d) {
  Node &node = d.node;
  Expr images = node[0], boxes = node[1], owners = node[2];
  Exprs inputs{boxes};
  if (images.isFloat())
    inputs.push_back(images);
  d.define(inputs, 1, [&](Tensors, Tensors dy) {
    Expr sizes = node.stack(images.sizes(), node.ops.getI64Type());
    return Exprs{
        d.callOne("CropAndResizeGradBoxes", {dy[0], images, boxes, owners}),
        d.callOne("CropAndResizeGradImage", {dy[0], boxes, owners, sizes})};
  });
}

static void dilation(Derivative &d) {
  Expr x = d.node[0], filter = d.node[1];
  d.define({x, filter}, 1, [&](Tensors, Tensors dy) {
    return Exprs{d.callOne("Dilation2DBackpropInput", {x, filter, dy[0]}),
                 d.callOne("Dilation2DBackpropFilter", {x, filter, dy[0]})};
  });
}

/// Ties share equally.
static void nthElement(Derivative &d) {
  Expr x = d.node[0];
  int64_t last = x.rank() - 1;
  d.define(x, 1, [&](Tensors y, Tensors dy) {
    Expr wins = equal(x, y[0].expand(last)).cast(x.dtype());
    return Exprs{wins / sumClasses(wins) * dy[0].expand(last)};
  });
}

/// For an op whose gradient is an op that takes `dy` and then the inputs.
static void addGradientOp(DerivativeTable &table, StringRef opType,
                          StringRef suffix) {
  table[opType] = [gradientOp = (opType + suffix).str()](Derivative &d) {
    d.define(d.node.inputs(), 1, [&](Tensors, Tensors dy) {
      Exprs inputs(dy);
      inputs.append(d.node.inputs());
      return d.call(gradientOp, inputs);
    });
  };
}

void addLayerDerivatives(DerivativeTable &table) {
  table["LogSoftmax"] = logSoftmax;
  table["Softmax"] = softmax;
  table["SoftmaxCrossEntropyWithLogits"] = crossEntropy;
  table["SparseSoftmaxCrossEntropyWithLogits"] = sparseCrossEntropy;
  for (StringRef opType :
       {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"})
    table[opType] = batchNorm;

  table["CropAndResize"] = cropAndResize;
  table["Dilation2D"] = dilation;
  table["NthElement"] = nthElement;
  // These start from one of their own rows, which would count as a tie.
  for (std::string opType : {"SegmentMax", "SegmentMin"})
    table[opType] = [opType](Derivative &d) {
      d.follow(d.callOne("Unsorted" + opType,
                         {d.node[0], d.node[1], d.outputs[0].size(0)}));
    };

  addGradientOp(table, "FakeQuantWithMinMaxArgs", "Gradient");
  addGradientOp(table, "FakeQuantWithMinMaxVars", "Gradient");
  addGradientOp(table, "FakeQuantWithMinMaxVarsPerChannel", "Gradient");
  addGradientOp(table, "QuantizeAndDequantizeV4", "Grad");
  for (StringRef opType :
       {"QuantizeAndDequantizeV2", "QuantizeAndDequantizeV3"})
    table[opType] = [](Derivative &d) { d.follow(d.node[0]); };
}

} // namespace mlir::graft::tf
