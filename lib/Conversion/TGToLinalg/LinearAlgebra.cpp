#include "Lowering.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::graft {
namespace {

using kernel::Combiner;

Value multiply(Lowering &b, Value lhs, Value rhs) {
  return kernel::buildCombine(b, Combiner::mul, lhs, rhs);
}

/// Of two sizes that were checked to be equal, the more informative. The right
/// operand is the likelier to stay the same in a loop.
Value preferConstant(Value lhs, Value rhs) {
  return getConstant(lhs) ? lhs : rhs;
}

void lowerMatMul(tg::MatMulOp op, Lowering &b) {
  Tensor lhs = b.get(op.getLhs()), rhs = b.get(op.getRhs());
  ValueRange lhsBatch = ValueRange(lhs.sizes).drop_back(2);
  ValueRange rhsBatch = ValueRange(rhs.sizes).drop_back(2);
  Value lhsDepth = lhs.sizes.back(), rhsDepth = rhs.sizes[rhsBatch.size()];
  b.check(b(lhsDepth).equals(rhsDepth),
          "cannot multiply matrices of shapes " + formatShape(lhs.rank()) +
              " and " + formatShape(rhs.rank()),
          llvm::to_vector(llvm::concat<Value>(lhs.sizes, rhs.sizes)));

  Values batch = b.broadcastSizes(lhsBatch, rhsBatch), sizes = batch;
  sizes.append({lhs.sizes[lhsBatch.size()], rhs.sizes.back()});
  auto term = [&](ValueRange indices, ValueRange depth) {
    Values lhsAt = b.broadcastIndices(lhsBatch, indices.drop_back(2), batch);
    Values rhsAt = b.broadcastIndices(rhsBatch, indices.drop_back(2), batch);
    lhsAt.append({indices[batch.size()], depth.front()});
    rhsAt.append({depth.front(), indices.back()});
    Value left = b.read(lhs, lhsAt);
    return multiply(b, left, b.read(rhs, rhsAt));
  };
  b.setResult(op, b.reduce(Combiner::add, lhs.elementType(), sizes,
                           preferConstant(lhsDepth, rhsDepth), term));
}

/// The axes of `filter` that are summed, in the order in which they lie in
/// memory. That of a filter's gradient is a transposed view with the batch
/// last.
SmallVector<int64_t> orderTaps(Value filter) {
  auto order = llvm::to_vector(llvm::seq(tg::getRank(filter) - 1));
  auto view = filter.getDefiningOp<tg::TransposeOp>();
  // If the outputs move too, the filter is packed in whatever order is asked.
  if (view && view.getPermutation().back() == std::ssize(order))
    llvm::sort(order, [&](int64_t lhs, int64_t rhs) {
      return view.getPermutation()[lhs] < view.getPermutation()[rhs];
    });
  return order;
}

/// The result gets an axis for the group, so that no index needs a division.
void lowerConv(tg::ConvOp op, Lowering &b) {
  Tensor input = b.get(op.getInput()), filter = b.get(op.getFilter());
  size_t spatialRank = input.rank() - 2;
  Value groups = b.index(static_cast<int64_t>(op.getGroups()));
  Value groupInputs = filter.sizes[spatialRank], outputs = filter.sizes.back();
  Value groupOutputs = b(outputs) / groups;
  b.check(b(input.sizes.back()).equals(b(groupInputs) * groups),
          "the input has {} channels, but the filter takes {}",
          {input.sizes.back(), b(groupInputs) * groups});
  b.check((b(outputs) % groups).equals(0),
          "the filter's {} outputs do not divide into {} groups",
          {outputs, groups});

  Values sizes{input.sizes.front()};
  for (size_t axis = 0; axis < spatialRank; ++axis)
    sizes.push_back(countWindows(b, input.sizes[axis + 1], filter.sizes[axis],
                                 op.getStrides()[axis],
                                 op.getDilations()[axis]));
  Values groupedSizes = sizes;
  groupedSizes.append({groups, groupOutputs});
  sizes.push_back(outputs);
  if (std::optional<Tensor> result = convolveByWinograd(b, op, sizes))
    return b.setResult(op, *result);

  SmallVector<int64_t> order = orderTaps(op.getFilter());
  auto term = [&](ValueRange indices, ValueRange reduced) {
    Values taps =
        applyPermutation(Values(reduced), invertPermutationVector(order));
    Int group = b(indices[spatialRank + 1]);
    Values inputAt{indices.front()}, filterAt = taps;
    for (size_t axis = 0; axis < spatialRank; ++axis)
      inputAt.push_back(b(indices[axis + 1]) * op.getStrides()[axis] +
                        b(taps[axis]) * op.getDilations()[axis]);
    inputAt.push_back(group * groupInputs + taps.back());
    filterAt.push_back(group * groupOutputs + indices.back());
    Value pixel = b.read(input, inputAt);
    return multiply(b, pixel, b.read(filter, filterAt));
  };
  Tensor grouped = b.reduce(
      Combiner::add, input.elementType(), groupedSizes,
      applyPermutation(Values(ValueRange(filter.sizes).drop_back()), order),
      term);
  b.setResult(op, b.reshape(grouped, sizes));
}

} // namespace

void addLinearAlgebraLowerings(Lowering &lowering) {
  lowering.add(lowerConv);
  lowering.add(lowerMatMul);
}

} // namespace mlir::graft
