// Convolutions and their gradients.

#include "graft/Dialect/TG/Transforms/Convolution.h"
#include "Window.h"

namespace mlir::graft::tf {

/// TensorFlow takes the groups from the numbers of channels. If those are not
/// static there is one group, and the call fails where that does not fit.
static Expr inferGroups(Expr channels, Expr groupInputs) {
  int64_t all = channels.constant().value_or(0);
  int64_t perGroup = groupInputs.constant().value_or(0);
  return channels.like(perGroup > 0 && all > perGroup ? all / perGroup : 1);
}

/// A depthwise convolution has a group for each input channel.
static Convolution readConvolution(Node &node, const Layout &layout,
                                   bool isDepthwise, ArrayRef<Expr> inputSizes,
                                   Exprs filterSizes) {
  Integers strides = layout.spatial("strides");
  Slides slides = layout.slide(inputSizes, filterSizes, strides,
                               layout.spatial("dilations"));
  node.check(node.product(filterSizes) > 0, "the filter is empty");
  Expr channels = inputSizes.back(), &groupInputs = filterSizes[slides.size()];
  if (!isDepthwise)
    return {inputSizes, filterSizes, slides,
            inferGroups(channels, groupInputs)};
  node.check(equal(channels, groupInputs),
             "the input has {} channels but the filter has {}",
             {channels, groupInputs});
  Expr groups = channels.constant().value_or(0) > 0 ? channels : groupInputs;
  if (groups.constant() == 0)
    groups = node.index(1);
  groupInputs = node.index(1);
  filterSizes.back() = filterSizes.back() * groups;
  return {inputSizes, filterSizes, slides, groups};
}

/// The gradient of the result, which is input 2 of both gradient ops.
static Expr readGradient(Node &node, const Layout &layout,
                         const Convolution &convolution) {
  ArrayRef<Expr> input = convolution.inputSizes,
                 filter = convolution.filterSizes;
  Expr taken = filter[convolution.slides.size()] * convolution.groups;
  node.check(equal(input.back(), taken),
             "the input has {} channels, but the filter takes {}",
             {input.back(), taken});
  return layout.perWindowInput(2, input.front(), convolution.slides,
                               filter.back());
}

template <int64_t spatialRank, bool isDepthwise = false>
static Outputs convolution(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input(), filter = node.ranked(1, layout.rank());
  Convolution convolution =
      readConvolution(node, layout, isDepthwise, x.sizes(), filter.sizes());
  return layout.restore(convolution.forward(x, filter));
}

/// The sizes of the convolution's input, of which Conv2DBackpropInput may be
/// given only the height and the width.
static Exprs readInputSizes(Node &node, const Layout &layout, Expr filter) {
  if (node.op.getOpType() != "Conv2DBackpropInput" ||
      node[0].shape() != ArrayRef<int64_t>(2))
    return layout.shapeInput(0);
  Exprs spatial = node.integers(0, 2);
  return {layout.input(2).size(0), spatial[0], spatial[1], filter.size(2)};
}

template <int64_t spatialRank, bool isDepthwise = false>
static Outputs backpropInput(Node &node) {
  Layout layout(node, spatialRank);
  Expr filter = node.ranked(1, layout.rank());
  Convolution convolution =
      readConvolution(node, layout, isDepthwise,
                      readInputSizes(node, layout, filter), filter.sizes());
  return layout.restore(convolution.inputGradient(
      readGradient(node, layout, convolution), filter));
}

template <int64_t spatialRank, bool isDepthwise = false>
static Outputs backpropFilter(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input();
  Exprs sizes = node.integers(1, layout.rank());
  Convolution convolution =
      readConvolution(node, layout, isDepthwise, x.sizes(), sizes);
  return convolution.filterGradient(x, readGradient(node, layout, convolution))
      .reshape(sizes);
}

void addConvolutionRules(RuleTable &table) {
  table.add("Conv2D", convolution<2>);
  table.add("Conv2DBackpropFilter", backpropFilter<2>);
  table.add("Conv2DBackpropInput", backpropInput<2>);
  table.add("Conv3D", convolution<3>);
  table.add("Conv3DBackpropFilterV2", backpropFilter<3>);
  table.add("Conv3DBackpropInputV2", backpropInput<3>);
  table.add("DepthwiseConv2dNative", convolution<2, /*isDepthwise=*/true>);
  table.add("DepthwiseConv2dNativeBackpropFilter",
            backpropFilter<2, /*isDepthwise=*/true>);
  table.add("DepthwiseConv2dNativeBackpropInput",
            backpropInput<2, /*isDepthwise=*/true>);
}

} // namespace mlir::graft::tf
