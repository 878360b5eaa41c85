#include "Heap.h"
#include "Scan.h"
#include "Sort.h"

#include "graft/Kernels/Math/Real.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft {
namespace {

using elementary::Real;

/// The bits of a float, with one pattern for both zeros, or the integer itself.
Int getBits(Lowering &b, Value element) {
  if (!isa<FloatType>(element.getType()))
    return b(element);
  Real x(b, element);
  Int bits = x.bits();
  return b(b.select(equal(x, 0), bits.like(0), bits));
}

/// A signed integer that orders as `element` of the `tg` value `source` does.
/// It takes no arithmetic on floats, so a device without float64 can sort them,
/// and every device takes subnormals for zero, as TensorFlow does.
Int getOrderKey(Lowering &b, Value element, Value source) {
  unsigned width = element.getType().getIntOrFloatBitWidth();
  if (getElementTypeOrSelf(source).isUnsignedInteger())
    return b(element) ^ llvm::minIntN(width);
  auto real = dyn_cast<FloatType>(element.getType());
  if (!real)
    return b(element);
  auto getPattern = [](const APFloat &x) {
    return x.bitcastToAPInt().getSExtValue();
  };
  const llvm::fltSemantics &format = real.getFloatSemantics();
  Int bits = Real(b, element).bits(), magnitude = bits & llvm::maxIntN(width);
  Int sign = bits >> (width - 1);
  Value number =
      b.select(magnitude < getPattern(APFloat::getSmallestNormalized(format)),
               bits.like(0), (magnitude ^ sign) - sign);
  return b(b.select(magnitude > getPattern(APFloat::getInf(format)),
                    bits.like(llvm::maxIntN(width)), number));
}

/// Keeps the best `k` so far in a heap with the worst on top, which most later
/// elements fail to beat. Taking the heap apart then sorts it.
Tensor selectByHeap(Lowering &b, const Tensor &input, Value source, Int k) {
  Value rows = input.sizes.front();
  Int length = b(input.sizes.back());
  Type keyType = b.getIntegerType(input.elementType().getIntOrFloatBitWidth());
  Routine routine(b);
  Memory bestKeys = routine.allocate(keyType, {rows, k});
  Memory best = routine.allocate(b.getI64Type(), {rows, k});
  Value busyRows = b.select(k > 0, rows, b.index(0));
  routine.runOnHost(busyRows, length * 2 + k * 64, [&](Int row) {
    Heap heap(b, bestKeys[row], best[row], Heap::Top::Worst);
    Int zero = b.index(0), one = b.index(1);
    auto entryAt = [&](Value position) {
      return Heap::Entry{getOrderKey(b, b.read(input, {row, position}), source),
                         b.toI64(position)};
    };
    b.loop(zero, k, one, [&](Int slot) { heap.set(slot, entryAt(slot)); });
    heap.arrange(k);
    auto offer = [&](Int position) {
      Heap::Entry entry = entryAt(position);
      b.when(b(entry.key) > heap.get(zero).key,
             [&] { heap.replaceTop(entry, k); });
    };
    // The greatest key of a run takes a few vectors, and mostly rules it out.
    constexpr int64_t runLength = 64;
    Int runsEnd = length - (length - k) % runLength;
    b.loop(k, runsEnd, b.index(runLength), [&](Int first) {
      Value worst = heap.get(zero).key;
      Values greatest =
          b.loop(zero, b.index(runLength), one, worst,
                 [&](Int offset, ValueRange key) {
                   return Values{b(key[0]).max(entryAt(first + offset).key)};
                 });
      b.when(b(greatest[0]) > worst,
             [&] { b.loop(first, first + runLength, one, offer); });
    });
    b.loop(runsEnd, length, one, offer);
    b.loop(one, k, one, [&](Int removed) {
      Int last = k - removed;
      Heap::Entry worst = heap.get(zero);
      heap.replaceTop(heap.get(last), last);
      heap.set(last, worst);
    });
  });
  return best.toTensor();
}

/// A formula, which can become scalars: each place takes the position that has
/// that rank.
Tensor selectByRanks(Lowering &b, const Tensor &keys, Int k) {
  Type type = b.getI32Type();
  Value length = keys.sizes.back();
  Tensor ranks = b.reduce(kernel::Combiner::add, type, keys.sizes, length,
                          [&](ValueRange at, ValueRange other) {
                            return b.convert(
                                countIfAhead(b, b.read(keys, {at[0], other[0]}),
                                             other[0], b.read(keys, at), at[1]),
                                type);
                          });
  return b.reduce(kernel::Combiner::add, type, {keys.sizes.front(), k}, length,
                  [&](ValueRange at, ValueRange position) {
                    Int rank = b.toIndex(b.read(ranks, {at[0], position[0]}));
                    return b.select(rank.equals(at[1]),
                                    b.convert(position[0], type), b.zero(type));
                  });
}

Tensor selectOnGPU(Lowering &b, const Tensor &input, Value source, Int k) {
  // Whole words, since some devices write anything smaller with atomics.
  Type type = b.getIntegerType(
      std::max(32U, input.elementType().getIntOrFloatBitWidth()));
  Tensor keys = b.generate(type, input.sizes, [&](ValueRange at) {
    return b.convert(getOrderKey(b, b.read(input, at), source), type);
  });
  Tensor best = isTiny({input.sizes[0], input.sizes[1], input.sizes[1]})
                    ? selectByRanks(b, keys, k)
                    : sortRows(b, keys, k).positions;
  return b.generate(b.getI64Type(), best.sizes,
                    [&](ValueRange at) { return b.toI64(b.read(best, at)); });
}

/// A constant where that is possible, and gives sizes that make sense.
Int getK(tg::TopKOp op, Lowering &b, Value length) {
  APInt k;
  if (matchPattern(op.getK(), m_ConstantInt(&k)) &&
      k.ule(getConstant(length).value_or(INT64_MAX)))
    return b.index(k.getSExtValue());
  return b(b.getSizes(OpFoldResult(op.getK())).front());
}

void lowerTopK(tg::TopKOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  Value length = input.sizes.back();
  Int k = getK(op, b, length);
  b.check((k >= 0) & (k <= length), "cannot take the top {} of {} elements",
          {k, length});
  Values sizes = input.sizes;
  sizes.back() = k;
  input = b.reshape(input, {b.product(ValueRange(sizes).drop_back()), length});
  Tensor best =
      (b.isForGPU ? selectOnGPU : selectByHeap)(b, input, op.getInput(), k);
  b.setResult(op, b.reshape(best, sizes));
}

/// The number of true elements up to each one says where its position goes. The
/// host reads only the last of those numbers.
Tensor compactByScan(Lowering &b, const Tensor &mask) {
  Int length = b(mask.sizes.front());
  Type type = b.getI32Type();
  Tensor counts = scanInBlocks(
      b, kernel::Combiner::add, type, {b.index(1), length, b.index(1)},
      [&](ValueRange at) {
        return arith::ExtUIOp::create(b, type, b.read(mask, at[1]));
      });
  counts = b.reshape(counts, {length});
  auto countUpTo = [&](Value last) { return b.toIndex(b.read(counts, last)); };
  Values total = b.branch(
      length > 0, [&] { return Values{countUpTo(length - 1)}; },
      [&] { return Values{b.index(0)}; });

  Routine routine(b);
  Memory positions = routine.allocate(b.getI64Type(), total);
  routine.runAtOnce(mask.sizes, b.index(1), [&](ValueRange at) {
    b.when(b.read(mask, at),
           [&] { positions.set({countUpTo(at[0]) - 1}, b.toI64(at[0])); });
  });
  return positions.toTensor();
}

void lowerNonzero(tg::NonzeroOp op, Lowering &b) {
  Tensor mask = b.get(op.getInput());
  // The host waits for a tiny mask no longer than for a count, if at all.
  if (b.isForGPU && !isTiny(mask.sizes))
    return b.setResult(op, compactByScan(b, mask));
  Value length = mask.sizes.front(), zero = b.index(0), one = b.index(1);
  Routine routine(b);
  Memory positions = routine.allocate(b.getI64Type(), length);
  Memory total = routine.allocate(b.getI64Type(), {});
  routine.runOnHost(one, length, [&](Int) {
    // Writing every position spares a branch that cannot be predicted.
    Values count =
        b.loop(zero, length, one, zero, [&](Int position, ValueRange found) {
          positions.set(found, b.toI64(position));
          return Values{b(found.front()) +
                        b.select(b.read(mask, {position}), one, zero)};
        });
    total.set({}, b.toI64(count.front()));
  });
  Tensor all = positions.toTensor();
  b.define(op, {b.toIndex(b.read(total.toTensor(), {}))},
           [&](ValueRange at) { return b.read(all, at); });
}

/// Open addressing over the rows of a table. A slot holds a row's number, or
/// -1.
class RowSet {
public:
  RowSet(Lowering &b, const Tensor &table, Memory slots, Int capacity)
      : b(b), table(table), slots(std::move(slots)), capacity(capacity) {}

  void fill() {
    Int zero = b.index(0), one = b.index(1);
    b.loop(zero, capacity, one,
           [&](Int slot) { slots.set({slot}, b.integer(b.getI64Type(), -1)); });
    b.loop(zero, table.sizes.front(), one, [&](Int row) {
      // Rows with NaN match nothing, and would all pile up in one run.
      b.when(matches(table, row, row), [&] {
        Value slot = probe(table, row);
        b.when(b(slots.get(slot)) < 0, [&] { slots.set(slot, b.toI64(row)); });
      });
    });
  }

  Value find(const Tensor &keys, Value row) {
    return slots.get(probe(keys, row));
  }

private:
  Value foldColumns(Value start, function_ref<Value(Int, Int)> next) {
    return b
        .loop(b.index(0), table.sizes.back(), b.index(1), start,
              [&](Int column, ValueRange state) {
                return Values{next(b(state.front()), column)};
              })
        .front();
  }

  Value matches(const Tensor &keys, Value row, Value tableRow) {
    return foldColumns(b.boolean(true), [&](Int same, Int column) {
      Value x = b.read(keys, {row, column}),
            y = b.read(table, {tableRow, column});
      return same & (isa<FloatType>(x.getType()) ? equal(Real(b, x), Real(b, y))
                                                 : b(x).equals(y));
    });
  }

  /// The slot that holds the row, or the empty one where it belongs.
  Value probe(const Tensor &keys, Value row) {
    // 2^64 over the golden ratio, which spreads low bits into the high ones.
    constexpr auto spread = static_cast<int64_t>(0x9e3779b97f4a7c15);
    Value hash = foldColumns(b.integer(b.getI64Type(), 0), [&](Int state,
                                                               Int column) {
      Int mixed =
          (state ^ b.toI64(getBits(b, b.read(keys, {row, column})))) * spread;
      return (mixed ^ (mixed >> 32)) * spread;
    });
    Value start = b.toIndex(
        arith::MulUIExtendedOp::create(b, hash, b.toI64(capacity)).getHigh());
    auto holdsOther = [&](ValueRange slot) {
      Int held = b.toIndex(slots.get(slot));
      return b
          .branch(
              held < 0, [&] { return Values{b.boolean(false)}; },
              [&] { return Values{b(matches(keys, row, held)).equals(0)}; })
          .front();
    };
    return b
        .loopWhile(start, holdsOther,
                   [&](ValueRange slot) {
                     Int next = b(slot.front()) + 1;
                     return Values{b.select(next < capacity, next, b.index(0))};
                   })
        .front();
  }

  Lowering &b;
  const Tensor &table;
  Memory slots;
  Int capacity;
};

void lowerFind(tg::FindOp op, Lowering &b) {
  Tensor keys = b.get(op.getKeys()), table = b.get(op.getTable());
  Value count = keys.sizes.front();
  table = b.require(table, {table.sizes.front(), keys.sizes.back()}, "table");
  Int capacity = b(table.sizes.front()) * 2 + 1;
  Routine routine(b);
  Memory found = routine.allocate(b.getI64Type(), count);
  RowSet rows(b, table, routine.allocate(b.getI64Type(), {capacity}), capacity);
  routine.runOnHost(b.index(1), capacity, [&](Int) {
    rows.fill();
    b.loop(b.index(0), count, b.index(1),
           [&](Int row) { found.set({row}, rows.find(keys, row)); });
  });
  b.setResult(op, found.toTensor());
}

/// Halves as C++'s `lower_bound` and `upper_bound` do, so that NaN and rows
/// that are not sorted give TensorFlow's answers too.
void lowerSearchSorted(tg::SearchSortedOp op, Lowering &b) {
  Tensor keys = b.get(op.getKeys()), table = b.get(op.getTable());
  table = b.require(table, {keys.sizes.front(), table.sizes.back()}, "table");
  auto isLess = [&](Value x, Value y) {
    return isa<FloatType>(x.getType()) ? Real(b, x) < Real(b, y)
                                       : getOrderKey(b, x, op.getKeys()) <
                                             getOrderKey(b, y, op.getKeys());
  };
  Routine routine(b);
  Memory found = routine.allocate(b.getI64Type(), keys.sizes);
  routine.run(
      keys.sizes[0], b.index(1), keys.sizes[1], [&](Int row, Int, Int column) {
        Value key = b.read(keys, {row, column});
        Int place = bisect(b, b.index(0), table.sizes.back(), [&](Int middle) {
          Value element = b.read(table, {row, middle});
          return op.getRight() ? isLess(key, element)
                               : isLess(element, key).equals(0);
        });
        found.set({row, column}, b.toI64(place));
      });
  b.setResult(op, found.toTensor());
}

} // namespace

void addSearchLowerings(Lowering &lowering) {
  lowering.add(lowerFind);
  lowering.add(lowerNonzero);
  lowering.add(lowerSearchSorted);
  lowering.add(lowerTopK);
}

} // namespace mlir::graft
