// Pooling and its gradients, and the windows themselves as patches.

#include "Positions.h"
#include "Window.h"

namespace mlir::graft::tf {

namespace {
class Pooling {
public:
  /// Pools a tensor of `sizes`. An op that has the input `windowInput` gives
  /// the window and the strides as inputs rather than attributes.
  Pooling(Node &node, const Layout &layout, ArrayRef<Expr> sizes,
          unsigned windowInput)
      : node(node), layout(layout), sizes(sizes),
        window(readList("ksize", windowInput)),
        strides(readList("strides", windowInput + 1)) {
    if (window.back() != strides.back())
      node.refuse() << "pooling across channels needs a stride equal to the "
                       "window";
    if (window.back() != 1)
      node.check(equal(sizes.back() % window.back(), 0),
                 "the window does not divide {} channels", sizes.back());
    for (int64_t size : ArrayRef(window).drop_front().drop_back())
      taps.push_back(node.index(size));
    slides = layout.slide(sizes, taps, ArrayRef(strides).drop_front(),
                          Integers(taps.size(), 1));
  }

  Expr reduce(Reduction kind, Expr x, Expr padding) const {
    return node.create<tg::ReduceWindowOp>(
        kind, Value(padSpatially(x, padding, slides)), ArrayRef(window),
        ArrayRef(strides));
  }

  /// `total` over the elements, not counting padding, that each window covers.
  Expr average(Expr total) const {
    if (node.stringAttr("padding") == "VALID")
      return total / tg::multiplySizes(window);
    return total /
           reduce(Reduction::sum, fillImage(total.like(1)), total.like(0));
  }

  /// One image, and one window of channels, of the scalar `value`.
  Expr fillImage(Expr value) const {
    Exprs image = sizes;
    image.front() = node.index(1);
    image.back() = node.index(window.back());
    return value.broadcastTo(image);
  }

  void refuseAcrossChannels() const {
    if (window.back() != 1)
      node.refuse() << node.op.getOpType() << " cannot pool across channels";
  }

  /// An input that has the shape of the pooled tensor, for a gradient.
  Expr readPooled(unsigned input) const {
    refuseAcrossChannels();
    return layout.perWindowInput(input, sizes.front(), slides, sizes.back());
  }

  /// The patches of `x`, with one axis for all the taps.
  Expr toPatches(Expr x, Expr padding) const {
    return extractPatches(x, padding, slides)
        .flatten(layout.rank() - 1, std::ssize(taps));
  }

  /// The transpose of `toPatches`.
  Expr fromPatches(Expr patches) const {
    return addPatches(patches.reshapeAxes(layout.rank() - 1, 1, taps), slides);
  }

  Expr numTaps() const { return node.product(taps); }

private:
  Integers readList(StringRef name, unsigned input) const {
    bool isInput = node.op.getInputs().size() > input;
    return layout.perAxis(name, isInput ? node.constants(input)
                                        : node.intListAttr(name));
  }

  Node &node;
  const Layout &layout;
  Exprs sizes, taps;
  Integers window, strides;
  Slides slides;
};
} // namespace

template <int64_t spatialRank>
static Outputs maxPool(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input();
  Pooling pooling(node, layout, x.sizes(), /*windowInput=*/1);
  // TensorFlow starts from the lowest finite number, and skips NaN.
  if (x.isFloat())
    x = select(x > lowest(x), x, lowest(x));
  return layout.restore(pooling.reduce(Reduction::max, x, lowest(x)));
}

/// For each tap of each window, whether it holds the maximum. TensorFlow starts
/// at a window's first element and moves on to each that is greater, so ties go
/// to the first, and a NaN wins only if it is first.
static Expr markWinners(Node &node, const Pooling &pooling, Expr x) {
  int64_t tapAxis = x.rank() - 1;
  auto findMax = [&](Expr patches) {
    return node.create<tg::ArgReduceOp>(Reduction::max, Value(patches), tapAxis)
        .expand(tapAxis);
  };
  Expr tap = node.iota(pooling.numTaps()).expand(1);
  Expr first = findMax(
      pooling.toPatches(pooling.fillImage(node.index(1)), node.index(0)));
  Expr least = x.isFloat() ? x.like(-std::numeric_limits<double>::infinity())
                           : lowest(x);
  Expr patches = pooling.toPatches(x, least);
  if (x.isFloat())
    patches = select(isNan(patches), select(equal(tap, first), -least, least),
                     patches);
  return equal(tap, max(findMax(patches), first));
}

/// For each window, the element of `values` where `x` has its maximum.
static Expr takeAtWinners(Node &node, const Pooling &pooling, Expr x,
                          Expr values) {
  return select(markWinners(node, pooling, x),
                pooling.toPatches(values, values.like(0)), 0)
      .reduce(Reduction::sum, x.rank() - 1);
}

template <int64_t spatialRank>
static Outputs maxPoolGrad(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input();
  Pooling pooling(node, layout, x.sizes(), /*windowInput=*/3);
  pooling.readPooled(1);
  Expr dy = pooling.readPooled(2).widen().expand(spatialRank + 1);
  return layout.restore(
      pooling.fromPatches(select(markWinners(node, pooling, x), dy, 0))
          .cast(x.dtype()));
}

template <int64_t spatialRank>
static Outputs maxPoolGradGrad(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input();
  Pooling pooling(node, layout, x.sizes(), /*windowInput=*/3);
  pooling.readPooled(1);
  return layout.restore(
      takeAtWinners(node, pooling, x, node.sameShape(layout.input(2), x)));
}

/// What an argmax lacks of being an offset into all of the images `x`.
static Expr getImageOffsets(Node &node, Expr x) {
  if (node.boolAttr("include_batch_in_index"))
    return node.index(0);
  return (node.iota(x.size(0)) * node.product(ArrayRef(x.sizes()).drop_front()))
      .alignTo(0, x.rank());
}

static Outputs maxPoolWithArgmax(Node &node) {
  Layout layout(node, 2);
  Expr x = layout.input();
  Pooling pooling(node, layout, x.sizes(), /*windowInput=*/1);
  pooling.refuseAcrossChannels();
  Expr offsets = takeAtWinners(node, pooling, x,
                               node.iota(x.numElements()).reshape(x.sizes()));
  return Exprs{toVector(x).gather(offsets, 0),
               (offsets - getImageOffsets(node, x)).cast(node.resultType(1))};
}

static Outputs maxPoolGradWithArgmax(Node &node) {
  Layout layout(node, 2);
  Expr x = layout.input();
  Pooling pooling(node, layout, x.sizes(), /*windowInput=*/3);
  Expr offsets = toIndex(pooling.readPooled(2)) + getImageOffsets(node, x);
  return collect(Reduction::sum, x.like(0), x.numElements(), toVector(offsets),
                 toVector(pooling.readPooled(1)))
      .reshape(x.sizes());
}

namespace {
/// A max pool of the input plus a filter.
struct Dilation {
  explicit Dilation(Node &node)
      : node(node), layout(node, 2), x(layout.input()),
        filter(node.ranked(1, 3)) {
    filter = node.sized(1, {filter.size(0), filter.size(1), x.size(3)});
    slides = layout.slide(x.sizes(), filter.sizes(), layout.spatial("strides"),
                          layout.spatial("rates"));
  }

  /// What each window takes the maximum of, along axis 3.
  Expr candidates() const {
    Expr isInside = extractPatches(
        node.boolean(true).broadcastTo(
            {node.index(1), x.size(1), x.size(2), node.index(1)}),
        node.boolean(false), slides);
    Expr sums = extractPatches(x, x.like(0), slides) + filter;
    return select(isInside & (sums > lowest(x)), sums, lowest(x)).flatten(3, 2);
  }

  /// For each window and channel, the first tap that has the maximum.
  Expr winners() const {
    return node.create<tg::ArgReduceOp>(Reduction::max, Value(candidates()),
                                        int64_t{3});
  }

  /// Adds each window's gradient to zeros like `target`, in the channel's own
  /// element of the pixel that has the row-major number in `pixels`.
  Expr sendBack(Expr target, Expr pixels) const {
    Expr dy = layout.perWindowInput(2, x.size(0), slides, x.size(3)).widen();
    Expr offsets = pixels * x.size(3) + node.iota(x.size(3));
    return collect(Reduction::sum, dy.like(0), target.numElements(),
                   toVector(offsets), toVector(dy))
        .reshape(target.sizes())
        .cast(x.dtype());
  }

  Node &node;
  Layout layout;
  Expr x, filter;
  Slides slides;
};
} // namespace

static Outputs dilationFilterGrad(Node &node) {
  Dilation dilation(node);
  return dilation.sendBack(dilation.filter, dilation.winners());
}

static Outputs dilationInputGrad(Node &node) {
  Dilation dilation(node);
  Expr winners = dilation.winners(), width = dilation.filter.size(1);
  Exprs taps{winners / width, winners % width};
  Expr pixels = node.iota(dilation.x.size(0)).alignTo(0, 4);
  for (int64_t axis : {0, 1}) {
    const Slide &slide = dilation.slides[axis];
    Expr starts = node.iota(slide.count()).alignTo(axis + 1, 4) * slide.stride;
    // Padding wins only where nothing does, and then the edge takes its place.
    pixels = pixels * slide.size +
             max(starts + taps[axis] * slide.dilation - slide.low, 0);
  }
  return dilation.sendBack(dilation.x, pixels);
}

template <int64_t spatialRank>
static Outputs averagePool(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input().widen();
  Pooling pooling(node, layout, x.sizes(), /*windowInput=*/1);
  Expr total = pooling.reduce(Reduction::sum, x, x.like(0.0));
  return layout.restore(pooling.average(total).cast(node[0].dtype()));
}

template <int64_t spatialRank>
static Outputs averagePoolGrad(Node &node) {
  Layout layout(node, spatialRank);
  Pooling pooling(node, layout, layout.shapeInput(0), /*windowInput=*/2);
  constexpr int64_t tapAxis = spatialRank + 1;
  Expr shares = pooling.average(pooling.readPooled(1).widen()).expand(tapAxis);
  Exprs sizes = shares.sizes();
  sizes[tapAxis] = pooling.numTaps();
  return layout.restore(
      pooling.fromPatches(shares.broadcastTo(sizes)).cast(node[1].dtype()));
}

template <int64_t spatialRank>
static Outputs patches(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input();
  Exprs taps;
  for (int64_t size : layout.spatial("ksizes"))
    taps.push_back(node.index(size));
  Integers rates = node.hasAttr("rates") ? layout.spatial("rates")
                                         : Integers(spatialRank, 1);
  Slides slides =
      layout.slide(x.sizes(), taps, layout.spatial("strides"), rates);
  return extractPatches(x, x.like(0), slides)
      .flatten(spatialRank + 1, spatialRank + 1);
}

void addPoolingRules(RuleTable &table) {
  table.add("AvgPool", averagePool<2>);
  table.add("AvgPool3D", averagePool<3>);
  table.add("AvgPool3DGrad", averagePoolGrad<3>);
  table.add("AvgPoolGrad", averagePoolGrad<2>);
  table.add("Dilation2D", [](Node &node) {
    return Dilation(node).candidates().reduce(Reduction::max, 3);
  });
  table.add("Dilation2DBackpropFilter", dilationFilterGrad);
  table.add("Dilation2DBackpropInput", dilationInputGrad);
  table.add("MaxPool", maxPool<2>);
  table.add("MaxPool3D", maxPool<3>);
  table.add("MaxPool3DGrad", maxPoolGrad<3>);
  table.add("MaxPoolGrad", maxPoolGrad<2>);
  table.add("MaxPoolGradV2", maxPoolGrad<2>);
  table.add("MaxPool3DGradGrad", maxPoolGradGrad<3>);
  table.add("MaxPoolGradGrad", maxPoolGradGrad<2>);
  table.add("MaxPoolGradGradV2", maxPoolGradGrad<2>);
  table.add("MaxPoolGradWithArgmax", maxPoolGradWithArgmax);
  table.add("MaxPoolV2", maxPool<2>);
  table.add("MaxPoolWithArgmax", maxPoolWithArgmax);

  table.add("ExtractImagePatches", patches<2>);
  table.add("ExtractVolumePatches", patches<3>);
}

} // namespace mlir::graft::tf
