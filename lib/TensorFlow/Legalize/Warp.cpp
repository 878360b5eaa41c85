// Sampling images within boxes, and through projective transforms.

#include "Image.h"

namespace mlir::graft::tf {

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

//===----------------------------------------------------------------------===//
// Transforming
//===----------------------------------------------------------------------===//

/// Brings positions outside [0, `length` - 1] back, as the `fill_mode` asks.
static Expr foldBack(Node &node, Expr at, Expr length) {
  StringRef mode = node.stringAttr("fill_mode");
  Expr last = length - 1;
  if (mode == "CONSTANT")
    return at;
  if (mode == "REFLECT") {
    Expr period = length * 2, distance = abs(at);
    Expr rest = distance - keepRounding(floor(distance / period) * period);
    Expr before = select(rest > length, period - rest, rest - 1);
    Expr after = select(rest >= length, period - rest - 1, rest);
    at = select(at < 0, before, select(at > last, after, at));
  } else if (mode == "WRAP") {
    Expr turns = floor(abs(at) / max(last, 1));
    at = at + length * select(at < 0, turns + 1, select(at > last, -turns, 0));
  } else if (mode != "NEAREST") {
    node.refuse() << "the fill_mode '" << mode
                  << "' is not CONSTANT, NEAREST, REFLECT or WRAP";
  }
  return max(min(at, last), 0);
}

static Outputs projectiveTransform(Node &node) {
  Expr images = node.ranked(0, 4), batch = images.size(0);
  Expr height = toReal(images.size(1)), width = toReal(images.size(2));
  Expr transforms = node.sized(1, {node.ranked(1, 2).size(0), node.index(8)})
                        .broadcastTo({batch, node.index(8)});
  Exprs sizes = readNewSizes(node, 2);
  Expr fill = node.op.getInputs().size() > 3
                  ? node.ranked(3, 0).cast(images.dtype())
                  : images.like(0);

  auto entry = [&](int64_t i) {
    return takeColumn(transforms, i).expand({1, 2});
  };
  auto along = [&](int64_t i) {
    return keepRounding(entry(i) * toReal(node.iota(sizes[1]))) +
           keepRounding(entry(i + 1) * toReal(node.iota(sizes[0]).expand(1)));
  };
  Expr depth = along(6) + 1;
  Expr x = foldBack(node, (along(0) + entry(2)) / depth, width);
  Expr y = foldBack(node, (along(3) + entry(5)) / depth, height);

  auto read = [&](Expr row, Expr column) {
    Expr isInside =
        (row >= 0) & (row < height) & (column >= 0) & (column < width);
    Expr line = node.iota(batch).expand({1, 2}) * images.size(1) + toIndex(row);
    return images.flatten(0, 3).gatherOr(
        line * images.size(2) + toIndex(column), 0, isInside, fill);
  };
  auto mix = [](Expr at, Expr low, Expr high) {
    return keepRounding((floor(at) + 1 - at).expand(3) * toReal(low)) +
           keepRounding((at - floor(at)).expand(3) * toReal(high));
  };
  auto readRow = [&](Expr row) {
    return mix(x, read(row, floor(x)), read(row, floor(x) + 1));
  };
  auto round = [](Expr at) { return copySign(roundHalfUp(abs(at)), at); };

  StringRef method = node.stringAttr("interpolation");
  if (method != "BILINEAR" && method != "NEAREST")
    return node.refuse() << "the interpolation '" << method
                         << "' is not BILINEAR or NEAREST";
  Expr pixels = method == "NEAREST"
                    ? read(round(y), round(x))
                    : mix(y, readRow(floor(y)), readRow(floor(y) + 1))
                          .cast(images.dtype());
  return select(equal(depth, 0).expand(3), fill, pixels);
}

void addWarpRules(RuleTable &table) {
  table.add("CropAndResize", cropAndResize);
  table.add("CropAndResizeGradBoxes", cropAndResizeGradBoxes);
  table.add("CropAndResizeGradImage", cropAndResizeGradImage);
  table.add("ImageProjectiveTransformV2", projectiveTransform);
  table.add("ImageProjectiveTransformV3", projectiveTransform);
}

} // namespace mlir::graft::tf
