// Resizing and cropping. Positions are computed in f32, step by step as in
// TensorFlow, since their rounding decides which pixels are read.

#include "Node.h"

namespace mlir::graft::tf {

static Expr toReal(Expr x) { return x.cast(x.builder().ops.getF32Type()); }
static Expr toIndex(Expr x) { return x.cast(x.builder().ops.getI64Type()); }

static Expr clampIndex(Expr index, Expr size) {
  return max(min(index, size - 1), 0);
}

static Expr interpolate(Expr from, Expr to, Expr fraction) {
  return from + (to - from) * fraction;
}

/// The height and the width in `input`, for the images in input 0.
static Exprs readNewSizes(Node &node, unsigned input) {
  Expr images = node.ranked(0, 4);
  node.check(min(images.size(1), images.size(2)) > 0,
             "cannot sample an image of {} by {} pixels",
             {images.size(1), images.size(2)});
  Exprs sizes = node.integers(input, 2);
  node.check(min(sizes[0], sizes[1]) > 0,
             "the new size {} by {} is not positive", sizes);
  return sizes;
}

//===----------------------------------------------------------------------===//
// Resizing
//===----------------------------------------------------------------------===//

namespace {
/// Resizes the images in input 0, one axis at a time.
class Resizing {
public:
  explicit Resizing(Node &node)
      : node(node), newSizes(readNewSizes(node, 1)),
        alignsCorners(node.boolAttr("align_corners")),
        hasHalfPixels(node.boolAttr("half_pixel_centers")) {
    if (alignsCorners && hasHalfPixels)
      node.refuse() << "'align_corners' and 'half_pixel_centers' cannot both "
                       "be true";
    node.check(node.ranked(0, 4).size(3) > 0, "the images have no channels");
  }

  Expr nearest(Expr x, int64_t axis) const {
    Expr source = scale(x, axis);
    Expr index = alignsCorners ? roundHalfUp(source) : floor(source);
    return x.gather(clampIndex(toIndex(index), x.size(axis)), axis);
  }

  Expr linear(Expr x, int64_t axis) const {
    Expr source = locate(x, axis);
    auto read = [&](Expr index) {
      return toReal(x.gather(clampIndex(toIndex(index), x.size(axis)), axis));
    };
    return interpolate(read(floor(source)), read(ceil(source)),
                       (source - floor(source)).alignTo(axis, x.rank()));
  }

  Expr cubic(Expr x, int64_t axis) const {
    // TensorFlow looks its weights up in a table of this many steps.
    constexpr int64_t steps = 1024;
    Expr source = locate(x, axis).expand(1);
    Expr fraction =
        apply<tg::RoundOp>((source - floor(source)) * steps) / steps;
    Expr tap = node.iota(node.index(4)) - 1;
    Expr wanted = toIndex(floor(source)) + tap;
    Expr index = clampIndex(wanted, x.size(axis));
    Expr weights = weighCubically(abs(toReal(tap) - fraction));
    if (hasHalfPixels) {
      weights = select(equal(index, wanted), weights, 0);
      weights = weights / weights.reduce(tg::Reduction::sum, 1).expand(1);
    }
    weights = weights.reshapeAxes(2, 0, Exprs(3 - axis, node.index(1)));
    return (toReal(x.gather(index, axis)) * weights)
        .reduce(tg::Reduction::sum, axis + 1);
  }

private:
  /// The centre of each new pixel, measured from the edge of the old ones.
  Expr scale(Expr x, int64_t axis) const {
    Expr from = x.size(axis), to = newSizes[axis - 1];
    Expr ratio = toReal(from) / toReal(to);
    if (alignsCorners)
      ratio = select(to > 1, toReal(from - 1) / toReal(to - 1), ratio);
    Expr pixel = toReal(node.iota(to));
    return keepRounding((hasHalfPixels ? pixel + 0.5 : pixel) * ratio);
  }

  /// The same, measured from the centre of the first old pixel.
  Expr locate(Expr x, int64_t axis) const {
    return hasHalfPixels ? scale(x, axis) - 0.5 : scale(x, axis);
  }

  /// Keys's kernel, for distances up to 2.
  Expr weighCubically(Expr d) const {
    double a = hasHalfPixels ? -0.5 : -0.75;
    return select(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                  ((a * d - 5 * a) * d + 8 * a) * d - 4 * a);
  }

  Node &node;
  Exprs newSizes;
  bool alignsCorners, hasHalfPixels;
};
} // namespace

template <Expr (Resizing::*along)(Expr, int64_t) const>
static Outputs resize(Node &node) {
  Resizing resizing(node);
  return (resizing.*along)((resizing.*along)(node.ranked(0, 4), 2), 1);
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

static Outputs cropAndResize(Node &node) {
  StringRef method = node.stringAttr("method");
  if (method != "bilinear" && method != "nearest")
    return node.refuse() << "the method '" << method
                         << "' is not bilinear or nearest";
  Expr images = node.ranked(0, 4), height = images.size(1),
       width = images.size(2);
  Exprs newSizes = readNewSizes(node, 3);
  Expr boxes = node.sized(1, {node.ranked(1, 2).size(0), node.index(4)});
  Expr owners = toIndex(node.sized(2, boxes.size(0)));
  node.checkRange(owners, images.size(0), "box index");
  node.check(!(isNan(boxes) | isInf(boxes)).reduceAll(tg::Reduction::max),
             "the boxes must be finite");

  Expr y = sampleBoxes(boxes, 0, height, newSizes[0]).expand(2);
  Expr x = sampleBoxes(boxes, 1, width, newSizes[1]).expand(1);
  auto read = [&](Expr row, Expr column) {
    Expr line =
        owners.expand({1, 2}) * height + clampIndex(toIndex(row), height);
    return toReal(images.flatten(0, 3).gather(
        line * width + clampIndex(toIndex(column), width), 0));
  };
  auto readRow = [&](Expr row) {
    return interpolate(read(row, floor(x)), read(row, ceil(x)),
                       (x - floor(x)).expand(3));
  };
  Expr pixels = method == "nearest"
                    ? read(roundHalfUp(y), roundHalfUp(x))
                    : interpolate(readRow(floor(y)), readRow(ceil(y)),
                                  (y - floor(y)).expand(3));
  Expr isInside = (y >= 0) & (y <= toReal(height - 1)) & (x >= 0) &
                  (x <= toReal(width - 1));
  return select(isInside.expand(3), pixels,
                node.floatAttr("extrapolation_value"));
}

void addImageRules(RuleTable &table) {
  table.add("CropAndResize", cropAndResize);
  table.add("ResizeBicubic", resize<&Resizing::cubic>);
  table.add("ResizeBilinear", resize<&Resizing::linear>);
  table.add("ResizeNearestNeighbor", resize<&Resizing::nearest>);
}

} // namespace mlir::graft::tf
