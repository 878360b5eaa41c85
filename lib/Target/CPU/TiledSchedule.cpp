// The one register-tiled kernel. Products, convolutions, pools and column sums
// differ only in the loads that the vectorizer emits for it.

#include "ReductionLoops.h"
#include "Schedule.h"

#include "graft/Kernels/Builders.h"
#include "graft/Target/Host/Memory.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <deque>

namespace mlir::graft::cpu {
namespace {

using namespace kernel;

/// Two pipelined units with a latency of four need this many separate sums.
constexpr int64_t minChains = 8;

/// Emits the tiles of one panel of columns, within one batch.
class PanelEmitter {
public:
  PanelEmitter(KernelFrame &frame, Tile tile, ValueRange batch, Value panel)
      : frame(frame), b(frame.b), tile(tile), panel(panel), scope(frame),
        reduce(getElementReduction(frame.kernel, frame.analysis)),
        width(tile.vectors * frame.laneCount) {
    ValueRange indices = frame.kernel.getIndices();
    Values extents = frame.getExtents(frame.kernel.getExtents());
    scope.bindUniform(indices.take_front(batch.size()), batch);
    rowIndices = indices.drop_back().take_back(tile.rowAxes);
    rowExtents = ValueRange(extents).drop_back().take_back(tile.rowAxes);
    columns = extents.back();
  }

  /// Emits the rows [begin, end).
  void emit(Value begin, Value end) {
    auto emitRows = [&](Value offset, int64_t vectors, Value lastLanes) {
      b.loop(begin, end, b.index(tile.rows),
             [&](Int row) { emitTile(row, end, offset, vectors, lastLanes); });
      return Values();
    };
    int64_t lanes = frame.laneCount;
    Int rest = b(columns) % width;
    auto emitPartial = [&] {
      if (std::optional<int64_t> known = getConstant(rest)) {
        int64_t vectors = llvm::divideCeilSigned(*known, lanes);
        return emitRows(b.index(0), vectors, rest - (vectors - 1) * lanes);
      }
      b.loop(b.index(0), rest, b.index(lanes),
             [&](Int offset) { emitRows(offset, 1, rest - offset); });
      return Values();
    };
    Int fullPanels = b(columns) / width;
    Value isFull = getConstant(fullPanels) == 0
                       ? b.boolean(false)
                       : rest.equals(0) | (b(panel) < fullPanels);
    b.branch(
        isFull,
        [&] { return emitRows(b.index(0), tile.vectors, b.index(lanes)); },
        emitPartial);
  }

private:
  void bindRow(Vectorizer &target, Value row) {
    target.bindUniform(rowIndices, b.delinearize(row, rowExtents));
  }

  void bindColumns(Vectorizer &target, Value offset, Value mask) {
    Value column = frame.kernel.getIndices().back();
    target.bindLanes(column, b(panel) * width + offset, mask);
    // A packed operand's indices, which are known without dividing.
    for (Operation *user : column.getUsers()) {
      if (!isa<arith::DivUIOp, arith::RemUIOp>(user) ||
          getConstant(user->getOperand(1)) != width)
        continue;
      target.bind(user->getResult(0), isa<arith::DivUIOp>(user)
                                          ? Lanes{panel}
                                          : Lanes{offset, b.index(1)});
    }
  }

  /// Returns the reduction's vector for each of `points`.
  Values emitSums(std::deque<Vectorizer> &points) {
    Values extents = frame.getExtents(reduce.getExtents());
    Int length = b(extents.pop_back_val());
    size_t count = points.size();
    int64_t copies = std::clamp<int64_t>(
        minChains / static_cast<int64_t>(count), 1,
        std::max<int64_t>(getConstant(length).value_or(INT64_MAX) / 2, 1));
    Value unrolledEnd = length - length % copies;

    ReductionLoops loops(b, reduce,
                         /*hasRoom=*/std::ssize(points) <= minChains);
    auto sweep = [&](ValueRange outer, ValueRange totals) {
      auto step = [&](Int first, ValueRange sums) {
        Values next;
        for (auto [number, sum] : llvm::enumerate(sums)) {
          Vectorizer term = points[number % count].nest();
          term.bindUniform(reduce.getIndices().drop_back(), outer);
          term.bind(reduce.getIndices().back(),
                    {first + static_cast<int64_t>(number / count)});
          next.push_back(term.accumulate(reduce, sum));
        }
        return next;
      };
      Values next = loops.loop(unrolledEnd, copies, totals, step);
      llvm::copy(b.loop(unrolledEnd, length, b.index(1),
                        ValueRange(next).take_front(count), step),
                 next.begin());
      return next;
    };

    Combiner combiner = reduce.getCombiner();
    Value identity = frame.splat(
        arith::ConstantOp::create(b, getIdentity(combiner, reduce.getType())));
    Values sums = loops.nest(extents, Values(count * copies, identity), sweep);
    for (size_t number = count; number < sums.size(); ++number)
      sums[number % count] =
          buildCombine(b, combiner, sums[number % count], sums[number]);
    sums.truncate(count);
    return sums;
  }

  /// Emits a tile that starts `offset` columns into the panel, and whose last
  /// vector has `lastLanes` lanes in use.
  void emitTile(Int firstRow, Value endRow, Value offset, int64_t vectors,
                Value lastLanes) {
    int64_t lanes = frame.laneCount;
    Value lastMask = frame.buildMask(lastLanes);
    std::deque<Vectorizer> rows, points;
    for (int64_t row = 0; row < tile.rows; ++row) {
      // Rows past the end repeat the last one, which spares a second variant.
      bindRow(rows.emplace_back(scope.nest()),
              (firstRow + row).min(b(endRow) - 1));
      for (int64_t vector = 0; vector < vectors; ++vector)
        bindColumns(points.emplace_back(rows.back().nest()),
                    b(offset) + vector * lanes,
                    vector == vectors - 1 ? lastMask : Value());
    }

    // The sums go through memory, so that what follows them is emitted once.
    Values sums = emitSums(points);
    for (Value &sum : sums)
      sum = toStorage(b, sum);
    Type type = sums.front().getType();
    Value spilled = allocateInFrame(b, type, std::ssize(sums));
    for (auto [number, sum] : llvm::enumerate(sums))
      storeElement(b, sum, spilled, b.index(static_cast<int64_t>(number)));

    Value rowCount =
        tile.rows == 1 ? b.index(1) : (b(endRow) - firstRow).min(tile.rows);
    b.loop(b.index(0), rowCount, b.index(1), [&](Int row) {
      Vectorizer rowScope = scope.nest();
      bindRow(rowScope, firstRow + row);
      b.loop(b.index(0), b.index(vectors), b.index(1), [&](Int vector) {
        Vectorizer point = rowScope.nest();
        Value active = b(lastLanes) + (b.index(vectors - 1) - vector) * lanes;
        bindColumns(point, vector * lanes + offset,
                    lastMask ? frame.buildMask(active) : Value());
        Value sum = loadElement(b, spilled, type, row * vectors + vector);
        point.bind(reduce, {fromStorage(b, sum, reduce.getType())});
        point.storeResult();
      });
    });
  }

  KernelFrame &frame;
  ScalarBuilder &b;
  Tile tile;
  Value panel;
  Vectorizer scope;
  ReduceOp reduce;
  int64_t width;
  Values rowIndices, rowExtents;
  Value columns;
};

/// An item is one panel of columns for one block of rows. Panels are the
/// fastest axis, so a block's rows stay in cache while the panels pass by.
class TiledSchedule : public Schedule {
public:
  TiledSchedule(Tile tile, int64_t laneCount)
      : tile(tile), panelWidth(tile.vectors * laneCount) {}

  Values getItemExtents(ScalarBuilder &b, ValueRange extents) const override {
    Values items = extents.drop_back(tile.rowAxes + 1);
    items.push_back(countRows(b, extents).ceilDiv(getBlockRows(extents)));
    items.push_back(b(extents.back()).ceilDiv(panelWidth));
    return items;
  }

  void emitItem(KernelFrame &frame, ValueRange item) const override {
    ScalarBuilder &b = frame.b;
    Values extents = frame.getExtents(frame.kernel.getExtents());
    int64_t blockRows = getBlockRows(extents);
    Int begin = b(item.drop_back().back()) * blockRows;
    PanelEmitter(frame, tile, item.drop_back(2), item.back())
        .emit(begin, countRows(b, extents).min(begin + blockRows));
  }

private:
  Int countRows(ScalarBuilder &b, ValueRange extents) const {
    return b.product(extents.drop_back().take_back(tile.rowAxes));
  }

  /// Tall blocks fetch each panel less often. With few panels that matters
  /// little, and short blocks give the threads enough items.
  int64_t getBlockRows(ValueRange extents) const {
    bool fewPanels =
        getConstant(extents.back()).value_or(INT64_MAX) < 4 * panelWidth;
    return tile.rows * (fewPanels ? 4 : 24);
  }

  Tile tile;
  int64_t panelWidth;
};

} // namespace

std::unique_ptr<Schedule> createTiledSchedule(Tile tile, int64_t laneCount) {
  return std::make_unique<TiledSchedule>(tile, laneCount);
}

} // namespace mlir::graft::cpu
