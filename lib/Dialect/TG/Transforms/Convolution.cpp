#include "graft/Dialect/TG/Transforms/Convolution.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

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
  if (hasPhases())
    return convolveByPhases(dy, filter);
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

bool Convolution::hasPhases() const {
  // Each phase is a kernel of its own.
  constexpr int64_t maxPhases = 9;
  return groups.constant() &&
         llvm::all_of(slides,
                      [](const Slide &slide) {
                        return slide.dilation == 1 &&
                               slide.stride <= maxPhases &&
                               slide.taps.constant();
                      }) &&
         llvm::product_of(strides) <= maxPhases;
}

/// The gradient at the positions `starts` and every stride-th after them,
/// counting the padding. Only every stride-th tap reaches those, so it is that
/// of a smaller convolution without strides.
Expr Convolution::convolvePhase(Expr dy, Expr filter, ArrayRef<int64_t> starts,
                                ArrayRef<Expr> sizes) const {
  Slides phaseSlides;
  for (auto [axis, slide] : llvm::enumerate(slides)) {
    int64_t first = starts[axis] % slide.stride;
    int64_t taps = llvm::divideCeilSigned(
        slide.taps.constant().value_or(0) - first, slide.stride);
    if (taps <= 0)
      return dy.like(0).broadcastTo(sizes);
    auto along = static_cast<int64_t>(axis);
    Expr size = sizes[axis + 1],
         low = builder.index(starts[axis] / slide.stride);
    filter = filter.sliceAlong(along, builder.index(first), builder.index(taps),
                               slide.stride);
    phaseSlides.push_back({size, low,
                           dy.size(along + 1) - size - low + (taps - 1),
                           builder.index(taps), /*stride=*/1, /*dilation=*/1});
  }
  return Convolution(sizes, filterSizes, phaseSlides, groups)
      .convolveBackwards(dy, filter);
}

/// Interleaves the phases, and so never multiplies by the zeros between
/// strides.
Expr Convolution::convolveByPhases(Expr dy, Expr filter) const {
  // Padding that is not static is computed too, and cut off afterwards.
  Integers origins, order{spatialRank};
  Exprs sizes = inputSizes, fullSizes = inputSizes, strideSizes;
  Exprs cuts(inputSizes.size(), builder.index(0));
  for (auto [axis, slide] : llvm::enumerate(slides)) {
    origins.push_back(slide.low.constant().value_or(0));
    strideSizes.push_back(builder.index(slide.stride));
    cuts[axis + 1] = slide.low - origins.back();
    sizes[axis + 1] = ceilDiv(slide.size + cuts[axis + 1], strideSizes.back());
    fullSizes[axis + 1] = sizes[axis + 1] * slide.stride;
    auto phaseAxis = static_cast<int64_t>(axis);
    order.append({spatialRank + 1 + phaseAxis, phaseAxis});
  }
  order.push_back(2 * spatialRank + 1);

  Exprs phases;
  for (int64_t phase : llvm::seq(llvm::product_of(strides))) {
    SmallVector<int64_t> starts = delinearize(phase, computeStrides(strides));
    for (auto [start, origin] : llvm::zip_equal(starts, origins))
      start += origin;
    phases.push_back(
        convolvePhase(dy, filter, starts, sizes).reshape(sizes).expand(0));
  }
  return builder.concat(phases, 0)
      .reshapeAxes(0, 1, strideSizes)
      .transpose(order)
      .reshape(fullSizes)
      .slice(cuts, inputSizes, Exprs(cuts.size(), builder.index(1)));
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
