#include "KernelLimits.h"
#include "Updates.h"

#include "graft/Kernels/Builders.h"
#include "graft/Kernels/IndexAnalysis.h"
#include "graft/Kernels/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DEF_KEEPROWSPASS
#include "graft/Kernels/Passes.h.inc"

namespace {

/// A kernel's rows lie on the stack, and should stay in the first-level cache.
constexpr int64_t maxKeptElements = 8192;
constexpr int64_t maxKeptRows = 6;
/// What a GPU computes in the time that it stores an element and reads it back.
constexpr int64_t maxRecomputedCost = 48;

/// Whether `kernel` has rows, and no element has a reduction of its own.
bool worksByRows(GenerateOp kernel) {
  IndexAnalysis analysis(kernel);
  return kernel.getResult() && !kernel.getExtents().empty() &&
         llvm::all_of(kernel.getBody()->getOps<ReduceOp>(),
                      [&](ReduceOp op) { return analysis.isPerRow(op); });
}

/// The length of the rows of `kernel`, if it works by rows of a static length.
std::optional<int64_t> getRowLength(GenerateOp kernel) {
  if (!worksByRows(kernel))
    return std::nullopt;
  return getConstantProduct(kernel.getExtents().back());
}

/// The one kernel that reads `producer`, if each of its rows reads just the row
/// of the same number.
GenerateOp findConsumer(GenerateOp producer) {
  if (producer->use_empty())
    return {};
  auto consumer = producer->user_begin()->getParentOfType<GenerateOp>();
  if (!consumer || consumer->getBlock() != producer->getBlock() ||
      consumer.getExtents().size() != producer.getExtents().size() ||
      !llvm::equal(producer.getExtents().drop_back(),
                   consumer.getExtents().drop_back(), isSameSize))
    return {};
  auto readsOwnRow = [&](Operation *user) {
    auto load = dyn_cast<LoadOp>(user);
    return load && consumer->isAncestor(load) &&
           llvm::equal(load.getSizes(), producer.getExtents(), isSameSize) &&
           llvm::equal(load.getIndices().drop_back(),
                       consumer.getIndices().drop_back());
  };
  return llvm::all_of(producer->getUsers(), readsOwnRow) ? consumer : nullptr;
}

bool hasRoom(GenerateOp consumer, int64_t length) {
  int64_t rows = 1, elements = length;
  for (RowOp row : consumer.getBody()->getOps<RowOp>()) {
    ++rows;
    elements += row.getType().getCount();
  }
  return rows <= maxKeptRows && elements <= maxKeptElements &&
         getRowLength(consumer).value_or(INT64_MAX) <= maxKeptElements;
}

/// Whether computing `producer` at each of its loads costs less than a pass
/// over memory.
bool isWorthRecomputing(GenerateOp producer, GenerateOp consumer) {
  size_t copies = producer.getResult().getNumUses();
  int64_t cost = IndexAnalysis(producer).estimateCostAlong(
      producer, producer.getIndices().back());
  return worksByRows(consumer) &&
         isSameSize(producer.getExtents().back(),
                    consumer.getExtents().back()) &&
         cost * static_cast<int64_t>(copies - 1) <= maxRecomputedCost &&
         fitsLimits(producer, consumer, copies);
}

/// The ops of a producer, parted by whether they differ along a row.
class RowBody {
public:
  /// Copies those that do not to the insertion point, in `consumer`.
  RowBody(ScalarBuilder &b, GenerateOp producer, GenerateOp consumer)
      : producer(producer) {
    IndexAnalysis analysis(producer);
    shared.map(producer.getIndices(), consumer.getIndices());
    for (Operation &op : producer.getBody()->without_terminator()) {
      if (llvm::any_of(op.getResults(), [&](Value result) {
            return analysis.dependsOn(result, producer.getIndices().back());
          }))
        varying.push_back(&op);
      else
        b.clone(op, shared);
    }
  }

  Value buildElement(ScalarBuilder &b, Value column) {
    IRMapping mapping = shared;
    mapping.map(producer.getIndices().back(), column);
    for (Operation *op : varying)
      b.clone(*op, mapping);
    return mapping.lookupOrDefault(producer.getYielded());
  }

private:
  GenerateOp producer;
  IRMapping shared;
  SmallVector<Operation *> varying;
};

void replaceLoads(ScalarBuilder &b, GenerateOp producer,
                  function_ref<Value(Value column)> buildElement) {
  for (Operation *user : llvm::make_early_inc_range(producer->getUsers())) {
    auto load = cast<LoadOp>(user);
    b.setInsertionPoint(load);
    load.replaceAllUsesWith(buildElement(load.getIndices().back()));
    load.erase();
  }
  producer.erase();
}

void keepRow(GenerateOp producer, GenerateOp consumer, int64_t length) {
  ScalarBuilder b(producer);
  b.setInsertionPointToStart(consumer.getBody());
  RowBody body(b, producer, consumer);
  auto row =
      RowOp::create(b, ArrayType::get(length, producer.getYielded().getType()));
  Block *block =
      b.createBlock(&row.getRegion(), {}, b.getIndexType(), b.getLoc());
  YieldOp::create(b, body.buildElement(b, block->getArgument(0)));
  replaceLoads(b, producer, [&](Value column) {
    return LoadOp::create(b, row, column, producer.getExtents().back());
  });
}

void recomputeRow(GenerateOp producer, GenerateOp consumer) {
  ScalarBuilder b(producer);
  b.setInsertionPointToStart(consumer.getBody());
  RowBody body(b, producer, consumer);
  replaceLoads(b, producer,
               [&](Value column) { return body.buildElement(b, column); });
}

struct KeepRows : impl::KeepRowsPassBase<KeepRows> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<GenerateOp> kernels;
    getOperation().walk([&](GenerateOp op) { kernels.push_back(op); });
    for (GenerateOp producer : llvm::reverse(kernels)) {
      GenerateOp consumer =
          worksByRows(producer) ? findConsumer(producer) : nullptr;
      // Without a reduction the rows may be too short to vectorize one by one.
      if (!consumer || consumer.getBody()->getOps<ReduceOp>().empty() ||
          !producer.getBody()->getOps<RowOp>().empty() ||
          crossesUpdate(producer, consumer))
        continue;
      int64_t length = getRowLength(producer).value_or(0);
      if (recompute && isWorthRecomputing(producer, consumer))
        recomputeRow(producer, consumer);
      else if (!recompute && length > 0 && hasRoom(consumer, length))
        keepRow(producer, consumer, length);
    }
  }
};

} // namespace
} // namespace mlir::graft::kernel
