// Resizing images, one axis at a time, and the gradients of that.

#include "Image.h"

#include <numbers>

namespace mlir::graft::tf {

/// Keys's kernel, for distances up to 2.
static Expr weighCubically(Expr d, double a) {
  return select(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                ((a * d - 5 * a) * d + 8 * a) * d - 4 * a);
}

namespace {
/// Each new pixel is the sum of some old ones times weights. Both are
/// `[new pixels, taps]`.
struct Taps {
  Expr apply(Expr x, int64_t axis) const {
    Expr factors =
        weights.reshapeAxes(2, 0, Exprs(3 - axis, x.builder().index(1)));
    // A tap that is only there to fill a row must not let a NaN in.
    return select(equal(factors, 0), 0,
                  toReal(x.gather(indices, axis)) * factors)
        .reduce(Reduction::sum, axis + 1);
  }

  /// Adds each new pixel of `dy` to those of `count` old ones that it came
  /// from.
  Expr spread(Expr dy, int64_t axis, Expr count) const {
    SmallVector<int64_t> order{0, 1, 2, 3};
    std::swap(order.front(), order[axis]);
    Expr shares = dy.transpose(order).expand(1) *
                  weights.cast(dy.dtype()).expand({2, 3, 4});
    return collect(Reduction::sum, dy.like(0), count, toVector(indices),
                   shares.flatten(0, 2))
        .transpose(order);
  }

  Expr indices, weights;
};

/// Resizes one axis from `from` pixels to `to`.
class Resizing {
public:
  Resizing(Node &node, int64_t axis, Expr from, Expr to)
      : node(node), axis(axis), from(from), to(to),
        alignsCorners(node.boolAttr("align_corners")),
        hasHalfPixels(node.hasAttr("half_pixel_centers") &&
                      node.boolAttr("half_pixel_centers")) {
    if (alignsCorners && hasHalfPixels)
      node.refuse() << "'align_corners' and 'half_pixel_centers' cannot both "
                       "be true";
  }

  Expr nearest(Expr x) const { return x.gather(nearestIndices(), axis); }

  Expr linear(Expr x) const {
    Expr source = locate();
    auto read = [&](Expr index) {
      return toReal(x.gather(clampIndex(toIndex(index), from), axis));
    };
    return interpolate(read(floor(source)), read(ceil(source)),
                       (source - floor(source)).alignTo(axis, x.rank()));
  }

  Expr cubic(Expr x) const { return cubicTaps().apply(x, axis); }

  /// Each old pixel counts by how much of it the new one covers.
  Expr area(Expr x) const {
    Expr start = scale().expand(1), ratio = getRatio();
    Expr end = keepRounding((toReal(node.iota(to)) + 1) * ratio).expand(1);
    Expr pixel = floor(start) + toReal(node.iota(toIndex(ceil(ratio)) + 1));
    Expr covered = max(min(pixel + 1, end) - max(pixel, start), 0);
    return Taps{clampIndex(toIndex(pixel), from), covered / ratio}.apply(x,
                                                                         axis);
  }

  Taps nearestTaps() const {
    Expr indices = nearestIndices().expand(1);
    return {indices, toReal(node.index(1)).broadcastTo(indices.sizes())};
  }

  Taps linearTaps() const {
    Expr source = locate().expand(1), fraction = source - floor(source);
    return {clampIndex(toIndex(node.concat({floor(source), ceil(source)}, 1)),
                       from),
            node.concat({1 - fraction, fraction}, 1)};
  }

  Taps cubicTaps() const {
    // TensorFlow looks its weights up in a table of this many steps.
    constexpr int64_t steps = 1024;
    Expr source = locate().expand(1);
    Expr fraction =
        apply<tg::RoundOp>((source - floor(source)) * steps) / steps;
    Expr tap = node.iota(node.index(4)) - 1;
    Expr wanted = toIndex(floor(source)) + tap;
    Expr indices = clampIndex(wanted, from);
    Expr weights = weighCubically(abs(toReal(tap) - fraction),
                                  hasHalfPixels ? -0.5 : -0.75);
    if (hasHalfPixels) {
      weights = select(equal(indices, wanted), weights, 0);
      weights = weights / weights.reduce(Reduction::sum, 1).expand(1);
    }
    return {indices, weights};
  }

private:
  Expr getRatio() const {
    Expr ratio = toReal(from) / toReal(to);
    return alignsCorners ? select((from > 1) & (to > 1),
                                  toReal(from - 1) / toReal(to - 1), ratio)
                         : ratio;
  }

  /// The centre of each new pixel, measured from the edge of the old ones.
  Expr scale() const {
    Expr pixel = toReal(node.iota(to));
    return keepRounding((hasHalfPixels ? pixel + 0.5 : pixel) * getRatio());
  }

  /// The same, measured from the centre of the first old pixel.
  Expr locate() const { return hasHalfPixels ? scale() - 0.5 : scale(); }

  Expr nearestIndices() const {
    Expr source = scale();
    return clampIndex(
        toIndex(alignsCorners ? roundHalfUp(source) : floor(source)), from);
  }

  Node &node;
  int64_t axis;
  Expr from, to;
  bool alignsCorners, hasHalfPixels;
};
} // namespace

template <Expr (Resizing::*along)(Expr) const>
static Outputs resize(Node &node) {
  Expr x = readImages(node, 0);
  Exprs newSizes = readNewSizes(node, 1);
  node.check(x.size(3) > 0, "the images have no channels");
  for (int64_t axis : {2, 1})
    x = (Resizing(node, axis, x.size(axis), newSizes[axis - 1]).*along)(x);
  return x;
}

/// Input 1 is the original images, or else their height and width.
template <Taps (Resizing::*taps)() const>
static Outputs resizeGrad(Node &node) {
  Expr dy = node.ranked(0, 4).widen();
  Exprs sizes = node[1].rank() == 1
                    ? readNewSizes(node, 1)
                    : Exprs(ArrayRef(readImages(node, 1).sizes()).slice(1, 2));
  for (int64_t axis : {1, 2}) {
    Resizing resizing(node, axis, sizes[axis - 1], dy.size(axis));
    dy = (resizing.*taps)().spread(dy, axis, sizes[axis - 1]);
  }
  return dy.cast(node.resultType());
}

//===----------------------------------------------------------------------===//
// ScaleAndTranslate
//===----------------------------------------------------------------------===//

namespace {
struct Filter {
  StringRef name;
  double radius;
  /// The weight at a distance up to the radius.
  Expr (*weigh)(Expr);
};
} // namespace

template <int radius>
static Expr lanczos(Expr d) {
  Expr angle = d * std::numbers::pi;
  return select(d <= 1e-3, 1,
                radius * sin(angle) * sin(angle / radius) / (angle * angle));
}

static Expr mitchell(Expr d) {
  return select(d < 1, (7.0 / 6 * d - 2) * d * d + 8.0 / 9,
                ((-7.0 / 18 * d + 2) * d - 10.0 / 3) * d + 16.0 / 9);
}

static constexpr Filter kFilters[] = {
    {"box", 1,
     [](Expr d) { return toReal(d < 0.5) + toReal(equal(d, 0.5)) / 2; }},
    {"gaussian", 1.5, [](Expr d) { return exp(-2 * d * d); }},
    {"keyscubic", 2, [](Expr d) { return weighCubically(d, -0.5); }},
    {"lanczos1", 1, lanczos<1>},
    {"lanczos3", 3, lanczos<3>},
    {"lanczos5", 5, lanczos<5>},
    {"mitchellcubic", 2, mitchell},
    {"triangle", 1, [](Expr d) { return 1 - d; }},
};

/// With `antialias`, the filter widens as the image shrinks.
static Taps getScalingTaps(Node &node, int64_t axis, Expr from, Expr to) {
  StringRef name = node.stringAttr("kernel_type");
  const Filter *filter = llvm::find_if(kFilters, [&](const Filter &known) {
    return name.equals_insensitive(known.name);
  });
  if (filter == std::end(kFilters)) {
    node.refuse() << "the kernel_type '" << name << "' is not known";
    filter = kFilters;
  }
  Expr scale = node.sized(2, node.index(2)).elements()[axis - 1];
  Expr offset = node.sized(3, node.index(2)).elements()[axis - 1];
  node.check(scale > 0, "the scale must be positive");
  Expr step = 1 / scale;
  Expr stretch = node.boolAttr("antialias") ? max(step, 1) : step.like(1);
  Expr reach = keepRounding(stretch * filter->radius);
  Expr centre = (keepRounding((toReal(node.iota(to)) + 0.5) * step) -
                 keepRounding(step * offset))
                    .expand(1);

  Expr count = toIndex(min(ceil(reach) * 2 + 1, toReal(from)));
  Expr indices =
      toIndex(min(max(ceil(centre - reach - 0.5), 0), toReal(from))) +
      node.iota(count);
  Expr distance = abs((toReal(indices) + 0.5 - centre) * (1 / stretch));
  Expr weights = select((indices < from) & (distance < filter->radius) &
                            (centre >= 0) & (centre <= toReal(from)),
                        filter->weigh(distance), 0);
  Expr total = weights.reduce(Reduction::sum, 1).expand(1);
  return {clampIndex(indices, from),
          select(equal(total, 0), 0, weights / total)};
}

static Outputs scaleAndTranslate(Node &node) {
  Expr x = readImages(node, 0);
  Exprs sizes = readNewSizes(node, 1);
  for (int64_t axis : {1, 2})
    x = getScalingTaps(node, axis, x.size(axis), sizes[axis - 1])
            .apply(x, axis);
  return x;
}

static Outputs scaleAndTranslateGrad(Node &node) {
  Expr dy = node.ranked(0, 4), x = readImages(node, 1);
  for (int64_t axis : {1, 2})
    dy = getScalingTaps(node, axis, x.size(axis), dy.size(axis))
             .spread(dy, axis, x.size(axis));
  return dy;
}

void addResizeRules(RuleTable &table) {
  table.add("ResizeArea", resize<&Resizing::area>);
  table.add("ResizeBicubic", resize<&Resizing::cubic>);
  table.add("ResizeBicubicGrad", resizeGrad<&Resizing::cubicTaps>);
  table.add("ResizeBilinear", resize<&Resizing::linear>);
  table.add("ResizeBilinearGrad", resizeGrad<&Resizing::linearTaps>);
  table.add("ResizeNearestNeighbor", resize<&Resizing::nearest>);
  table.add("ResizeNearestNeighborGrad", resizeGrad<&Resizing::nearestTaps>);
  table.add("ScaleAndTranslate", scaleAndTranslate);
  table.add("ScaleAndTranslateGrad", scaleAndTranslateGrad);
}

} // namespace mlir::graft::tf
