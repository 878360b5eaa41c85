// Distributions that TensorFlow samples one number after another, rewritten so
// that all elements advance together and still get the same numbers.

#include "Iteration.h"
#include "Philox.h"
#include "Positions.h"

namespace mlir::graft::tf {

/// The first block of each sample. The samples of one parameter are adjacent.
static Expr getFirstBlocks(Expr count, Expr parameters) {
  ExprBuilder &b = count.builder();
  return (b.iota(count).expand(1) + b.iota(parameters.size(0)) * count) *
         Philox::kBlocksPerNumber;
}

/// Marsaglia and Tsang's method. Normal and uniform numbers each come two to a
/// block, second first, and whichever kind runs out takes the next block.
Expr drawGamma(const Philox &philox, Expr count, Expr shapes) {
  auto dtype = cast<FloatType>(shapes.dtype());
  Expr blocks = getFirstBlocks(count, shapes);
  Expr d = shapes + select(shapes < 1, 2.0 / 3, shapes.like(-1.0 / 3));
  Expr c = 1.0 / 3 / sqrt(d);

  // `last` is the position of the kind's latest number.
  auto advance = [](Expr &last, Expr &nextBlock, Expr isNeeded) {
    Expr isSpent = equal(last & 1, 0);
    last = select(isNeeded, select(isSpent, 2 * nextBlock + 1, last - 1), last);
    nextBlock = nextBlock + toIndex(isNeeded & isSpent);
  };
  Expr always = count.builder().boolean(true);
  auto attempt = [&](ArrayRef<Expr> now, Expr) {
    Expr nextBlock = now[1], normal = now[2], uniform = now[3];
    advance(normal, nextBlock, always);
    Expr x = philox.readNormal(normal, dtype), root = 1 + c * x;
    advance(uniform, nextBlock, root > 0);
    Expr u = philox.readUniform(uniform, dtype);
    Expr v = root * root * root, square = x * x;
    Expr isAccepted = (u < 1 - 0.0331 * square * square) |
                      (log(u) < 0.5 * square + d * (1 - v + log(v)));
    return Iteration{{d * v, nextBlock, normal, uniform},
                     !((root > 0) & isAccepted)};
  };
  Expr isExponential = abs(shapes - 1) <= 0x1p-52;
  Expr starts = (shapes > 0) & isFinite(shapes) & !isExponential;
  Exprs last = iterate(starts.broadcastTo(blocks.sizes()),
                       {shapes, blocks, count.like(0), count.like(0)}, attempt);

  advance(last[3], last[1], always);
  Expr u = philox.readUniform(last[3], dtype);
  return select(
      isExponential, -log(1 - u),
      select(shapes < 1, last[0] * apply<tg::PowOp>(u, 1 / shapes), last[0]));
}

/// Knuth's product of uniform numbers for a low rate, and otherwise Hormann's
/// transformed rejection.
Expr drawPoisson(const Philox &philox, Expr count, Expr rates) {
  auto dtype = cast<FloatType>(rates.dtype());
  Expr blocks = getFirstBlocks(count, rates);
  // Each block's second number is taken first.
  auto read = [&](Expr number) {
    return philox.readUniform(2 * blocks + (toIndex(number) ^ 1), dtype);
  };
  auto where = [&](Expr holds) { return holds.broadcastTo(blocks.sizes()); };

  auto multiply = [&](ArrayRef<Expr> now, Expr k) {
    Expr product = now[1] * read(k);
    return Iteration{{k, product}, product > exp(-rates)};
  };
  Expr low = iterate(where(rates < 10), {rates, rates.like(1)}, multiply)[0];

  Expr b = 0.931 + 2.53 * sqrt(rates), a = -0.059 + 0.02483 * b;
  auto attempt = [&](ArrayRef<Expr>, Expr tries) {
    Expr u = read(2 * tries) - 0.5, v = read(2 * tries + 1);
    Expr margin = 0.5 - abs(u);
    Expr k = floor((2 * a / margin + b) * u + rates + 0.43);
    Expr isSure = (margin >= 0.07) & (v <= 0.9277 - 3.6224 / (b - 2));
    Expr isHopeless = (k < 0) | ((margin < 0.013) & (v > margin));
    Expr height =
        v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    Expr fits =
        log(height) <= -rates + k * log(rates) - apply<tg::LgammaOp>(k + 1);
    return Iteration{{k}, !(isSure | (fits & !isHopeless))};
  };
  return iterate(where((rates >= 10) & isFinite(rates)), {low}, attempt)[0];
}

/// Logits that are not finite are never drawn.
Expr drawClasses(const Philox &philox, Expr count, Expr logits) {
  ExprBuilder &b = count.builder();
  FloatType f64 = b.ops.getF64Type();
  Expr rows = logits.size(0), classes = logits.size(1);
  Expr greatest = select(isFinite(logits), logits, lowest(logits))
                      .reduce(Reduction::max, 1)
                      .expand(1);
  Expr weights = exp(logits.cast(f64) - greatest.cast(f64));
  Expr totals = scan(Reduction::sum, select(isFinite(logits), weights, 0), 1);
  Expr targets = philox.drawUniform(rows * count, f64).reshape({rows, count}) *
                 totals.sliceAlong(1, classes - 1, b.index(1));
  return b.create<tg::SearchSortedOp>(Value(targets), Value(totals),
                                      /*right=*/true);
}

/// Step i of Fisher and Yates's shuffle swaps places i and target(i) >= i, and
/// settles place i. What it finds at its target was put there by the latest
/// step with the same target, if there was one.
Expr drawPermutation(const Philox &philox, Expr size) {
  ExprBuilder &b = size.builder();
  Expr steps = b.iota(size), zero = b.index(0);
  Expr targets = steps + toIndex(philox.drawBits(size, 32)) % (size - steps);

  // What each step finds at its own place, by following those that moved it.
  Expr movers = collect(Reduction::max, b.index(-1), size, targets,
                        select(targets > steps, steps, -1));
  Expr found = b.loop(
      select(movers < 0, steps, movers),
      [](ArrayRef<Expr> now) {
        return notEqual(now[0].gather(now[0], 0), now[0])
            .reduceAll(Reduction::max);
      },
      [](ArrayRef<Expr> now) { return Exprs{now[0].gather(now[0], 0)}; })[0];

  Expr order = sortOrder(targets);
  Expr before =
      order.padAlong(0, zero, b.index(1), zero).sliceAlong(0, zero, size);
  Expr sorted = targets.gather(order, 0);
  Expr isRepeated = (steps > 0) & equal(targets.gather(before, 0), sorted);
  return collect(std::nullopt, zero, size, order,
                 select(isRepeated, found.gather(before, 0), sorted));
}

} // namespace mlir::graft::tf
