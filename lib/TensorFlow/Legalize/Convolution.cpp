// Convolutions and their gradients.

#include "Window.h"

namespace mlir::graft::tf {

namespace {
/// A node's convolution, with the channels last and the filter as `tg.conv`
/// takes it. A depthwise one has a group for each input channel.
class Convolution {
public:
  Convolution(Node &node, const Layout &layout, bool isDepthwise,
              ArrayRef<Expr> inputSizes, ArrayRef<Expr> nodeFilterSizes)
      : node(node), layout(layout), spatialRank(layout.rank() - 2),
        inputSizes(inputSizes), filterSizes(nodeFilterSizes),
        strides(layout.spatial("strides")),
        dilations(layout.spatial("dilations")),
        slides(layout.slide(inputSizes, filterSizes, strides, dilations)) {
    node.check(node.product(filterSizes) > 0, "the filter is empty");
    if (isDepthwise)
      groupByChannel();
    else
      inferGroups();
  }

  Expr forward(Expr x, Expr filter) const {
    if (!groups.constant())
      return (toColumns(x) * filter.widen().flatten(0, spatialRank))
          .reduce(tg::Reduction::sum, spatialRank + 1)
          .flatten(spatialRank + 1, 2)
          .cast(x.dtype());
    return convolve(padSpatially(x, x.like(0), slides),
                    filter.reshape(filterSizes), strides, dilations);
  }

  /// The gradient of the result, which is input 2 of both gradient ops.
  Expr readGradient() const {
    node.check(equal(inputSizes.back(), groupInputs() * groups),
               "the input has {} channels, but the filter takes {}",
               {inputSizes.back(), groupInputs() * groups});
    return layout.perWindowInput(2, inputSizes.front(), slides,
                                 filterSizes.back());
  }

  Expr inputGradient(Expr dy, Expr filter) const {
    // [taps..., group inputs, groups, group outputs]
    filter = splitGroups(filter.reshape(filterSizes));
    if (groups.constant() &&
        llvm::all_of(strides, [](int64_t stride) { return stride == 1; }))
      return convolveBackwards(dy, filter);
    return addPatches(multiplyTaps(dy.widen(), filter.widen()), slides)
        .cast(dy.dtype());
  }

  /// A convolution of `x` with `dy`, in which the batch and the channels trade
  /// places, and so do the strides and the dilations.
  Expr filterGradient(Expr x, Expr dy) const {
    if (!groups.constant())
      return (toColumns(x) * splitGroups(dy.widen()).expand(spatialRank + 1))
          .reduce(tg::Reduction::sum, aroundSpatial({0}, 1, {}))
          .cast(x.dtype());
    // A filter cannot be empty along a spatial axis, so an empty `dy` has one
    // position there and no batch.
    Exprs sizes = dy.sizes();
    sizes.front() = select(dy.numElements() > 0, sizes.front(), 0);
    Slides reach = slides;
    Exprs used{sizes.front()};
    for (auto [slide, count] : llvm::zip(reach, llvm::drop_begin(sizes))) {
      count = max(count, 1);
      used.push_back((count - 1) * slide.stride + slide.span());
      slide.high = max(used.back() - slide.size - slide.low, 0);
    }
    used.push_back(inputSizes.back());
    x = splitGroups(takeFront(padSpatially(x, x.like(0), reach), used));
    int64_t channel = spatialRank + 1;
    x = x.transpose(aroundSpatial({channel + 1}, 1, {channel, 0}))
            .flatten(channel, 2);
    dy = dy.reshape(sizes).transpose(aroundSpatial({}, 1, {0, channel}));
    return takeFront(convolve(x, dy, dilations, strides)
                         .transpose(aroundSpatial({}, 1, {0, channel})),
                     filterSizes);
  }

private:
  Expr groupInputs() const { return filterSizes[spatialRank]; }

  /// TensorFlow takes the groups from the numbers of channels. If those are not
  /// static there is one group, and the call fails where that does not fit.
  void inferGroups() {
    int64_t channels = inputSizes.back().constant().value_or(0);
    int64_t perGroup = groupInputs().constant().value_or(0);
    if (perGroup > 0 && channels > perGroup)
      groups = node.index(channels / perGroup);
  }

  void groupByChannel() {
    Expr channels = inputSizes.back();
    node.check(equal(channels, groupInputs()),
               "the input has {} channels but the filter has {}",
               {channels, groupInputs()});
    groups = channels.constant().value_or(0) > 0 ? channels : groupInputs();
    if (groups.constant() == 0)
      groups = node.index(1);
    filterSizes[spatialRank] = node.index(1);
    filterSizes.back() = filterSizes.back() * groups;
  }

  Expr convolve(Expr x, Expr filter, ArrayRef<int64_t> steps,
                ArrayRef<int64_t> spacing) const {
    return node.create<tg::ConvOp>(Value(x), Value(filter), steps, spacing,
                                   groups.constant().value_or(1));
  }

  Expr splitGroups(Expr x) const {
    int64_t last = x.rank() - 1;
    return x.reshapeAxes(last, 1, {groups, x.size(last) / groups});
  }

  /// `[N, windows..., taps, C, 1]`. A depthwise convolution works on this if
  /// its channels are dynamic, which the groups of `tg.conv` cannot be.
  Expr toColumns(Expr x) const {
    return extractPatches(x, x.like(0), slides)
        .flatten(spatialRank + 1, spatialRank)
        .expand(spatialRank + 3)
        .widen();
  }

  Expr takeFront(Expr x, ArrayRef<Expr> sizes) const {
    return x.slice(Exprs(x.rank(), node.index(0)), sizes,
                   Exprs(x.rank(), node.index(1)));
  }

  /// A permutation that keeps together the spatial axes, which start at
  /// `first`.
  Integers aroundSpatial(ArrayRef<int64_t> before, int64_t first,
                         ArrayRef<int64_t> after) const {
    Integers order(before);
    llvm::append_range(order, llvm::seq(first, first + spatialRank));
    llvm::append_range(order, after);
    return order;
  }

  /// Without strides, the gradient is a convolution with the filter flipped.
  Expr convolveBackwards(Expr dy, Expr filter) const {
    Slides margins = slides;
    for (Slide &margin : margins) {
      margin.low = max(margin.span() - 1 - margin.low, 0);
      margin.high = max(margin.span() - 1 - margin.high, 0);
    }
    dy = padSpatially(dy, dy.like(0), margins);
    for (int64_t axis : llvm::seq(spatialRank)) {
      // Explicit padding can be wider than a window.
      Expr reach = slides[axis].span() - 1;
      dy = dy.sliceAlong(axis + 1, max(slides[axis].low - reach, 0),
                         slides[axis].size + reach);
      filter = filter.reverse(axis);
    }
    int64_t inputs = spatialRank;
    filter = filter.transpose(
        aroundSpatial({}, 0, {inputs + 2, inputs + 1, inputs}));
    return convolve(dy, filter.flatten(inputs + 1, 2), strides, dilations);
  }

  /// What each window of `dy` gives to each of its taps, as patches.
  Expr multiplyTaps(Expr dy, Expr filter) const {
    int64_t inputs = spatialRank;
    Exprs sizes = dy.sizes();
    sizes.pop_back();
    sizes.append(filterSizes.begin(), filterSizes.begin() + spatialRank);
    sizes.push_back(inputSizes.back());
    if (groups.constant() == 1)
      return apply<tg::MatMulOp>(
                 dy.flatten(0, spatialRank + 1),
                 filter.flatten(0, inputs + 2).transpose({1, 0}))
          .reshape(sizes);
    // [windows, taps, groups, group inputs, group outputs]
    Expr terms = splitGroups(dy.flatten(0, spatialRank + 1)).expand({1, 3}) *
                 filter.flatten(0, spatialRank).transpose({0, 2, 1, 3});
    return terms.reduce(tg::Reduction::sum, 4).reshape(sizes);
  }

  Node &node;
  const Layout &layout;
  int64_t spatialRank;
  Expr groups = node.index(1);
  Exprs inputSizes, filterSizes;
  Integers strides, dilations;
  Slides slides;
};
} // namespace

template <int64_t spatialRank, bool isDepthwise = false>
static Outputs convolution(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input(), filter = node.ranked(1, layout.rank());
  Convolution convolution(node, layout, isDepthwise, x.sizes(), filter.sizes());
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
  Convolution convolution(node, layout, isDepthwise,
                          readInputSizes(node, layout, filter), filter.sizes());
  return layout.restore(
      convolution.inputGradient(convolution.readGradient(), filter));
}

template <int64_t spatialRank, bool isDepthwise = false>
static Outputs backpropFilter(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input();
  Exprs sizes = node.integers(1, layout.rank());
  Convolution convolution(node, layout, isDepthwise, x.sizes(), sizes);
  return convolution.filterGradient(x, convolution.readGradient())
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
