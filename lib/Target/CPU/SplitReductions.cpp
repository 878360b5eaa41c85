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

/// More results than this give the threads enough to share.
constexpr int64_t fewResults = 128;
constexpr int64_t minPartTerms = 8192;
constexpr int64_t maxParts = 64;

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

void split(GenerateOp kernel, ReduceOp reduce) {
  ScalarBuilder b(kernel);
  ValueRange extents = kernel.getExtents();
  Int depth = b(reduce.getExtents().front());
  Int parts =
      (b.product(extents) * b.product(reduce.getExtents()) / minPartTerms)
          .min(depth)
          .min(maxParts);
  if (getConstant(parts).value_or(maxParts) < 4)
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

/// A product's operand is packed, which its parts would each do again.
bool isProduct(GenerateOp kernel, ReduceOp reduce, IndexAnalysis &analysis) {
  return llvm::any_of(getLoads(reduce), [&](LoadOp load) {
    return llvm::any_of(kernel.getIndices(), [&](Value index) {
      return !analysis.dependsOn(load, index);
    });
  });
}

struct CPUSplitReductions
    : impl::CPUSplitReductionsPassBase<CPUSplitReductions> {
  void runOnOperation() override {
    getOperation().walk([](GenerateOp kernel) {
      IndexAnalysis analysis(kernel);
      ReduceOp reduce = cpu::getElementReduction(kernel, analysis);
      if (reduce && !reduce.getExtents().empty() &&
          getConstantProduct(kernel.getExtents()).value_or(INT64_MAX) <=
              fewResults &&
          !isProduct(kernel, reduce, analysis))
        split(kernel, reduce);
    });
  }
};

} // namespace
} // namespace mlir::graft
