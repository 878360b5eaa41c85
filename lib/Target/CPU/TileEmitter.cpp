#include "TileEmitter.h"

#include "ReductionLoops.h"

#include "graft/Kernels/Builders.h"
#include "graft/Support/Storage.h"
#include "graft/Target/Host/Memory.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::graft::cpu {

using namespace kernel;

/// Two pipelined units with a latency of four need this many separate sums.
constexpr int64_t minChains = 8;
/// Past this much code for a whole tile, what follows the sums is a loop.
constexpr int64_t maxUnrolledEpilogue = 400;

static void prefetchToSecondLevel(ScalarBuilder &b, Value address) {
  LLVM::Prefetch::create(b, address, /*rw=*/0, /*hint=*/2, /*cache=*/1);
}

TileEmitter::TileEmitter(KernelFrame &frame, Tile tile, ValueRange batch,
                         Value panel)
    : frame(frame), b(frame.b), tile(tile), panel(panel), scope(frame),
      reduce(getElementReduction(frame.kernel, frame.analysis)),
      lanes(tile.getColumnLanes(frame.laneCount)), width(tile.vectors * lanes) {
  ValueRange indices = frame.kernel.getIndices();
  scope.bindUniform(indices.take_front(batch.size()), batch);
  rowIndices = indices.drop_back().take_back(tile.rowAxes);
  rowExtents = frame.getExtents(
      frame.kernel.getExtents().drop_back().take_back(tile.rowAxes));
}

LoadOp TileEmitter::getPackedLoad() const {
  for (LoadOp load : reduce->getRegion(0).getOps<LoadOp>())
    if (load->hasAttr(packedAttrName))
      return load;
  return {};
}

Value TileEmitter::getPackedAddress(const DepthBlock &block) {
  Vectorizer start = scope.nest();
  bindColumns(start, b.index(0), {});
  Values indices(reduce.getIndices().size(), b.index(0));
  indices.front() = block.begin;
  start.bindUniform(reduce.getIndices(), indices);
  return start.getAddressRead(getPackedLoad());
}

void TileEmitter::bindRow(Vectorizer &target, Value row) {
  target.bindUniform(rowIndices, b.delinearize(row, rowExtents));
}

void TileEmitter::bindColumns(Vectorizer &target, Value offset, Value mask) {
  Value column = frame.kernel.getIndices().back();
  if (tile.isDot)
    return target.bind(column, {b(panel) * width + offset});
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

/// Returns the vector that `block` gives for each of `points`.
Values TileEmitter::emitSums(Points &points, const DepthBlock &block,
                             std::optional<Prefetch> prefetch) {
  Values extents = frame.getExtents(reduce.getExtents());
  extents.front() = block.length;
  Int length = b(extents.back());
  int64_t count = std::ssize(points);
  int64_t copies = std::clamp<int64_t>(
      minChains / count, 1,
      std::max<int64_t>(getConstant(length).value_or(INT64_MAX) / 2, 1));
  Value unrolledEnd = length - length % copies;

  ReductionLoops loops(b, reduce, /*hasRoom=*/count <= minChains);
  auto sweep = [&](ValueRange outer, ValueRange totals) {
    auto step = [&](Int first, ValueRange sums) {
      Values next, indices = outer;
      indices.push_back(first);
      if (prefetch)
        prefetchToSecondLevel(
            b, getAddress(b, prefetch->address, b.getI8Type(),
                          b.linearize(indices, extents) * prefetch->stride));
      indices.front() = b(indices.front()) + block.begin;
      Int last = b(indices.back());
      for (int64_t number = 0; number < std::ssize(sums); ++number) {
        Vectorizer term = points[number % count].nest();
        indices.back() = last + number / count;
        term.bindUniform(reduce.getIndices(), indices);
        next.push_back(term.accumulate(reduce, sums[number]));
      }
      return next;
    };
    Values next = loops.loop(unrolledEnd, copies, totals, step);
    llvm::copy(b.loop(unrolledEnd, length, b.index(1),
                      ValueRange(next).take_front(count), step),
               next.begin());
    return next;
  };
  return loops.run(ValueRange(extents).drop_back(), count, copies, lanes,
                   sweep);
}

void TileEmitter::finishInRegisters(Points &points, ValueRange sums) {
  for (auto [point, sum] : llvm::zip_equal(points, sums)) {
    Vectorizer result = point.nest();
    result.bind(reduce, {sum});
    result.storeResult();
  }
}

/// The sums go through memory, so that what follows them is emitted once.
void TileEmitter::finishInLoops(const TilePlace &place, Values sums) {
  for (Value &sum : sums)
    sum = toStorage(b, sum);
  Type type = sums.front().getType();
  Value spilled = allocateInFrame(b, type, std::ssize(sums));
  for (auto [number, sum] : llvm::enumerate(sums))
    storeElement(b, sum, spilled, b.index(static_cast<int64_t>(number)));

  bool isWhole = getConstant(place.lastLanes).value_or(0) >= lanes;
  Value rowCount = (b.product(rowExtents) - place.firstRow).min(place.rows);
  b.loop(b.index(0), rowCount, b.index(1), [&](Int row) {
    Vectorizer rowScope = scope.nest();
    bindRow(rowScope, row + place.firstRow);
    b.loop(b.index(0), b.index(place.vectors), b.index(1), [&](Int vector) {
      Vectorizer point = rowScope.nest();
      Value active =
          (b.index(place.vectors - 1) - vector) * lanes + place.lastLanes;
      bindColumns(point, vector * lanes + place.offset,
                  isWhole ? Value() : frame.buildMask(active));
      Value sum = loadElement(b, spilled, type, row * place.vectors + vector);
      point.bind(reduce, {fromStorage(b, sum, reduce.getType())});
      point.storeResult();
    });
  });
}

void TileEmitter::emit(const TilePlace &place, const DepthBlock &block,
                       std::optional<Prefetch> prefetch) {
  Value lastMask = tile.isDot ? Value() : frame.buildMask(place.lastLanes);
  Int lastRow = b.product(rowExtents) - 1;
  Points rows, points;
  for (int64_t row = 0; row < place.rows; ++row) {
    // Rows past the end repeat the last one, and store its results again.
    Int position = b(place.firstRow) + row;
    bindRow(rows.emplace_back(scope.nest()),
            row > 0 ? position.min(lastRow) : position);
    for (int64_t vector = 0; vector < place.vectors; ++vector)
      bindColumns(points.emplace_back(rows.back().nest()),
                  b(place.offset) + vector * lanes,
                  vector == place.vectors - 1 ? lastMask : Value());
  }
  auto finish = [&](ValueRange sums) {
    int64_t cost = estimateTotalCost(frame.kernel) - estimateTotalCost(reduce);
    if (cost * std::ssize(sums) <= maxUnrolledEpilogue)
      finishInRegisters(points, sums);
    else
      finishInLoops(place, sums);
    return Values();
  };
  if (tile.isDot) {
    finish(Vectorizer::reduceAlongLanes(
        llvm::to_vector(llvm::make_pointer_range(points)), reduce));
    return;
  }

  Values sums = emitSums(points, block, prefetch);
  sums = b.branch(
      block.isFirst, [&] { return sums; },
      [&] {
        Values totals;
        for (auto [point, sum] : llvm::zip_equal(points, sums)) {
          Value address = point.nest().getResultAddress();
          totals.push_back(buildCombine(b, reduce.getCombiner(),
                                        point.load(address, reduce.getType()),
                                        sum));
        }
        return totals;
      });
  b.branch(
      block.isLast, [&] { return finish(sums); },
      [&] {
        for (auto [point, sum] : llvm::zip_equal(points, sums))
          point.store(sum, point.nest().getResultAddress());
        return Values();
      });
}

} // namespace mlir::graft::cpu
