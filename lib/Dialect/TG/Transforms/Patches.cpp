#include "graft/Dialect/TG/Transforms/Patches.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::graft {

Expr padSpatially(Expr x, Expr padding, ArrayRef<Slide> slides) {
  Exprs low(x.rank(), x.builder().index(0)), high = low;
  for (auto [axis, slide] : llvm::enumerate(slides)) {
    low[axis + 1] = slide.low;
    high[axis + 1] = slide.high;
  }
  return x.pad(padding, low, high);
}

/// Turns `[N, windows..., taps..., C]` into `[N, (windows, taps)..., C]`.
static Integers getInterleaving(int64_t spatialRank) {
  Integers order{0};
  for (int64_t axis : llvm::seq_inclusive<int64_t>(1, spatialRank))
    order.append({axis, axis + spatialRank});
  order.push_back(2 * spatialRank + 1);
  return order;
}

/// Whether the windows lie end to end, so that a reshape cuts them out.
static bool isTiling(const Slide &slide) {
  return slide.dilation == 1 && slide.taps.constant() == slide.stride;
}

Expr extractPatches(Expr x, Expr padding, ArrayRef<Slide> slides) {
  ExprBuilder &builder = x.builder();
  x = padSpatially(x, padding, slides);
  for (int64_t axis : llvm::seq(std::ssize(slides))) {
    const Slide &slide = slides[axis];
    if (isTiling(slide)) {
      Expr covered = slide.count() * slide.taps;
      x = x.sliceAlong(2 * axis + 1, builder.index(0), covered)
              .reshapeAxes(2 * axis + 1, 1, {slide.count(), slide.taps});
      continue;
    }
    Expr starts = builder.iota(slide.count()).expand(1) * slide.stride;
    x = x.gather(starts + builder.iota(slide.taps) * slide.dilation,
                 2 * axis + 1);
  }
  return x.transpose(
      invertPermutationVector(getInterleaving(std::ssize(slides))));
}

/// Turns the windows and their taps, which share `axis`, back into positions.
/// Each gathers from the windows that cover it, so nothing scatters.
static Expr addWindows(Expr x, int64_t axis, const Slide &slide) {
  ExprBuilder &builder = x.builder();
  if (isTiling(slide)) {
    Expr uncovered = max(slide.low + slide.size - x.size(axis), 0);
    return x.padAlong(axis, x.like(0), builder.index(0), uncovered)
        .sliceAlong(axis, slide.low, slide.size);
  }
  Expr position = builder.iota(slide.size).expand(1) + slide.low;
  // Without dilation, only every stride-th tap can fall on a position.
  int64_t step = slide.dilation == 1 ? slide.stride : 1;
  Expr tap = position % step +
             builder.iota(ceilDiv(slide.taps, builder.index(step))) * step;
  Expr start = position - tap * slide.dilation;
  Expr window = start / slide.stride;
  Expr covers = (tap < slide.taps) & (start >= 0) & (window < slide.count()) &
                equal(window * slide.stride, start);
  return x.gatherOr(window * slide.taps + tap, axis, covers, x.like(0))
      .reduce(tg::Reduction::sum, axis + 1);
}

Expr addPatches(Expr patches, ArrayRef<Slide> slides) {
  Expr x = patches.transpose(getInterleaving(std::ssize(slides)));
  for (int64_t axis : llvm::seq_inclusive<int64_t>(1, std::ssize(slides)))
    x = addWindows(x.flatten(axis, 2), axis, slides[axis - 1]);
  return x;
}

} // namespace mlir::graft
