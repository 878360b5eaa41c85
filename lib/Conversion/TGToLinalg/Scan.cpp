#include "Scan.h"

#include "Routine.h"

namespace mlir::graft {
namespace {

using kernel::Combiner;

/// Elements that one invocation combines from the input. So many floats are the
/// least that a GPU fetches, and neighbours read the same ones.
constexpr int64_t leafLength = 8;
/// Totals that one invocation scans at each level above the leaves.
constexpr int64_t blockLength = 128;
/// Enough for 2^31 elements. A level that a size does not need is empty.
constexpr size_t maxLevels = 4;

Tensor scanInOrder(Lowering &b, Combiner combiner, const Tensor &input) {
  ValueRange sizes = input.sizes;
  Routine routine(b);
  Memory totals = routine.update(input, sizes);
  routine.run(sizes[0], (b(sizes[1]) - 1).max(0), sizes[2],
              [&](Int outer, Int step, Int inner) {
                Values at{outer, step + 1, inner};
                Value before = totals.get({outer, step, inner});
                totals.set(at, kernel::buildCombine(b, combiner, before,
                                                    totals.get(at)));
              });
  return totals.toTensor();
}

/// The first level holds running totals of the leaves, which start anew in each
/// block, and each further level those of the blocks of the one below.
///
/// A level has the axes `[step, outer, block, inner]`. With the step within a
/// block outermost, neighbouring invocations touch neighbouring elements.
class BlockedScan {
public:
  BlockedScan(Lowering &b, Combiner combiner, Type type, ValueRange sizes,
              Lowering::ElementFunction read)
      : b(b), combiner(combiner), type(type), sizes(sizes), read(read) {}

  Tensor build() {
    // Nothing follows the last leaf, so nothing needs its total.
    Int count = (b(sizes[1]) - 1).max(0) / leafLength;
    while (levels.size() < maxLevels && getConstant(count) != 0) {
      levels.push_back(buildLevel(count));
      count = count / blockLength;
    }
    return b.generate(type, sizes, [&](ValueRange at) { return total(at); });
  }

private:
  Value combine(Value earlier, Value later) {
    return kernel::buildCombine(b, combiner, earlier, later);
  }

  /// Combines the elements of `leaf`, up to the position `last` if it is given.
  Value combineLeaf(Value outer, Int leaf, Value inner, Value last = {}) {
    Int first = leaf * leafLength;
    Value sum = read({outer, first, inner});
    for (int64_t offset = 1; offset < leafLength; ++offset) {
      Int position = first + offset;
      Value next = combine(
          sum, read({outer, last ? position.min(last) : position, inner}));
      sum = last ? b.select(position <= last, next, sum) : next;
    }
    return sum;
  }

  Tensor buildLevel(Int count) {
    Values shape{count.min(blockLength), sizes[0], count.ceilDiv(blockLength),
                 sizes[2]};
    // The last block is filled up with totals that nothing reads.
    auto getNumber = [&](ValueRange at) {
      return (b(at[2]) * blockLength + at[0]).min(count - 1);
    };
    if (!levels.empty())
      return scanBlocks(shape, [&](ValueRange at) {
        return b.read(levels.back(),
                      {b.index(blockLength - 1), at[1], getNumber(at), at[3]});
      });
    Tensor leaves = b.generate(type, shape, [&](ValueRange at) {
      return combineLeaf(at[1], getNumber(at), at[3]);
    });
    return scanBlocks(shape, [&](ValueRange at) { return b.read(leaves, at); });
  }

  Tensor scanBlocks(ValueRange shape, Lowering::ElementFunction term) {
    Routine routine(b);
    Memory totals = routine.allocate(type, shape);
    routine.runAtOnce(shape.drop_front(), shape.front(), [&](ValueRange block) {
      auto at = [&](Value step) {
        return Values{step, block[0], block[1], block[2]};
      };
      Value first = term(at(b.index(0)));
      totals.set(at(b.index(0)), first);
      b.loop(b.index(1), shape.front(), b.index(1), first,
             [&](Int step, ValueRange sum) {
               Value next = combine(sum.front(), term(at(step)));
               totals.set(at(step), next);
               return Values{next};
             });
    });
    return totals.toTensor();
  }

  /// Adding the levels from the lowest up makes a block's last total the very
  /// number that the next block starts from. So however sums round, a zero
  /// changes nothing, and a positive term never lowers the total.
  Value total(ValueRange at) {
    Int number = b(at[1]) / leafLength;
    Value sum = combineLeaf(at[0], number, at[2], at[1]);
    for (const Tensor &level : levels) {
      Int step = number % blockLength;
      number = number / blockLength;
      auto withEarlier = [&] {
        return Values{
            combine(b.read(level, {step - 1, at[0], number, at[2]}), sum)};
      };
      sum =
          b.branch(step > 0, withEarlier, [&] { return Values{sum}; }).front();
    }
    return sum;
  }

  Lowering &b;
  Combiner combiner;
  Type type;
  ValueRange sizes;
  Lowering::ElementFunction read;
  SmallVector<Tensor, maxLevels> levels;
};

/// Whether a GPU is better off with an invocation for each column: when they
/// are short, or so many and side by side that they fill it.
Int suitsColumns(Lowering &b, ValueRange sizes) {
  constexpr int64_t manyColumns = 1 << 15, sideBySide = 16;
  Int inner = b(sizes[2]);
  return (b(sizes[1]) <= fewSteps) |
         ((inner * sizes[0] >= manyColumns) & (inner >= sideBySide));
}

} // namespace

Tensor scanInBlocks(Lowering &b, Combiner combiner, Type type, ValueRange sizes,
                    Lowering::ElementFunction read) {
  return BlockedScan(b, combiner, type, sizes, read).build();
}

Tensor scan(Lowering &b, Combiner combiner, const Tensor &input) {
  auto inOrder = [&] { return Values{scanInOrder(b, combiner, input).value}; };
  auto inBlocks = [&] {
    return Values{scanInBlocks(b, combiner, input.elementType(), input.sizes,
                               [&](ValueRange at) { return b.read(input, at); })
                      .value};
  };
  Values totals =
      b.isForGPU && mayRegroup(combiner, input.elementType())
          ? b.branch(suitsColumns(b, input.sizes), inOrder, inBlocks)
          : inOrder();
  return {totals.front(), input.sizes};
}

} // namespace mlir::graft
