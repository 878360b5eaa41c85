// A load that strides along the kernel's last axis would be a gather. Where it
// is contiguous along another axis, squares of it are loaded that way instead,
// and transposed in registers.

#include "Schedule.h"

#include "graft/Target/Host/Memory.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::graft::cpu {
namespace {

using namespace kernel;

/// An item reads whole cache lines of floats, however narrow the vectors are.
constexpr int64_t itemRows = 16;
constexpr size_t maxTransposedLoads = 4;

/// Each round interleaves the first half of the vectors with the second.
Values transpose(ScalarBuilder &b, Values vectors) {
  int64_t count = std::ssize(vectors), half = count / 2;
  for (int64_t done = 1; done < count; done *= 2) {
    Values next;
    for (int64_t number = 0; number < count; ++number) {
      SmallVector<int64_t> lanes;
      for (int64_t lane = 0; lane < count; ++lane)
        lanes.push_back(number % 2 * half + lane / 2 + lane % 2 * count);
      next.push_back(vector::ShuffleOp::create(
          b, vectors[number / 2], vectors[number / 2 + half], lanes));
    }
    vectors = next;
  }
  return vectors;
}

/// An item is one vector wide, and `itemRows` long on the axis `across`.
class TransposingSchedule : public Schedule {
public:
  TransposingSchedule(size_t across, SmallVector<LoadOp> loads, int64_t lanes)
      : across(across), loads(std::move(loads)), lanes(lanes) {}

  Values getItemExtents(ScalarBuilder &b, ValueRange extents) const override {
    Values items = extents;
    items[across] = b(items[across]).ceilDiv(itemRows);
    items.back() = b(items.back()).ceilDiv(lanes);
    return items;
  }

  void emitItems(KernelFrame &frame, ValueRange outer, Int begin,
                 Int end) const override {
    ScalarBuilder &b = frame.b;
    Values extents = frame.getExtents(frame.kernel.getExtents());
    Int top = b(outer[across]) * itemRows;
    b.loop(begin, end, b.index(1), [&](Int item) {
      b.loop(top, (top + itemRows).min(extents[across]), b.index(lanes),
             [&](Int row) {
               emitSquare(frame, extents, outer, row, item * lanes);
             });
    });
  }

private:
  /// How much of an axis is left from `first` on, up to one vector.
  Int countLeft(Int first, Int extent) const {
    return getConstant(extent % lanes) == 0 ? first.like(lanes)
                                            : (extent - first).min(lanes);
  }

  void emitSquare(KernelFrame &frame, ValueRange extents, ValueRange outer,
                  Int firstRow, Int firstColumn) const {
    ScalarBuilder &b = frame.b;
    ValueRange indices = frame.kernel.getIndices();
    Int rows = countLeft(firstRow, b(extents[across]));
    Int columns = countLeft(firstColumn, b(extents.back()));
    Values squares;
    for (LoadOp load : loads) {
      Values vectors;
      for (int64_t column = 0; column < lanes; ++column) {
        Vectorizer scope(frame);
        scope.bindUniform(indices.drop_back(), outer);
        scope.bind(indices.back(), {firstColumn + (columns - 1).min(column)});
        scope.bindLanes(indices[across], firstRow, frame.buildMask(rows));
        vectors.push_back(toStorage(b, scope.getVector(load)));
      }
      squares.push_back(allocateInFrame(b, vectors.front().getType(), lanes));
      for (auto [row, vector] : llvm::enumerate(transpose(b, vectors)))
        storeElement(b, vector, squares.back(),
                     b.index(static_cast<int64_t>(row)));
    }

    b.loop(b.index(0), rows, b.index(1), [&](Int row) {
      Vectorizer scope(frame);
      scope.bindUniform(indices.drop_back(), outer);
      scope.bind(indices[across], {firstRow + row});
      scope.bindLanes(indices.back(), firstColumn, frame.buildMask(columns));
      for (auto [load, square] : llvm::zip_equal(loads, squares)) {
        Type element = LoadOp(load).getType();
        scope.bind(
            LoadOp(load),
            {scope.load(getAddress(b, square, element, row * lanes), element)});
      }
      scope.storeResult();
    });
  }

  size_t across;
  SmallVector<LoadOp> loads;
  int64_t lanes;
};

} // namespace

std::unique_ptr<Schedule> createTransposingSchedule(GenerateOp kernel,
                                                    int64_t laneCount) {
  auto fillsVectors = [&](size_t axis) {
    return getConstant(kernel.getExtents()[axis]).value_or(laneCount) >=
           laneCount / 2;
  };
  ValueRange indices = kernel.getIndices();
  if (indices.size() < 2 || !fillsVectors(indices.size() - 1) ||
      llvm::any_of(*kernel.getBody(), llvm::IsaPred<ReduceOp, RowOp>))
    return nullptr;

  IndexAnalysis analysis(kernel);
  for (size_t across : llvm::reverse(llvm::seq(indices.size() - 1))) {
    SmallVector<LoadOp> loads = llvm::filter_to_vector(
        kernel.getBody()->getOps<LoadOp>(), [&](LoadOp load) {
          return analysis.getAddressStep(load, indices.back()) ==
                     Step::Irregular &&
                 analysis.getAddressStep(load, indices[across]) == Step::One;
        });
    if (fillsVectors(across) && !loads.empty() &&
        loads.size() <= maxTransposedLoads)
      return std::make_unique<TransposingSchedule>(across, loads, laneCount);
  }
  return nullptr;
}

} // namespace mlir::graft::cpu
