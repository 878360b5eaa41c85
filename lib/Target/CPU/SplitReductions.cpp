#include "Tile.h"

#include "graft/Kernels/Builders.h"
#include "graft/Target/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft {

#define GEN_PASS_DEF_CPUSPLITREDUCTIONSPASS
#include "graft/Target/Passes.h.inc"

namespace {

using namespace kernel;

/// Emits what `reduce` gives over ranges of its first axis. If there are
/// `parts`, those follow each other from `begin` on, along a new first axis.
Value buildPartial(ScalarBuilder &b, GenerateOp kernel, ReduceOp reduce,
                   ValueRange parts, Int begin, Value length) {
  Values sizes = parts, depths = reduce.getExtents();
  llvm::append_range(sizes, kernel.getExtents());
  depths.front() = length;
  auto element = [&](ValueRange at) {
    IRMapping mapping;
    mapping.map(kernel.getIndices(), at.drop_front(parts.size()));
    for (Operation &op :
         llvm::make_range(kernel.getBody()->begin(), reduce->getIterator()))
      b.clone(op, mapping);
    Int first = parts.empty() ? begin : b(at.front()) * length + begin;
    return buildReduce(
        b, reduce.getCombiner(), reduce.getType(), depths, [&](Values indices) {
          indices.front() = first + indices.front();
          return inlineBody(b, *reduce.getBody(), indices, mapping);
        });
  };
  return buildGenerate(
             b, ArrayType::get(getConstantProduct(sizes), reduce.getType()),
             sizes, element)
      .getResult();
}

/// Cuts `reduce` into at most `partLimit` parts, each at least `partDepth`
/// deep.
void split(GenerateOp kernel, ReduceOp reduce, int64_t partDepth,
           int64_t partLimit) {
  ScalarBuilder b(kernel);
  ValueRange extents = kernel.getExtents();
  Int depth = b(reduce.getExtents().front());
  Int parts =
      (b.product(reduce.getExtents()) / partDepth).min(depth).min(partLimit);
  if (getConstant(parts).value_or(partLimit) < 4)
    return;
  Int length = depth / parts.max(1), covered = length * parts;
  Value partials =
      buildPartial(b, kernel, reduce, Value(parts), b.index(0), length);
  Value rest;
  if (!isSameSize(covered, depth))
    rest = buildPartial(b, kernel, reduce, {}, covered, depth - covered);

  Values sizes{parts};
  llvm::append_range(sizes, extents);
  b.setInsertionPoint(reduce);
  Value total = buildReduce(b, reduce.getCombiner(), reduce.getType(),
                            Value(parts), [&](Values at) {
                              llvm::append_range(at, kernel.getIndices());
                              return LoadOp::create(b, partials, at, sizes);
                            });
  if (rest)
    total = buildCombine(b, reduce.getCombiner(), total,
                         LoadOp::create(b, rest, kernel.getIndices(), extents));
  reduce.replaceAllUsesWith(total);
  reduce.erase();
}

bool isProduct(GenerateOp kernel, ReduceOp reduce, IndexAnalysis &analysis) {
  return llvm::any_of(getLoads(reduce), [&](LoadOp load) {
    return llvm::any_of(kernel.getIndices(), [&](Value index) {
      return !analysis.dependsOn(load, index);
    });
  });
}

/// Whether `kernel` sums products of two narrow images over their pixels, as
/// the gradient of a filter does. Neither is packed, and in parts each thread
/// reads only the images that it wrote.
bool sumsOverImages(GenerateOp kernel, ReduceOp reduce,
                    IndexAnalysis &analysis) {
  constexpr int64_t maxColumns = 128, minPixels = 64;
  return getConstantProduct(reduce.getExtents().drop_front()) >= minPixels &&
         getConstant(kernel.getExtents().back()) <= maxColumns &&
         llvm::all_of(getLoads(reduce), [&](LoadOp load) {
           return !load.getIndices().empty() &&
                  load.getIndices().front() == reduce.getIndices().front() &&
                  analysis.getAddressStep(load, kernel.getIndices().back()) !=
                      Step::Irregular;
         });
}

void considerSplitting(GenerateOp kernel) {
  // More results than these give the threads enough to share, or make the
  // parts' own results too large.
  constexpr int64_t maxSums = 128, maxProducts = 32768;
  IndexAnalysis analysis(kernel);
  ReduceOp reduce = cpu::getElementReduction(kernel, analysis);
  int64_t results = getConstantProduct(kernel.getExtents()).value_or(0);
  if (!reduce || reduce.getExtents().empty() || results == 0)
    return;
  if (!isProduct(kernel, reduce, analysis)) {
    if (results <= maxSums)
      split(kernel, reduce, /*partDepth=*/8192 / results, /*partLimit=*/64);
  } else if (results <= maxProducts &&
             sumsOverImages(kernel, reduce, analysis)) {
    split(kernel, reduce, /*partDepth=*/512, /*partLimit=*/8);
  }
}

struct CPUSplitReductions
    : impl::CPUSplitReductionsPassBase<CPUSplitReductions> {
  void runOnOperation() override { getOperation().walk(considerSplitting); }
};

} // namespace
} // namespace mlir::graft
