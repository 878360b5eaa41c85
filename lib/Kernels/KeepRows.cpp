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

/// The length of the rows of `kernel`, if that is static and no element has a
/// reduction of its own.
std::optional<int64_t> getRowLength(GenerateOp kernel) {
  IndexAnalysis analysis(kernel);
  if (!kernel.getResult() || kernel.getExtents().empty() ||
      !llvm::all_of(kernel.getBody()->getOps<ReduceOp>(),
                    [&](ReduceOp op) { return analysis.isPerRow(op); }))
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

void keepRow(GenerateOp producer, GenerateOp consumer, int64_t length) {
  ScalarBuilder b(producer);
  b.setInsertionPointToStart(consumer.getBody());
  auto row =
      RowOp::create(b, ArrayType::get(length, producer.getYielded().getType()));
  Block *body =
      b.createBlock(&row.getRegion(), {}, b.getIndexType(), b.getLoc());

  IndexAnalysis analysis(producer);
  IRMapping mapping;
  mapping.map(producer.getIndices(), consumer.getIndices());
  mapping.map(producer.getIndices().back(), body->getArgument(0));
  for (Operation &op : *producer.getBody()) {
    if (isa<YieldOp>(op) || llvm::any_of(op.getResults(), [&](Value result) {
          return analysis.dependsOn(result, producer.getIndices().back());
        }))
      b.setInsertionPointToEnd(body);
    else
      b.setInsertionPoint(row);
    b.clone(op, mapping);
  }

  for (Operation *user : llvm::make_early_inc_range(producer->getUsers())) {
    auto load = cast<LoadOp>(user);
    b.setInsertionPoint(load);
    load.replaceAllUsesWith(
        LoadOp::create(b, row, load.getIndices().back(), load.getSizes().back())
            .getResult());
    load.erase();
  }
  producer.erase();
}

struct KeepRows : impl::KeepRowsPassBase<KeepRows> {
  void runOnOperation() override {
    SmallVector<GenerateOp> kernels;
    getOperation().walk([&](GenerateOp op) { kernels.push_back(op); });
    for (GenerateOp producer : llvm::reverse(kernels)) {
      int64_t length = getRowLength(producer).value_or(0);
      GenerateOp consumer = length > 0 ? findConsumer(producer) : nullptr;
      // Without a reduction the rows may be too short to vectorize one by one.
      if (consumer && !consumer.getBody()->getOps<ReduceOp>().empty() &&
          producer.getBody()->getOps<RowOp>().empty() &&
          hasRoom(consumer, length) && !crossesUpdate(producer, consumer))
        keepRow(producer, consumer, length);
    }
  }
};

} // namespace
} // namespace mlir::graft::kernel
