#include "Sort.h"

#include "Routine.h"

namespace mlir::graft {
namespace {

/// Rows up to this long are sorted in one pass. Longer ones start as runs of
/// half the length.
constexpr int64_t shortRow = 128;

/// Rows that consist of sorted runs of `length` entries. The last may be
/// shorter.
struct Runs {
  /// Before the first pass there are no positions.
  Sorted entries;
  Value length;

  Value getRowLength() const { return entries.keys.sizes.back(); }
};

/// How many of the entries in `[first, end)` of a row go before that at `slot`.
/// Any number from `k` up stands for all of those.
using RankFunction =
    function_ref<Value(Value row, Int slot, Int first, Int end)>;

/// Merges each `fanIn` runs into one, and keeps `k` entries of it. Every entry
/// finds its own rank, which takes `cost` operations, and goes straight there.
Runs merge(Lowering &b, const Runs &runs, Int fanIn, Int k, Value cost,
           RankFunction findRank) {
  const Sorted &from = runs.entries;
  Int rowLength = b(runs.getRowLength());
  Int span = (fanIn * runs.length).min(rowLength).max(1), length = span.min(k);
  Values sizes{from.keys.sizes.front(),
               rowLength / span * length + (rowLength % span).min(length)};

  Routine routine(b);
  Memory keys = routine.allocate(from.keys.elementType(), sizes);
  Memory positions = routine.allocate(b.getI32Type(), sizes);
  routine.runAtOnce(from.keys.sizes, cost, [&](ValueRange at) {
    Int slot = b(at[1]), group = slot / span, first = group * span;
    Int rank = b(findRank(at[0], slot, first, (first + span).min(rowLength)));
    b.when(rank < length, [&] {
      Values to{at[0], group * length + rank};
      keys.set(to, b.read(from.keys, at));
      positions.set(to, from.positions.value ? b.read(from.positions, at)
                                             : b.convert(slot, b.getI32Type()));
    });
  });
  return {{keys.toTensor(), positions.toTensor()}, length};
}

/// The first pass. Neighbours walk the same keys in step, so they share loads.
Runs rankByCounting(Lowering &b, const Tensor &keys, Int k) {
  Int rowLength = b(keys.sizes.back());
  Int fanIn =
      b(b.select(rowLength <= shortRow, rowLength, b.index(shortRow / 2)));
  auto count = [&](Value row, Int slot, Int first, Int end) {
    Value key = b.read(keys, {row, slot});
    auto add = [&](Int other, ValueRange rank) {
      return Values{
          countIfAhead(b, b.read(keys, {row, other}), other, key, slot) +
          rank.front()};
    };
    return b.loop(first, end, b.index(1), Value(b.index(0)), add).front();
  };
  return merge(b, {{keys, {}}, b.index(1)}, fanIn, k, fanIn * 4, count);
}

Runs rankBySearching(Lowering &b, const Runs &runs, Int k) {
  // Short runs are searched so soon that a pass fewer is worth more searches.
  constexpr int64_t shortRun = 32, searchCost = 64;
  Int fanIn = b(b.select(k <= shortRun, b.index(16), b.index(4)));
  const Tensor &keys = runs.entries.keys;
  auto search = [&](Value row, Int slot, Int first, Int end) {
    Value key = b.read(keys, {row, slot});
    Int ownRank = slot % runs.length, ownRun = slot - ownRank;
    // The state is where the next run starts, and the rank so far.
    auto goesOn = [&](ValueRange state) -> Value {
      return (b(state[0]) < end) & (b(state[1]) < k);
    };
    auto addRun = [&](ValueRange state) {
      Int start = b(state[0]), next = start + runs.length;
      Value stop = b.select(start.equals(ownRun), start, next.min(end));
      Int behind = bisect(b, start, stop, [&](Int other) {
        return countIfAhead(b, b.read(keys, {row, other}), other, key, slot)
            .equals(0);
      });
      return Values{next, behind - start + state[1]};
    };
    return b.loopWhile({first, ownRank}, goesOn, addRun).back();
  };
  return merge(b, runs, fanIn, k, fanIn * searchCost, search);
}

/// Merges in a loop of the host, so that one shader serves every pass.
Sorted mergeAll(Lowering &b, const Runs &start, Int k) {
  Value rows = start.entries.keys.sizes.front();
  auto forgetSizes = [&](const Tensor &tensor) {
    constexpr int64_t any = ShapedType::kDynamic;
    return b.conform(tensor, tensor.type().clone({any, any})).value;
  };
  auto pack = [&](const Runs &runs) {
    return Values{runs.length, runs.getRowLength(),
                  forgetSizes(runs.entries.keys),
                  forgetSizes(runs.entries.positions)};
  };
  auto unpack = [&](ValueRange state, Value rowLength) {
    auto view = [&](Value tensor) {
      return b.reshape({tensor, {rows, rowLength}}, {rows, rowLength});
    };
    return Sorted{view(state[2]), view(state[3])};
  };
  Values merged = b.loopWhile(
      pack(start), [&](ValueRange state) { return b(state[0]) < state[1]; },
      [&](ValueRange state) {
        return pack(rankBySearching(b, {unpack(state, state[1]), state[0]}, k));
      });
  return unpack(merged, k);
}

} // namespace

Sorted sortRows(Lowering &b, const Tensor &keys, Int k) {
  Runs runs = rankByCounting(b, keys, k);
  bool isOneRun =
      getConstant(keys.sizes.back()).value_or(shortRow + 1) <= shortRow;
  return isOneRun ? runs.entries : mergeAll(b, runs, k);
}

Int countIfAhead(Lowering &b, Value other, Value otherPosition, Value key,
                 Value position) {
  Int isAhead =
      (b(other) > key) | (b(other).equals(key) & (b(otherPosition) < position));
  return b(b.select(isAhead, b.index(1), b.index(0)));
}

Int bisect(Lowering &b, Value first, Value end,
           function_ref<Value(Int)> isPast) {
  Values range = b.loopWhile(
      {first, end}, [&](ValueRange ends) { return b(ends[0]) < ends[1]; },
      [&](ValueRange ends) {
        Int middle = (b(ends[1]) - ends[0]) / 2 + ends[0];
        Value past = isPast(middle);
        return Values{b.select(past, ends[0], middle + 1),
                      b.select(past, middle, ends[1])};
      });
  return b(range.front());
}

} // namespace mlir::graft
