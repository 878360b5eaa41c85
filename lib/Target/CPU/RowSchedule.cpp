#include "Schedule.h"

#include "graft/Kernels/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::graft::cpu {
namespace {

using namespace kernel;

/// Long rows are cut into runs of this many elements, to share among threads.
constexpr int64_t runLength = 2048;
constexpr int64_t maxChoices = 16;

/// Whether `index` only selects among values, which are then worth computing
/// once for all that it can be.
bool isChoice(Value index) {
  return !index.use_empty() &&
         llvm::all_of(index.getUsers(), [](Operation *user) {
           return isa<arith::CmpIOp>(user) &&
                  llvm::all_of(user->getUsers(),
                               llvm::IsaPred<arith::SelectOp>);
         });
}

/// An item is one run of one row. Runs are the slowest axis, since most kernels
/// have just one.
class RowSchedule : public Schedule {
public:
  explicit RowSchedule(GenerateOp kernel) {
    wholeRows = llvm::any_of(*kernel.getBody(), llvm::IsaPred<ReduceOp, RowOp>);
    if (wholeRows || kernel.getIndices().empty())
      return;
    for (Value index : kernel.getIndices().drop_back()) {
      ValueRange extents = kernel.getExtents().take_front(choiceAxes + 1);
      if (!isChoice(index) ||
          getConstantProduct(extents).value_or(INT64_MAX) > maxChoices)
        break;
      ++choiceAxes;
    }
  }

  Values getItemExtents(ScalarBuilder &b, ValueRange extents) const override {
    if (extents.empty())
      return {b.index(1)};
    Int length = b(extents.back());
    Values items{wholeRows ? length.min(1) : length.ceilDiv(runLength)};
    llvm::append_range(items, extents.drop_front(choiceAxes).drop_back());
    return items;
  }

  void emitItems(KernelFrame &frame, ValueRange outer, Int begin,
                 Int end) const override {
    frame.b.loop(begin, end, frame.b.index(1), [&](Int last) {
      Values item = outer;
      item.push_back(last);
      if (frame.kernel.getIndices().empty())
        Vectorizer(frame).storeResult();
      else
        emitRun(frame, frame.b(item.front()), ValueRange(item).drop_front());
    });
  }

private:
  /// Emits in `scope` what depends on none of `indices`.
  static void emitShared(KernelFrame &frame, Vectorizer &scope,
                         ValueRange indices) {
    for (Operation &op : frame.kernel.getBody()->without_terminator())
      for (Value result : op.getResults())
        if (llvm::none_of(indices, [&](Value index) {
              return frame.analysis.dependsOn(result, index);
            }))
          scope.get(result);
  }

  void emitRun(KernelFrame &frame, Int run, ValueRange position) const {
    ScalarBuilder &b = frame.b;
    ValueRange indices = frame.kernel.getIndices();
    Values extents = frame.getExtents(frame.kernel.getExtents());
    Values choices = indices.take_front(choiceAxes), unbound = choices;
    unbound.push_back(indices.back());
    Vectorizer row(frame);
    row.bindUniform(indices.drop_front(choiceAxes).drop_back(), position);
    emitShared(frame, row, unbound);

    Int length = b(extents.back()), begin = b.index(0), end = length;
    if (!wholeRows && getConstant(length).value_or(INT64_MAX) > runLength) {
      begin = run * runLength;
      end = length.min(begin + runLength);
    }
    frame.forEachVector(begin, end, length, [&](Value first, Value mask) {
      Vectorizer vector = row.nest();
      vector.bindLanes(indices.back(), first, mask);
      emitShared(frame, vector, choices);
      forEachPoint(b, ValueRange(extents).take_front(choiceAxes),
                   [&](ValueRange choice) {
                     Vectorizer point = vector.nest();
                     point.bindUniform(choices, choice);
                     point.storeResult();
                   });
    });
  }

  /// What a row computes once would be repeated by each run.
  bool wholeRows;
  /// The leading axes that are unrolled within each vector.
  size_t choiceAxes = 0;
};

} // namespace

std::unique_ptr<Schedule> createRowSchedule(GenerateOp kernel) {
  return std::make_unique<RowSchedule>(kernel);
}

} // namespace mlir::graft::cpu
