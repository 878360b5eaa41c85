#include "graft/Kernels/Builders.h"
#include "graft/Kernels/IndexAnalysis.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft {

#define GEN_PASS_DEF_VULKANBOUNDREDUCTIONSPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;

/// The most loop trips of one invocation.
constexpr int64_t maxTrips = 1 << 15;
/// A kernel with fewer results than this leaves a GPU mostly idle, so it splits
/// all but short reductions.
constexpr int64_t fewResults = 256;
constexpr int64_t shortLength = 512;

/// An upper bound on the trips of nested loops, counting every level. A loop
/// with no trips still tests its condition.
Int countTrips(ScalarBuilder &b, ValueRange extents) {
  Int trips = b.index(0), entries = b.index(1);
  for (Value extent : extents) {
    trips = trips + entries * (b(extent) + 1);
    entries = entries * extent;
  }
  return trips;
}

/// Emits `kernel` as partial results over chunks of `reduce`, and then their
/// total with the rest of the kernel.
Values buildTwoStages(ScalarBuilder &b, GenerateOp kernel, ReduceOp reduce) {
  Combiner combiner = reduce.getCombiner();
  Type type = reduce.getType();
  Int length = b.product(reduce.getExtents());
  buildCheck(b, length <= maxTrips * maxTrips,
             "a reduction of {} elements is too long for a Vulkan device",
             {length});
  Int chunkLength = length.ceilDiv(maxTrips).max(shortLength / 2);
  Values sizes = kernel.getExtents();
  Value chunks = length.ceilDiv(chunkLength);
  sizes.insert(sizes.begin(), chunks);

  auto partial = [&](ValueRange at) {
    IRMapping mapping;
    mapping.map(kernel.getIndices(), at.drop_front());
    for (Operation &op :
         llvm::make_range(kernel.getBody()->begin(), reduce->getIterator()))
      b.clone(op, mapping);
    return buildReduce(b, combiner, type, {chunkLength}, [&](ValueRange step) {
      // Neighbouring chunks read neighbouring terms.
      Int position = b(step.front()) * chunks + at.front();
      auto term = [&] {
        return Values{inlineBody(b, *reduce.getBody(),
                                 b.delinearize(position, reduce.getExtents()),
                                 mapping)};
      };
      auto nothing = [&] {
        return Values{
            arith::ConstantOp::create(b, getIdentity(combiner, type))};
      };
      return b.branch(position < length, term, nothing).front();
    });
  };
  Value partials =
      buildGenerate(b, ArrayType::get(getConstantProduct(sizes), type), sizes,
                    partial)
          .getResult();

  auto total = [&](ValueRange indices) {
    IRMapping mapping;
    return inlineBody(b, *kernel.getBody(), indices, mapping, [&](ReduceOp) {
      return buildReduce(b, combiner, type, chunks, [&](ValueRange chunk) {
        return LoadOp::create(
            b, partials, llvm::to_vector(llvm::concat<Value>(chunk, indices)),
            sizes);
      });
    });
  };
  return buildGenerate(b, kernel.getResult().getType(), kernel.getExtents(),
                       total)
      ->getResults();
}

void bound(GenerateOp kernel, ReduceOp reduce) {
  ScalarBuilder b(kernel);
  bool isNarrow =
      getConstantProduct(kernel.getExtents()).value_or(fewResults) < fewResults;
  Value fits =
      countTrips(b, reduce.getExtents()) <= (isNarrow ? shortLength : maxTrips);
  Values results = b.branch(
      fits, [&]() -> Values { return b.clone(*kernel)->getResults(); },
      [&] { return buildTwoStages(b, kernel, reduce); });
  kernel->replaceAllUsesWith(results);
  kernel.erase();
}

struct VulkanBoundReductions
    : impl::VulkanBoundReductionsPassBase<VulkanBoundReductions> {
  void runOnOperation() override {
    SmallVector<ReduceOp> reductions;
    getOperation().walk([&](ReduceOp op) { reductions.push_back(op); });
    for (ReduceOp reduce : reductions) {
      GenerateOp kernel = reduce->getParentOfType<GenerateOp>();
      if (!kernel.getResult() ||
          !llvm::hasSingleElement(kernel.getBody()->getOps<ReduceOp>())) {
        kernel.emitOpError(
            "needs a result and at most one reduction for Vulkan");
        return signalPassFailure();
      }
      bound(kernel, reduce);
    }
  }
};

} // namespace
} // namespace mlir::graft
