#include "Backward.h"
#include "graft/Dialect/TG/Transforms/Patches.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::graft::tg {

// These rules find an extremum anew. One that the forward pass saved need not
// equal any element of an input that the backward pass computed again.

/// For each element, the product of the others along `axes`.
static Expr multiplyOthers(Expr x, ArrayRef<int64_t> axes) {
  Integers order(axes);
  for (int64_t axis : llvm::seq(x.rank()))
    if (!llvm::is_contained(axes, axis))
      order.push_back(axis);
  Expr moved = x.transpose(order), rows = moved.flatten(0, std::ssize(axes));
  auto before = [](Expr factors) {
    return scan(Reduction::prod, shift(factors, 0, factors.like(1)), 0);
  };
  return (before(rows) * before(rows.reverse(0)).reverse(0))
      .reshape(moved.sizes())
      .transpose(invertPermutationVector(order));
}

/// Ties share equally.
static Expr reduceGradient(ReduceOp op, Expr dy, Expr x) {
  ArrayRef<int64_t> axes = op.getAxes();
  if (op.getKind() == Reduction::sum)
    return dy.expand(axes).broadcastTo(x.sizes());
  if (op.getKind() == Reduction::prod)
    return dy.expand(axes) * conj(multiplyOthers(x, axes));
  Expr wins =
      equal(x, x.reduce(op.getKind(), axes).expand(axes)).cast(x.dtype());
  return wins * (dy / wins.reduce(Reduction::sum, axes)).expand(axes);
}

static Expr scanGradient(ScanOp op, Expr dy, Expr x) {
  ExprBuilder &builder = x.builder();
  int64_t axis = op.getAxis();
  auto sumLater = [&](Expr terms) {
    return scan(Reduction::sum, terms.reverse(axis), axis).reverse(axis);
  };
  if (op.getKind() == Reduction::sum)
    return sumLater(dy);
  if (op.getKind() == Reduction::prod) {
    Expr zeros = scan(Reduction::sum, countZero(x), axis);
    Expr scaled = dy * conj(scan(Reduction::prod, skipZero(x), axis));
    auto withZeros = [&](int count) {
      return sumLater(select(equal(zeros, count), scaled, 0));
    };
    return select(equal(x, 0), withZeros(1), withZeros(0) / conj(skipZero(x)));
  }
  // Each total goes to the latest element that changed it.
  Expr y = builder.wrap(op), count = x.numElements();
  Expr changes = notEqual(
      y, shift(y, axis, y.like(std::numeric_limits<double>::quiet_NaN())));
  Expr sources =
      scan(Reduction::max,
           select(changes, builder.iota(count).reshape(x.sizes()), 0), axis);
  return collect(Reduction::sum, dy.like(0), count, toVector(sources),
                 toVector(dy))
      .reshape(x.sizes());
}

/// What each window gives to each of its taps. A tie goes to the first, as in
/// TensorFlow's pooling.
static Expr shareAmongTaps(Reduction kind, Expr dy, Expr x,
                           ArrayRef<Slide> slides) {
  ExprBuilder &builder = x.builder();
  int64_t count = std::ssize(slides);
  auto axes = llvm::to_vector(llvm::seq(count + 1, 2 * count + 1));
  auto taps = llvm::map_to_vector(slides, std::mem_fn(&Slide::taps));
  if (kind == Reduction::sum) {
    Exprs sizes = dy.sizes();
    sizes.insert(sizes.end() - 1, taps.begin(), taps.end());
    return dy.expand(axes).broadcastTo(sizes);
  }
  Expr patches = extractPatches(x, x.like(0), slides);
  auto perWindow = [&](Reduction how, Expr terms) {
    return terms.reduce(how, axes).expand(axes);
  };
  if (kind == Reduction::prod)
    return dy.expand(axes) * multiplyOthers(patches, axes);
  Expr tap = builder.iota(builder.product(taps))
                 .cast(builder.ops.getI32Type())
                 .reshape(taps)
                 .expand(count);
  Expr wins = equal(patches, perWindow(kind, patches));
  Expr first = perWindow(Reduction::min, select(wins, tap, INT32_MAX));
  return select(equal(tap, first), dy.expand(axes), 0);
}

static Expr reduceWindowGradient(ReduceWindowOp op, Expr dy, Expr x) {
  ExprBuilder &builder = x.builder();
  // Patches need a first and a last axis that no window slides along.
  Integers window(op.getWindow()), strides(op.getStrides()), added;
  if (window.size() < 2 || window.front() * strides.front() > 1) {
    added.push_back(0);
    window.insert(window.begin(), 1);
    strides.insert(strides.begin(), 1);
  }
  if (window.size() < 2 || window.back() * strides.back() > 1) {
    added.push_back(std::ssize(window));
    window.push_back(1);
    strides.push_back(1);
  }
  Expr image = x.expand(added), none = builder.index(0);
  Slides slides;
  for (int64_t axis : llvm::seq<int64_t>(1, image.rank() - 1))
    slides.push_back({image.size(axis), none, none, builder.index(window[axis]),
                      strides[axis], /*dilation=*/1});
  return addPatches(
             shareAmongTaps(op.getKind(), dy.expand(added), image, slides),
             slides)
      .reshape(x.sizes());
}

void addReductionGradients(GradientRules &rules) {
  rules.add(reduceGradient);
  rules.add(reduceWindowGradient);
  rules.add(scanGradient);
}

} // namespace mlir::graft::tg
