#include "graft/Dialect/TG/Transforms/Convolution.h"

namespace mlir::graft {

Convolution::Convolution(ArrayRef<Expr> inputSizes, ArrayRef<Expr> filterSizes,
                         ArrayRef<Slide> slides, Expr groups)
    : inputSizes(inputSizes), filterSizes(filterSizes), slides(slides),
      groups(groups), builder(groups.builder()),
      spatialRank(std::ssize(slides)) {
  for (const Slide &slide : slides) {
    strides.push_back(slide.stride);
    dilations.push_back(slide.dilation);
  }
}

Expr Convolution::forward(Expr x, Expr filter) const {
  if (!groups.constant())
    return (toColumns(x) * filter.widen().flatten(0, spatialRank))
        .reduce(tg::Reduction::sum, spatialRank + 1)
        .flatten(spatialRank + 1, 2)
        .cast(x.dtype());
  return convolve(padSpatially(x, x.like(0), slides),
                  filter.reshape(filterSizes), strides, dilations);
}

Expr Convolution::inputGradient(Expr dy, Expr filter) const {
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
Expr Convolution::filterGradient(Expr x, Expr dy) const {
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

Expr Convolution::convolve(Expr x, Expr filter, ArrayRef<int64_t> steps,
                           ArrayRef<int64_t> spacing) const {
  return builder.create<tg::ConvOp>(Value(x), Value(filter), steps, spacing,
                                    groups.constant().value_or(1));
}

Expr Convolution::splitGroups(Expr x) const {
  int64_t last = x.rank() - 1;
  return x.reshapeAxes(last, 1, {groups, x.size(last) / groups});
}

/// `[N, windows..., taps, C, 1]`. A depthwise convolution works on this if
/// its channels are dynamic, which the groups of `tg.conv` cannot be.
Expr Convolution::toColumns(Expr x) const {
  return extractPatches(x, x.like(0), slides)
      .flatten(spatialRank + 1, spatialRank)
      .expand(spatialRank + 3)
      .widen();
}

Expr Convolution::takeFront(Expr x, ArrayRef<Expr> sizes) const {
  return x.slice(Exprs(x.rank(), builder.index(0)), sizes,
                 Exprs(x.rank(), builder.index(1)));
}

/// A permutation that keeps together the spatial axes, which start at
/// `first`.
Integers Convolution::aroundSpatial(ArrayRef<int64_t> before, int64_t first,
                                    ArrayRef<int64_t> after) const {
  Integers order(before);
  llvm::append_range(order, llvm::seq(first, first + spatialRank));
  llvm::append_range(order, after);
  return order;
}

/// Without strides, the gradient is a convolution with the filter flipped.
Expr Convolution::convolveBackwards(Expr dy, Expr filter) const {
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
  filter =
      filter.transpose(aroundSpatial({}, 0, {inputs + 2, inputs + 1, inputs}));
  return convolve(dy, filter.flatten(inputs + 1, 2), strides, dilations);
}

/// What each window of `dy` gives to each of its taps, as patches.
Expr Convolution::multiplyTaps(Expr dy, Expr filter) const {
  int64_t inputs = spatialRank;
  Exprs sizes = dy.sizes();
  sizes.pop_back();
  sizes.append(filterSizes.begin(), filterSizes.begin() + spatialRank);
  sizes.push_back(inputSizes.back());
  if (groups.constant() == 1)
    return apply<tg::MatMulOp>(dy.flatten(0, spatialRank + 1),
                               filter.flatten(0, inputs + 2).transpose({1, 0}))
        .reshape(sizes);
  // [windows, taps, groups, group inputs, group outputs]
  Expr terms = splitGroups(dy.flatten(0, spatialRank + 1)).expand({1, 3}) *
               filter.flatten(0, spatialRank).transpose({0, 2, 1, 3});
  return terms.reduce(tg::Reduction::sum, 4).reshape(sizes);
}

} // namespace mlir::graft
