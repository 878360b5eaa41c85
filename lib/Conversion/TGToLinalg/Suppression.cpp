// Non-maximum suppression. Overlaps and scores are computed step by step as in
// TensorFlow, since their rounding decides which boxes stay.

#include "Heap.h"

#include "graft/Kernels/Math/Real.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::graft {
namespace {

using elementary::Real;

Real lesser(Real x, Real y) { return select(y < x, y, x); }
Real greater(Real x, Real y) { return select(x < y, y, x); }

struct Box {
  Real top, left, bottom, right;

  Real area() const { return (bottom - top) * (right - left); }
};

Real intersectionOverUnion(const Box &x, const Box &y) {
  Real zero = x.top.like(0);
  Real shared =
      greater(lesser(x.bottom, y.bottom) - greater(x.top, y.top), zero) *
      greater(lesser(x.right, y.right) - greater(x.left, y.left), zero);
  Int isFlat = (zero >= x.area()) | (zero >= y.area());
  return select(isFlat, zero, shared / (x.area() + y.area() - shared));
}

class Suppression {
public:
  Suppression(tg::SuppressOp op, Lowering &b)
      : op(op), b(b), boxes(b.get(op.getBoxes())),
        scores(b.get(op.getScores())), minScore(readScalar(op.getMinScore())),
        maxOverlap(readScalar(op.getMaxOverlap())),
        sigma(readScalar(op.getSigma())),
        limit(b(b.getSizes(OpFoldResult(op.getLimit())).front())) {}

  void lower() {
    boxes = b.require(boxes, {scores.sizes[0], scores.sizes[1], b.index(4)},
                      "boxes");
    Values sizes{scores.sizes.front(), limit};
    b.checkSizes(sizes);
    Routine routine(b);
    Memory selected = routine.allocate(b.getI64Type(), sizes);
    Memory selectedScores = routine.allocate(b.getF32Type(), sizes);
    Memory waiting = routine.allocate(b.getI64Type(), scores.sizes);
    Memory waitingScores = routine.allocate(b.getF32Type(), scores.sizes);
    Memory compared = routine.allocate(b.getI64Type(), scores.sizes);
    routine.runOnHost(
        sizes.front(), b(scores.sizes.back()) * 64, [&](Int batch) {
          Heap heap(b, waitingScores[batch], waiting[batch], Heap::Top::Best);
          choose({batch, heap, selected[batch], selectedScores[batch],
                  compared[batch]});
        });
    b.set(op.getPositions(),
          b.conform(selected.toTensor(), op.getPositions().getType()));
    b.set(op.getSelectedScores(), b.conform(selectedScores.toTensor(),
                                            op.getSelectedScores().getType()));
  }

private:
  struct Batch {
    Value number;
    Heap candidates;
    Memory selected, selectedScores;
    /// For each box, how many of the selected ones its score already reflects.
    Memory compared;
  };

  Real readScalar(Value source) { return {b, b.read(b.get(source), {})}; }

  Box readBox(const Batch &batch, Value position) {
    auto corner = [&](int64_t part) {
      return Real(
          b, b.read(boxes, {batch.number, b.toIndex(position), b.index(part)}));
    };
    Real y0 = corner(0), x0 = corner(1), y1 = corner(2), x1 = corner(3);
    return {lesser(y0, y1), lesser(x0, x1), greater(y0, y1), greater(x0, x1)};
  }

  /// Returns how many boxes score enough.
  Int queueCandidates(const Batch &batch) {
    Int zero = b.index(0), one = b.index(1);
    Values count =
        b.loop(zero, scores.sizes.back(), one, {zero},
               [&](Int box, ValueRange queued) {
                 Real score(b, b.read(scores, {batch.number, box}));
                 batch.candidates.set(queued.front(), {score, b.toI64(box)});
                 batch.compared.set({box}, b.toI64(zero));
                 return Values{b(queued.front()) +
                               b.select(score > minScore, one, zero)};
               });
    batch.candidates.arrange(b(count.front()));
    return b(count.front());
  }

  /// The score of `entry` after the first `count` selected boxes have had their
  /// effect, or NaN if one of them rules it out.
  Real rescore(const Batch &batch, Heap::Entry entry, Value count) {
    Box box = readBox(batch, entry.position);
    Value position = b.toIndex(entry.position);
    Value done = b.toIndex(batch.compared.get(position));
    batch.compared.set(position, b.toI64(count));
    // The latest selections are the likeliest to overlap.
    Values end = b.loopWhile(
        {count, entry.key},
        [&](ValueRange state) {
          return (b(state[0]) > done) & (Real(b, state[1]) > minScore);
        },
        [&](ValueRange state) {
          Value other = b(state[0]) - 1;
          Real score(b, state[1]);
          Real overlap = intersectionOverUnion(
              box, readBox(batch, batch.selected.get(other)));
          auto soften = [&] {
            return score * Real(b, math::ExpOp::create(
                                       b, -0.5 / sigma * overlap * overlap));
          };
          Real hard = select(overlap > maxOverlap, elementary::kNan, score);
          return Values{other, selectRarely(sigma > 0, soften, hard)};
        });
    return {b, end.back()};
  }

  void choose(const Batch &batch) {
    Int zero = b.index(0);
    const Heap &heap = batch.candidates;
    Values end = b.loopWhile(
        {zero, queueCandidates(batch)},
        [&](ValueRange sizes) {
          return (b(sizes[0]) < limit) & (b(sizes[1]) > 0);
        },
        [&](ValueRange sizes) {
          Int count = b(sizes[0]), waiting = b(sizes[1]);
          Heap::Entry best = heap.get(zero), last = heap.get(waiting - 1);
          Real score = rescore(batch, best, count);
          Int wins = equal(score, Real(b, best.key));
          Int waitsAgain = wins.equals(0) & (score > minScore);
          // The next box overwrites these unless this one wins.
          batch.selected.set({count}, best.position);
          batch.selectedScores.set({count}, score);
          waiting = b(b.select(waitsAgain, waiting, waiting - 1));
          heap.replaceTop({b.select(waitsAgain, score, last.key),
                           b.select(waitsAgain, best.position, last.position)},
                          waiting);
          return Values{b.select(wins, count + 1, count), waiting};
        });
    b.loop(end.front(), limit, b.index(1), [&](Int slot) {
      batch.selected.set({slot}, b.integer(b.getI64Type(), -1));
      batch.selectedScores.set({slot}, b.zero(b.getF32Type()));
    });
  }

  tg::SuppressOp op;
  Lowering &b;
  Tensor boxes, scores;
  Real minScore, maxOverlap, sigma;
  Int limit;
};

void lowerSuppress(tg::SuppressOp op, Lowering &b) {
  Suppression(op, b).lower();
}

} // namespace

void addSuppressionLowerings(Lowering &lowering) {
  lowering.add(lowerSuppress);
}

} // namespace mlir::graft
