#include "Schedule.h"
#include "Tile.h"

namespace mlir::graft::cpu {
namespace {

using namespace kernel;

/// Long rows are cut into runs of this many elements, to share among threads.
constexpr int64_t runLength = 4096;

class RowSchedule : public Schedule {
public:
  explicit RowSchedule(GenerateOp kernel) {
    IndexAnalysis analysis(kernel);
    byElement =
        kernel.getIndices().empty() || getElementReduction(kernel, analysis);
    wholeRows = !kernel.getBody()->getOps<ReduceOp>().empty();
  }

  Values getItemExtents(ScalarBuilder &b, ValueRange extents) const override {
    Values items = extents;
    if (!byElement)
      items.back() = wholeRows ? b(items.back()).min(1)
                               : b(items.back()).ceilDiv(runLength);
    return items;
  }

  void emitItem(KernelFrame &frame, ValueRange item) const override {
    ScalarBuilder &b = frame.b;
    ValueRange indices = frame.kernel.getIndices();
    Vectorizer row(frame);
    if (byElement) {
      row.bindUniform(indices, item);
      return row.storeResult();
    }

    row.bindUniform(indices.drop_back(), item.drop_back());
    for (Operation &op : frame.kernel.getBody()->without_terminator())
      for (Value result : op.getResults())
        if (!frame.analysis.dependsOn(result, indices.back()))
          row.get(result);

    Int length = b(frame.getExtents(frame.kernel.getExtents()).back());
    Int begin = b.index(0), end = length;
    if (!wholeRows && getConstant(length).value_or(INT64_MAX) > runLength) {
      begin = b(item.back()) * runLength;
      end = length.min(begin + runLength);
    }
    auto emitVector = [&](Value first, Value mask) {
      Vectorizer scope = row.nest();
      scope.bindLanes(indices.back(), first, mask);
      scope.storeResult();
    };
    Int tail = length % frame.laneCount, tailBegin = length - tail;
    b.loop(begin, end.min(tailBegin), b.index(frame.laneCount),
           [&](Int first) { emitVector(first, {}); });
    b.when(tail.differs(0) & end.equals(length),
           [&] { emitVector(tailBegin, frame.buildMask(tail)); });
  }

private:
  /// Each element has a reduction of its own, which takes the vectors.
  bool byElement;
  /// A row's reductions would be repeated by each run.
  bool wholeRows;
};

} // namespace

std::unique_ptr<Schedule> createRowSchedule(GenerateOp kernel) {
  return std::make_unique<RowSchedule>(kernel);
}

} // namespace mlir::graft::cpu
