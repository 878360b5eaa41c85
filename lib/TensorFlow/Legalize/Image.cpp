// Resizing and cropping. Positions are computed in f32, step by step as in
// TensorFlow, since their rounding decides which pixels are read.

#include "Positions.h"

namespace mlir::graft::tf {

static Expr clampIndex(Expr index, Expr size) {
  return max(min(index, size - 1), 0);
}

static Expr interpolate(Expr from, Expr to, Expr fraction) {
  return from + (to - from) * fraction;
}

/// The height and the width in `input`.
static Exprs readNewSizes(Node &node, unsigned input) {
  Exprs sizes = node.integers(input, 2);
  node.check(min(sizes[0], sizes[1]) > 0,
             "the new size {} by {} is not positive", sizes);
  return sizes;
}

static Expr readImages(Node &node, unsigned input) {
  Expr images = node.ranked(input, 4);
  node.check(min(images.size(1), images.size(2)) > 0,
             "cannot sample an image of {} by {} pixels",
             {images.size(1), images.size(2)});
  return images;
}

//===----------------------------------------------------------------------===//
// Resizing
//===----------------------------------------------------------------------===//

namespace {
/// Each new pixel is the sum of some old ones times weights. Both are
/// `[new pixels, taps]`.
struct Taps {
  Expr indices, weights;
};

/// Resizes one axis from `from` pixels to `to`.
class Resizing {
public:
  Resizing(Node &node, int64_t axis, Expr from, Expr to)
      : node(node), axis(axis), from(from), to(to),
        alignsCorners(node.boolAttr("align_corners")),
        hasHalfPixels(node.boolAttr("half_pixel_centers")) {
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

  Expr cubic(Expr x) const {
    auto [indices, weights] = cubicTaps();
    weights = weights.reshapeAxes(2, 0, Exprs(3 - axis, node.index(1)));
    return (toReal(x.gather(indices, axis)) * weights)
        .reduce(Reduction::sum, axis + 1);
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
    Expr weights = weighCubically(abs(toReal(tap) - fraction));
    if (hasHalfPixels) {
      weights = select(equal(indices, wanted), weights, 0);
      weights = weights / weights.reduce(Reduction::sum, 1).expand(1);
    }
    return {indices, weights};
  }

  /// Adds each new pixel of `dy` to the old ones that it came from.
  Expr spread(Expr dy, const Taps &taps) const {
    SmallVector<int64_t> order{0, 1, 2, 3};
    std::swap(order.front(), order[axis]);
    Expr shares = dy.transpose(order).expand(1) *
                  taps.weights.cast(dy.dtype()).expand({2, 3, 4});
    return collect(Reduction::sum, dy.like(0), from, toVector(taps.indices),
                   shares.flatten(0, 2))
        .transpose(order);
  }

private:
  /// The centre of each new pixel, measured from the edge of the old ones.
  Expr scale() const {
    Expr ratio = toReal(from) / toReal(to);
    if (alignsCorners)
      ratio = select(to > 1, toReal(from - 1) / toReal(to - 1), ratio);
    Expr pixel = toReal(node.iota(to));
    return keepRounding((hasHalfPixels ? pixel + 0.5 : pixel) * ratio);
  }

  /// The same, measured from the centre of the first old pixel.
  Expr locate() const { return hasHalfPixels ? scale() - 0.5 : scale(); }

  Expr nearestIndices() const {
    Expr source = scale();
    return clampIndex(
        toIndex(alignsCorners ? roundHalfUp(source) : floor(source)), from);
  }

  /// Keys's kernel, for distances up to 2.
  Expr weighCubically(Expr d) const {
    double a = hasHalfPixels ? -0.5 : -0.75;
    return select(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                  ((a * d - 5 * a) * d + 8 * a) * d - 4 * a);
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
    dy = resizing.spread(dy, (resizing.*taps)());
  }
  return dy.cast(node.resultType());
}

//===----------------------------------------------------------------------===//
// Cropping
//===----------------------------------------------------------------------===//

/// `[boxes, count]` positions among `size` pixels, between each box's edges
/// along the height (0) or the width (1).
static Expr sampleBoxes(Expr boxes, int64_t axis, Expr size, Expr count) {
  ExprBuilder &builder = boxes.builder();
  Expr first = boxes.sliceAlong(1, builder.index(axis), builder.index(1));
  Expr last = boxes.sliceAlong(1, builder.index(axis + 2), builder.index(1));
  Expr extent = toReal(size - 1);
  Expr step = (last - first) * extent / toReal(count - 1);
  return select(count > 1,
                keepRounding(first * extent) +
                    keepRounding(toReal(builder.iota(count)) * step),
                keepRounding(0.5 * (first + last) * extent));
}

namespace {
/// The points at which crops of `newSizes` sample images of `imageSizes`. They
/// broadcast to `[boxes, rows, columns]`.
class Cropping {
public:
  /// The boxes are in `input`, and the image of each in the next.
  Cropping(Node &node, unsigned input, ArrayRef<Expr> imageSizes,
           ArrayRef<Expr> newSizes)
      : height(imageSizes[1]), width(imageSizes[2]),
        boxes(
            node.sized(input, {node.ranked(input, 2).size(0), node.index(4)})),
        owners(toIndex(node.sized(input + 1, boxes.size(0)))),
        y(sampleBoxes(boxes, 0, height, newSizes[0]).expand(2)),
        x(sampleBoxes(boxes, 1, width, newSizes[1]).expand(1)) {
    StringRef method = node.stringAttr("method");
    isNearest = method == "nearest";
    if (method != "bilinear" && !isNearest)
      node.refuse() << "the method '" << method
                    << "' is not bilinear or nearest";
    node.checkRange(owners, imageSizes[0], "box index");
    node.check(!(isNan(boxes) | isInf(boxes)).reduceAll(Reduction::max),
               "the boxes must be finite");
  }

  /// The position of a pixel among those of all images.
  Expr locate(Expr row, Expr column) const {
    Expr line =
        owners.expand({1, 2}) * height + clampIndex(toIndex(row), height);
    return line * width + clampIndex(toIndex(column), width);
  }

  Expr read(Expr images, Expr row, Expr column) const {
    return toReal(images.flatten(0, 3).gather(locate(row, column), 0));
  }

  /// These have an axis for the channels.
  Expr down() const { return (y - floor(y)).expand(3); }
  Expr across() const { return (x - floor(x)).expand(3); }
  Expr isInside() const {
    return ((y >= 0) & (y <= toReal(height - 1)) & (x >= 0) &
            (x <= toReal(width - 1)))
        .expand(3);
  }

  Expr height, width, boxes, owners, y, x;
  bool isNearest;
};
} // namespace

static Outputs cropAndResize(Node &node) {
  Expr images = readImages(node, 0);
  Cropping at(node, 1, images.sizes(), readNewSizes(node, 3));
  auto readRow = [&](Expr row) {
    return interpolate(at.read(images, row, floor(at.x)),
                       at.read(images, row, ceil(at.x)), at.across());
  };
  Expr pixels =
      at.isNearest
          ? at.read(images, roundHalfUp(at.y), roundHalfUp(at.x))
          : interpolate(readRow(floor(at.y)), readRow(ceil(at.y)), at.down());
  return select(at.isInside(), pixels, node.floatAttr("extrapolation_value"));
}

/// The gradient in input 0, without the points that lie outside the image.
static Expr readCropGradient(Node &node, const Cropping &at, Expr channels) {
  return select(
      at.isInside(),
      node.sized(0, {at.boxes.size(0), at.y.size(1), at.x.size(2), channels}),
      0);
}

static Outputs cropAndResizeGradImage(Node &node) {
  Exprs sizes = node.integers(3, 4);
  Cropping at(node, 1, sizes,
              ArrayRef(readImages(node, 0).sizes()).slice(1, 2));
  Expr dy = readCropGradient(node, at, sizes.back());
  Expr pixels = dy.like(0).broadcastTo(sizes).flatten(0, 3);
  auto add = [&](Expr row, Expr column, Expr share) {
    pixels = scatter(Reduction::sum, pixels, toVector(at.locate(row, column)),
                     share.flatten(0, 3));
  };
  auto addRow = [&](Expr row, Expr share) {
    add(row, floor(at.x), share * (1 - at.across()));
    add(row, ceil(at.x), share * at.across());
  };
  if (at.isNearest) {
    add(roundHalfUp(at.y), roundHalfUp(at.x), dy);
  } else {
    addRow(floor(at.y), dy * (1 - at.down()));
    addRow(ceil(at.y), dy * at.down());
  }
  return pixels.reshape(sizes).cast(node.resultType());
}

static Outputs cropAndResizeGradBoxes(Node &node) {
  Expr images = readImages(node, 1);
  Cropping at(node, 2, images.sizes(),
              ArrayRef(readImages(node, 0).sizes()).slice(1, 2));
  Expr dy = readCropGradient(node, at, images.size(3));
  Expr topLeft = at.read(images, floor(at.y), floor(at.x)),
       topRight = at.read(images, floor(at.y), ceil(at.x)),
       bottomLeft = at.read(images, ceil(at.y), floor(at.x)),
       bottomRight = at.read(images, ceil(at.y), ceil(at.x));
  Exprs edges(4);
  auto differentiate = [&](int64_t axis, Expr slope) {
    Expr count = dy.size(axis + 1);
    Expr perPoint = (dy * slope).reduce(Reduction::sum, {2 - axis, 3}) *
                    toReal(images.size(axis + 1) - 1);
    // How far each point lies from the first edge towards the last.
    Expr progress =
        select(count > 1, toReal(node.iota(count)) / toReal(count - 1), 0.5);
    edges[axis] =
        (perPoint * (1 - progress)).reduce(Reduction::sum, 1).expand(1);
    edges[axis + 2] = (perPoint * progress).reduce(Reduction::sum, 1).expand(1);
  };
  differentiate(0, interpolate(bottomLeft - topLeft, bottomRight - topRight,
                               at.across()));
  differentiate(
      1, interpolate(topRight - topLeft, bottomRight - bottomLeft, at.down()));
  return node.concat(edges, 1);
}

void addImageRules(RuleTable &table) {
  table.add("CropAndResize", cropAndResize);
  table.add("CropAndResizeGradBoxes", cropAndResizeGradBoxes);
  table.add("CropAndResizeGradImage", cropAndResizeGradImage);
  table.add("ResizeBicubicGrad", resizeGrad<&Resizing::cubicTaps>);
  table.add("ResizeBilinearGrad", resizeGrad<&Resizing::linearTaps>);
  table.add("ResizeNearestNeighborGrad", resizeGrad<&Resizing::nearestTaps>);
  table.add("ResizeBicubic", resize<&Resizing::cubic>);
  table.add("ResizeBilinear", resize<&Resizing::linear>);
  table.add("ResizeNearestNeighbor", resize<&Resizing::nearest>);
}

} // namespace mlir::graft::tf
