// Colour spaces and adjustments, over a last axis of three channels.

#include "Positions.h"

namespace mlir::graft::tf {

static Expr clampToUnit(Expr x) { return max(min(x, 1), 0); }

static Exprs readChannels(Node &node, int64_t leastRank) {
  Exprs sizes = node.rankedAtLeast(0, leastRank).sizes();
  sizes.back() = node.index(3);
  Expr x = node.sized(0, sizes).widen();
  return {takeColumn(x, 0), takeColumn(x, 1), takeColumn(x, 2)};
}

static Expr joinChannels(Node &node, Exprs channels) {
  int64_t last = channels.front().rank();
  for (Expr &channel : channels)
    channel = channel.expand(last);
  return node.concat(channels, last).cast(node.resultType());
}

namespace {
/// A hue in [0, 1), the greatest channel, and how far the least lies below it.
struct Color {
  static Color fromRGB(ArrayRef<Expr> rgb) {
    Expr r = rgb[0], g = rgb[1], b = rgb[2];
    Expr value = max(max(r, g), b), range = value - min(min(r, g), b);
    // Dividing by 0 would spoil a gradient, though the quotient is not chosen.
    Expr divisor = select(range > 0, range, 1);
    Expr sixths = select(
        equal(r, value), (g - b) / divisor,
        select(equal(g, value), (b - r) / divisor + 2, (r - g) / divisor + 4));
    Expr hue = select(range > 0, sixths / 6, 0);
    return {select(hue < 0, hue + 1, hue), value, range};
  }

  Exprs toRGB() const {
    Expr sixths = hue * 6;
    Exprs rgb{abs(sixths - 3) - 1, 2 - abs(sixths - 2), 2 - abs(sixths - 4)};
    for (Expr &channel : rgb)
      channel = value - range * (1 - clampToUnit(channel));
    return rgb;
  }

  Expr saturation() const {
    return select(value > 0, range / select(value > 0, value, 1), 0);
  }

  Expr hue, value, range;
};
} // namespace

static Outputs rgbToHSV(Node &node) {
  Color color = Color::fromRGB(readChannels(node, 1));
  return joinChannels(node, {color.hue, color.saturation(), color.value});
}

static Outputs hsvToRGB(Node &node) {
  Exprs hsv = readChannels(node, 1);
  return joinChannels(node, Color{hsv[0], hsv[2], hsv[1] * hsv[2]}.toRGB());
}

static Outputs adjustHue(Node &node) {
  Color color = Color::fromRGB(readChannels(node, 3));
  Expr turned = color.hue + node.ranked(1, 0);
  color.hue = turned - floor(turned);
  return joinChannels(node, color.toRGB());
}

static Outputs adjustSaturation(Node &node) {
  Color color = Color::fromRGB(readChannels(node, 3));
  color.range =
      clampToUnit(color.saturation() * node.ranked(1, 0)) * color.value;
  return joinChannels(node, color.toRGB());
}

static Outputs adjustContrast(Node &node) {
  Expr x = node.rankedAtLeast(0, 3).widen();
  SmallVector<int64_t> axes{x.rank() - 3, x.rank() - 2};
  Expr mean = x.reduce(Reduction::sum, axes).expand(axes) /
              (x.size(axes[0]) * x.size(axes[1])).cast(x.dtype());
  return ((x - mean) * node.ranked(1, 0) + mean).cast(node.resultType());
}

void addColorRules(RuleTable &table) {
  table.add("AdjustContrastv2", adjustContrast);
  table.add("AdjustHue", adjustHue);
  table.add("AdjustSaturation", adjustSaturation);
  table.add("HSVToRGB", hsvToRGB);
  table.add("RGBToHSV", rgbToHSV);
}

} // namespace mlir::graft::tf
