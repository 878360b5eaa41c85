#include "Stages.h"

#include "Plan.h"

#include "graft/Kernels/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::graft::vulkan {
namespace {

using namespace kernel;

/// Runs are whole quads, and whole steps of a tile.
constexpr int64_t runMultiple = 16;

ReduceOp getFirstReduction(GenerateOp kernel) {
  return *kernel.getBody()->getOps<ReduceOp>().begin();
}

/// Copies what precedes `reduce` in its kernel, as far as `indices` determine
/// it.
IRMapping copyPrologue(ScalarBuilder &b, ReduceOp reduce, ValueRange indices) {
  auto kernel = reduce->getParentOfType<GenerateOp>();
  IndexAnalysis analysis(kernel);
  bool lacksLast = indices.size() < kernel.getIndices().size();
  IRMapping mapping;
  mapping.map(kernel.getIndices(), indices);
  for (Operation &op :
       llvm::make_range(kernel.getBody()->begin(), reduce->getIterator()))
    if (!lacksLast || llvm::none_of(op.getResults(), [&](Value result) {
          return analysis.dependsOn(result, kernel.getIndices().back());
        }))
      b.clone(op, mapping);
  return mapping;
}

GenerateOp buildStage(ScalarBuilder &b, Type element, ValueRange extents,
                      BodyBuilder body) {
  return buildGenerate(b, ArrayType::get(getConstantProduct(extents), element),
                       extents, body);
}

/// `term` where it `exists`, and elsewhere one that changes nothing.
Value maskTerm(ScalarBuilder &b, ReduceOp reduce, Value term, Value exists) {
  Value nothing = arith::ConstantOp::create(
      b, getIdentity(reduce.getCombiner(), reduce.getType()));
  auto product = term.getDefiningOp<arith::MulFOp>();
  if (!product || reduce.getCombiner() != Combiner::add)
    return b.select(exists, term, nothing);
  Value lhs = b.select(exists, product.getLhs(), nothing);
  return arith::MulFOp::create(b, lhs,
                               b.select(exists, product.getRhs(), nothing));
}

} // namespace

GenerateOp hoistFirstReduction(GenerateOp kernel) {
  ReduceOp reduce = getFirstReduction(kernel);
  size_t dropped = IndexAnalysis(kernel).isPerRow(reduce) ? 1 : 0;
  ValueRange extents = kernel.getExtents().drop_back(dropped);
  ScalarBuilder b(kernel);
  GenerateOp hoisted =
      buildStage(b, reduce.getType(), extents, [&](ValueRange indices) {
        IRMapping mapping = copyPrologue(b, reduce, indices);
        return b.clone(*reduce, mapping)->getResult(0);
      });
  b.setInsertionPoint(reduce);
  reduce.replaceAllUsesWith(
      LoadOp::create(b, hoisted.getResult(),
                     kernel.getIndices().drop_back(dropped), extents)
          .getResult());
  reduce.erase();
  return hoisted;
}

GenerateOp splitReduction(GenerateOp kernel, Value parts) {
  ReduceOp reduce = getFirstReduction(kernel);
  Combiner combiner = reduce.getCombiner();
  Type type = reduce.getType();
  ScalarBuilder b(kernel);
  Int terms = b.product(reduce.getExtents());
  Int length = terms.ceilDiv(parts).ceilDiv(runMultiple) * runMultiple;
  Value runs = terms.ceilDiv(length);
  Value isEven = (terms % length).equals(0);
  Values sizes = kernel.getExtents();
  sizes.insert(sizes.begin(), runs);

  GenerateOp partial = buildStage(b, type, sizes, [&](ValueRange at) {
    IRMapping mapping = copyPrologue(b, reduce, at.drop_front());
    auto getTerm = [&](Value position) {
      return inlineBody(b, *reduce.getBody(),
                        b.delinearize(position, reduce.getExtents()), mapping);
    };
    return buildReduce(b, combiner, type, Value(length), [&](ValueRange step) {
      Int position = b(at.front()) * length + step.front();
      if (getConstant(isEven).value_or(0) != 0)
        return getTerm(position);
      // Past the end, read a run earlier: a branch would part a quad's loads.
      Value exists = position < terms;
      Value term = getTerm(b.select(exists, position, position - length));
      return maskTerm(b, reduce, term, exists);
    });
  });

  b.setInsertionPoint(reduce);
  reduce.replaceAllUsesWith(
      buildReduce(b, combiner, type, runs, [&](ValueRange run) {
        Values at(run);
        llvm::append_range(at, kernel.getIndices());
        return LoadOp::create(b, partial.getResult(), at, sizes);
      }));
  reduce.erase();
  return partial;
}

} // namespace mlir::graft::vulkan
