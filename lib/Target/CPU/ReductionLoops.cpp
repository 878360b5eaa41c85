#include "ReductionLoops.h"

#include "graft/Kernels/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::graft::cpu {

/// A loop of at most this many trips adds straight to the enclosing totals.
constexpr int64_t shortTrips = 32;
constexpr int64_t blockTrips = 512;

ReductionLoops::ReductionLoops(ScalarBuilder &b, kernel::ReduceOp reduce,
                               bool hasRoom)
    : b(b), combiner(reduce.getCombiner()), type(reduce.getType()),
      inBlocks(hasRoom && isa<FloatType>(reduce.getType()) &&
               reduce.getCombiner() == kernel::Combiner::add) {}

Values ReductionLoops::loop(Value end, int64_t step, ValueRange totals,
                            function_ref<Values(Int, ValueRange)> body) const {
  if (!inBlocks || getConstant(end).value_or(INT64_MAX) <= shortTrips * step)
    return b.loop(b.index(0), end, b.index(step), totals, body);

  int64_t length = blockTrips * step;
  Values zeros(totals.size(), b.zero(totals.front().getType()));
  return b.loop(b.index(0), end, b.index(length), totals,
                [&](Int first, ValueRange before) {
                  Values sums = b.loop(first, (first + length).min(end),
                                       b.index(step), zeros, body);
                  for (auto [sum, total] : llvm::zip_equal(sums, before))
                    sum = arith::AddFOp::create(b, total, sum);
                  return sums;
                });
}

Values
ReductionLoops::nest(ValueRange extents, ValueRange totals,
                     function_ref<Values(ValueRange, ValueRange)> body) const {
  if (extents.empty())
    return body({}, totals);
  return nest(extents.drop_back(), totals,
              [&](ValueRange outer, ValueRange outerTotals) {
                return loop(extents.back(), 1, outerTotals,
                            [&](Int index, ValueRange innerTotals) {
                              Values indices = outer;
                              indices.push_back(index);
                              return body(indices, innerTotals);
                            });
              });
}

Values
ReductionLoops::run(ValueRange outerExtents, int64_t count, int64_t copies,
                    int64_t lanes,
                    function_ref<Values(ValueRange, ValueRange)> sweep) const {
  Value identity = arith::ConstantOp::create(
      b,
      DenseElementsAttr::get(VectorType::get(lanes, type),
                             Attribute(kernel::getIdentity(combiner, type))));
  Values totals = nest(outerExtents, Values(count * copies, identity), sweep);
  for (int64_t number = count; number < count * copies; ++number)
    totals[number % count] = kernel::buildCombine(
        b, combiner, totals[number % count], totals[number]);
  totals.truncate(count);
  return totals;
}

} // namespace mlir::graft::cpu
