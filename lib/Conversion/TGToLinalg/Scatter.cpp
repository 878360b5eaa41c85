#include "Routine.h"
#include "Sort.h"

namespace mlir::graft {
namespace {

/// A scatter into a matrix. Each method takes that and gives its next value.
class Scatter {
public:
  Scatter(Lowering &b, Tensor chosen, Tensor updates, Value rows,
          std::optional<kernel::Combiner> combiner)
      : b(b), chosen(std::move(chosen)), updates(std::move(updates)),
        limit(b.toI64(rows)), combiner(combiner) {}

  void checkIndices() {
    b.checkElements(chosen, [&](Value element) {
      Int index = b.toI64(element);
      b.check(isInside(index), "index {} is not in [0, {})", {index, limit});
    });
  }

  Tensor applyAsFormula(const Tensor &input, int64_t count) {
    return b.generate(input.elementType(), input.sizes, [&](ValueRange at) {
      Value element = b.read(input, at);
      for (int64_t number : llvm::seq(count)) {
        Value step = b.index(number);
        element =
            b.select(getIndex(step).equals(b.toI64(at[0])),
                     apply(element, b.read(updates, {step, at[1]})), element);
      }
      return element;
    });
  }

  /// Applies the first `count` updates, one after another.
  Tensor applyInOrder(const Tensor &input, Value count) {
    Routine routine(b);
    Memory result = routine.update(input, input.sizes);
    routine.run(b.index(1), count, getWidth(), [&](Int, Int step, Int column) {
      Int index = getIndex(step);
      // A device runs on after a failed check.
      b.when(isInside(index), [&] {
        Values at{b.toIndex(index), column};
        result.set(at, apply(result.get(at), b.read(updates, {step, column})));
      });
    });
    return result.toTensor();
  }

  /// Sorts the first `count` updates by their rows, stably. The last of each
  /// row's then applies them all, so no two invocations share an element.
  Tensor applyBySorting(const Tensor &input, Int count) {
    Tensor keys =
        b.generate(b.getI32Type(), {b.index(1), count}, [&](ValueRange at) {
          Int index = getIndex(at[1]);
          return b.convert(b.select(isInside(index), index, index.like(-1)),
                           b.getI32Type());
        });
    sorted = sortRows(b, keys, count);
    if (combiner)
      combineBlocks(count);

    Routine routine(b);
    Memory result = routine.update(input, input.sizes);
    routine.runAtOnce({count, getWidth()}, b.index(8), [&](ValueRange at) {
      Int row = getSortedRow(at[0]), end = b(at[0]) + 1;
      Int isLast =
          end.equals(count) | getSortedRow(end.min(count - 1)).differs(row);
      b.when(isLast & (row >= 0), [&] {
        Values to{row, at[1]};
        result.set(to, combiner ? combineRow(result.get(to), row, end, at[1])
                                : readLevel(0, at[0], at[1]));
      });
    });
    return result.toTensor();
  }

private:
  static constexpr int64_t blockBits = 5;
  /// A row that gets all of 2^31 updates then has 2^11 blocks of the last
  /// level.
  static constexpr size_t maxLevels = 4;

  Value getWidth() const { return updates.sizes.back(); }
  Int getIndex(Value step) { return b.toI64(b.read(chosen, step)); }
  Int isInside(Int index) const { return (index >= 0) & (index < limit); }

  Value apply(Value old, Value update) {
    return combiner ? kernel::buildCombine(b, *combiner, old, update) : update;
  }

  Int getSortedRow(Value slot) {
    return b.toIndex(b.read(sorted.keys, {b.index(0), slot}));
  }

  /// Level 0 has the sorted updates, and each other the totals of the blocks of
  /// the one below.
  Value readLevel(size_t level, Value slot, Value column) {
    if (level > 0)
      return b.read(totals[level - 1], {slot, column});
    Value step = b.toIndex(b.read(sorted.positions, {b.index(0), slot}));
    return b.read(updates, {step, column});
  }

  /// The blocks take no heed of rows. One that spans several is never used.
  void combineBlocks(Int count) {
    constexpr int64_t length = 1 << blockBits;
    for (count = count / length;
         totals.size() < maxLevels && getConstant(count) != 0;
         count = count / length)
      totals.push_back(b.reduce(
          *combiner, updates.elementType(), {count, getWidth()},
          Value(b.index(length)), [&](ValueRange at, ValueRange step) {
            return readLevel(totals.size(), b(at[0]) * length + step[0], at[1]);
          }));
  }

  /// The longest block up to `level` that starts at `slot` and does not pass
  /// `end`: its length and its total.
  Values readLongestBlock(size_t level, Int slot, Int end, Value column) {
    int64_t length = int64_t{1} << (blockBits * level);
    auto read = [&] {
      return Values{b.index(length), readLevel(level, slot / length, column)};
    };
    if (level == 0)
      return read();
    return b.branch(
        (slot % length).equals(0) & (end - slot >= length), read,
        [&] { return readLongestBlock(level - 1, slot, end, column); });
  }

  /// Combines `old` with the updates of `row`, which end before the slot `end`.
  Value combineRow(Value old, Int row, Int end, Value column) {
    Int first = bisect(b, b.index(0), end, [&](Int slot) {
      return getSortedRow(slot).equals(row);
    });
    auto addBlock = [&](ValueRange state) {
      Values block = readLongestBlock(totals.size(), b(state[0]), end, column);
      return Values{b(state[0]) + block[0], apply(state[1], block[1])};
    };
    return b
        .loopWhile(
            {first, old}, [&](ValueRange state) { return b(state[0]) < end; },
            addBlock)
        .back();
  }

  Lowering &b;
  Tensor chosen, updates;
  Value limit;
  std::optional<kernel::Combiner> combiner;
  Sorted sorted;
  SmallVector<Tensor, maxLevels> totals;
};

void lowerScatter(tg::ScatterOp op, Lowering &b) {
  Tensor input = b.get(op.getInput()), chosen = b.get(op.getIndices());
  Value rows = input.sizes.front(), count = chosen.sizes.front();
  Values updateSizes = input.sizes;
  updateSizes.front() = count;
  Value width = b.product(ValueRange(input.sizes).drop_front());
  Tensor updates =
      b.reshape(b.require(b.get(op.getUpdates()), updateSizes, "updates"),
                {count, width});
  std::optional<kernel::Combiner> combiner;
  if (std::optional<tg::Reduction> kind = op.getKind())
    combiner = getCombiner(*kind, op.getInput());

  Scatter scatter(b, chosen, updates, rows, combiner);
  if (!op.getDrop())
    scatter.checkIndices();
  Tensor result = b.reshape(input, {rows, width});
  if (isTiny({rows, width, count})) {
    result = scatter.applyAsFormula(result, getConstant(count).value_or(0));
  } else {
    bool maySort =
        b.isForGPU && (!combiner || mayRegroup(*combiner, input.elementType()));
    // One of the two has nothing to do. Unlike a branch, they can move behind
    // the input's other readers, and so still update it in place.
    Int sortedCount = b(b.select(
        maySort ? b(count) > fewSteps : b.boolean(false), count, b.index(0)));
    if (!isSameSize(sortedCount, count))
      result = scatter.applyInOrder(result, b(count) - sortedCount);
    if (getConstant(sortedCount) != 0)
      result = scatter.applyBySorting(result, sortedCount);
  }
  b.setResult(op, b.reshape(result, input.sizes));
}

} // namespace

void addScatterLowerings(Lowering &lowering) { lowering.add(lowerScatter); }

} // namespace mlir::graft
