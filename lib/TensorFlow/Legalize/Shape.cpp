#include "Rules.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

namespace mlir::graft::tf {

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

static Outputs shapes(Node &node) {
  Exprs results;
  for (Expr input : node.inputs())
    results.push_back(node.stack(input.sizes(), node.resultType()));
  return results;
}

static Outputs size(Node &node) {
  return node[0].numElements().cast(node.resultType());
}

static Outputs rank(Node &node) {
  return node.index(node[0].rank()).cast(node.resultType());
}

/// The shapes in inputs 0 and 1, checked to broadcast, with 1s in front of the
/// shorter.
static std::pair<Exprs, Exprs> alignShapes(Node &node) {
  Exprs lhs = node.vector(0), rhs = node.vector(1);
  size_t rank = std::max(lhs.size(), rhs.size());
  lhs.insert(lhs.begin(), rank - lhs.size(), node.index(1));
  rhs.insert(rhs.begin(), rank - rhs.size(), node.index(1));
  for (auto [left, right] : llvm::zip_equal(lhs, rhs))
    node.check(equal(left, right) | equal(left, 1) | equal(right, 1),
               "the sizes {} and {} do not broadcast", {left, right});
  return {lhs, rhs};
}

static Outputs broadcastArgs(Node &node) {
  auto [sizes, others] = alignShapes(node);
  for (auto [size, other] : llvm::zip_equal(sizes, others))
    size = other.constant().value_or(1) != 1
               ? other
               : select(equal(size, 1), other, size);
  return node.stack(sizes, node.resultType());
}

/// For each shape, the axes where it is 1, unless the shapes are equal. Each
/// axis is a run of 0 or 1 elements, which reductions can read at no cost.
static Outputs broadcastGradientArgs(Node &node) {
  auto [lhs, rhs] = alignShapes(node);
  Expr differ = node.boolean(node[0].shape() != node[1].shape());
  for (auto [left, right] : llvm::zip_equal(lhs, rhs))
    differ = differ | notEqual(left, right);
  Exprs results;
  for (const Exprs &sizes : {lhs, rhs}) {
    Exprs runs{node.stack({}, node.resultType())};
    for (auto [axis, size] : llvm::enumerate(sizes))
      runs.push_back(node[0].like(axis).broadcastTo(
          (equal(size, 1) & differ).cast(size.dtype())));
    results.push_back(node.concat(runs, 0));
  }
  return results;
}

/// Where each input of a concatenation starts, given their shapes.
static Outputs concatOffset(Node &node) {
  Exprs first = node.vector(1), results;
  int64_t rank = std::ssize(first);
  std::optional<int64_t> joined = node.axisInput(0, rank);
  if (!joined)
    return {};
  Exprs offsets(rank, node.index(0));
  for (unsigned input : llvm::seq<unsigned>(1, node.op.getInputs().size())) {
    results.push_back(node.stack(offsets, node.resultType()));
    Exprs sizes = node.integers(input, rank);
    for (int64_t axis : llvm::seq(rank))
      if (axis != *joined)
        node.check(equal(sizes[axis], first[axis]),
                   "the sizes {} and {} on axis " + Twine(axis) + " differ",
                   {first[axis], sizes[axis]});
    offsets[*joined] = offsets[*joined] + sizes[*joined];
  }
  return results;
}

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

/// What -1 stands for when `input` is reshaped to `sizes`. If one of those is
/// 0, TensorFlow leaves the zeros of both shapes out of the quotient. Factors
/// that are on both sides cancel, so that the result is static wherever it can
/// be.
static Expr inferMissingSize(Node &node, Expr input, ArrayRef<Expr> sizes) {
  Expr hasZero = node.boolean(false);
  Exprs dividends = input.sizes(), divisors;
  for (Expr size : sizes) {
    hasZero = hasZero | equal(size, 0);
    auto *same = llvm::find_if(
        dividends, [&](Expr other) { return tg::areSameSize(size, other); });
    if (same != dividends.end())
      dividends.erase(same);
    else
      divisors.push_back(max(size, 1));
  }
  for (Expr &dividend : dividends) {
    if (dividend.constant().value_or(0) == 0)
      dividend = select(hasZero, max(dividend, 1), dividend);
    for (Expr &divisor : divisors) {
      if (!dividend.constant() || !divisor.constant())
        continue;
      int64_t common = std::gcd(*dividend.constant(), *divisor.constant());
      dividend = dividend / common;
      divisor = divisor / common;
    }
  }
  return node.product(dividends) / node.product(divisors);
}

static Outputs reshape(Node &node) {
  // Old graphs give a vector's length as a scalar.
  Exprs sizes = node[1].rank() == 0 ? node.integers(1, {}) : node.vector(1);
  Expr missing = inferMissingSize(node, node[0], sizes);
  Expr count = node.index(0);
  for (Expr &size : sizes) {
    Expr isMissing = equal(size, -1);
    count = count + isMissing.cast(count.dtype());
    size = select(isMissing, missing, size);
  }
  node.check(count <= 1, "only one size may be -1, but {} are", count);
  return node[0].reshape(sizes);
}

static Outputs expandDims(Node &node) {
  std::optional<int64_t> axis = node.axisInput(1, node[0].rank() + 1);
  return axis ? node[0].expand(*axis) : Outputs();
}

static Outputs squeeze(Node &node) {
  Expr x = node[0];
  SmallVector<int64_t> axes;
  for (int64_t given : node.intListAttr("squeeze_dims")) {
    std::optional<int64_t> axis = node.normalizeAxis(given, x.rank());
    if (!axis)
      return {};
    node.check(equal(x.size(*axis), 1),
               "cannot squeeze axis " + Twine(*axis) + ", whose size is {}",
               x.size(*axis));
    axes.push_back(*axis);
  }
  if (!axes.empty())
    return x.squeeze(axes);
  if (ShapedType::isDynamicShape(x.shape()))
    return decline(node) << "the rank that Squeeze leaves of "
                         << x.formatShape()
                         << " depends on sizes at run time; name the axes to "
                            "squeeze, or fix the sizes with --input-shape";
  for (int64_t axis : llvm::seq(x.rank()))
    if (x.shape()[axis] == 1)
      axes.push_back(axis);
  return x.squeeze(axes);
}

/// Reads each element at the offset that the permuted strides give it.
static Expr transposeAtRunTime(Node &node) {
  Expr x = node[0];
  int64_t rank = x.rank();
  Exprs sizes = x.sizes(), strides;
  for (int64_t axis : llvm::seq(rank))
    strides.push_back(node.product(ArrayRef(sizes).drop_front(axis + 1)));

  Exprs axes = node.integers(1, rank);
  for (Expr &axis : axes)
    axis = select(axis < 0, axis + rank, axis);
  for (int64_t axis : llvm::seq(rank)) {
    Expr isNamed = node.boolean(false);
    for (Expr given : axes)
      isNamed = isNamed | equal(given, axis);
    node.check(isNamed, "the permutation lacks axis " + Twine(axis));
  }

  Type i64 = node.ops.getI64Type();
  Expr offsets = node.index(0);
  for (int64_t position : llvm::seq(rank)) {
    auto pick = [&](ArrayRef<Expr> list) {
      return node.stack(list, i64).gather(axes[position], 0);
    };
    offsets = offsets +
              node.iota(pick(sizes)).alignTo(position, rank) * pick(strides);
  }
  return x.flatten(0, rank).gather(offsets, 0);
}

static Expr transpose(Node &node) {
  if (!node.isConstant(1))
    return transposeAtRunTime(node);
  SmallVector<int64_t> permutation = node.constants(1);
  for (int64_t &axis : permutation)
    axis = node.normalizeAxis(axis, node[0].rank()).value_or(0);
  return node[0].transpose(permutation);
}

//===----------------------------------------------------------------------===//
// Generating
//===----------------------------------------------------------------------===//

static Outputs fill(Node &node) {
  Exprs sizes = node[0].rank() == 0 ? node.integers(0, {}) : node.vector(0);
  return node[1].reshape({}).broadcastTo(sizes);
}

/// Broadcasts along a new axis in front of each repeated one, and merges them.
static Outputs tile(Node &node) {
  Expr x = node[0];
  Exprs spaced, repeated, merged;
  for (auto [size, times] :
       llvm::zip_equal(x.sizes(), node.integers(1, x.rank()))) {
    if (times.constant() != 1) {
      spaced.push_back(node.index(1));
      repeated.push_back(times);
    }
    spaced.push_back(size);
    repeated.push_back(size);
    merged.push_back(size * times);
  }
  return x.reshape(spaced).broadcastTo(repeated).reshape(merged);
}

static Outputs range(Node &node) {
  Expr start = node[0].reshape({}), limit = node[1].reshape({});
  Expr delta = node[2].reshape({});
  node.check(notEqual(delta, 0), "the delta of Range must not be 0");
  node.check(select(delta > 0, start <= limit, start >= limit),
             "the delta of Range must lead from its start to its limit");
  Type i64 = node.ops.getI64Type();
  Expr count = start.isFloat() ? ceil(abs((limit - start) / delta)).cast(i64)
                               : ceilDiv(limit.cast(i64) - start.cast(i64),
                                         delta.cast(i64));
  return start + node.iota(count).cast(start.dtype()) * delta;
}

static Outputs linSpace(Node &node) {
  Expr start = node.ranked(0, 0), stop = node.ranked(1, 0);
  Expr count = node.integers(2, {}).front();
  node.check(count > 0, "LinSpace needs a positive count but got {}", count);
  Expr steps = node.iota(count);
  Expr step = (stop - start) / (count - 1).cast(start.dtype());
  Expr inner = start + step * steps.cast(start.dtype());
  return select(equal(steps, 0), start,
                select(equal(steps, count - 1), stop, inner));
}

void addShapeRules(RuleTable &table) {
  table.add("BroadcastArgs", broadcastArgs);
  table.add("BroadcastGradientArgs", broadcastGradientArgs);
  table.add("ConcatOffset", concatOffset);
  table.add("Rank", rank);
  table.add("Shape", shapes);
  table.add("ShapeN", shapes);
  table.add("Size", size);
  table.add("ToBool", [](Expr x) {
    return notEqual(x.rank() == 0 ? x : x.numElements(), 0);
  });

  table.add("ConjugateTranspose",
            [](Node &node) { return conj(transpose(node)); });
  table.add("ExpandDims", expandDims);
  table.add("Reshape", reshape);
  table.add("Squeeze", squeeze);
  table.add("Transpose", transpose);

  table.add("BroadcastTo",
            [](Node &node) { return node[0].broadcastTo(node.vector(1)); });
  table.add("Empty", [](Node &node) {
    return node.index(0).cast(node.resultType()).broadcastTo(node.vector(0));
  });
  table.add("Fill", fill);
  table.add("LinSpace", linSpace);
  table.add("OnesLike",
            [](Expr x) { return x.like(1).broadcastTo(x.sizes()); });
  table.add("Range", range);
  table.add("Tile", tile);
  table.add("ZerosLike",
            [](Expr x) { return x.like(0).broadcastTo(x.sizes()); });
}

} // namespace mlir::graft::tf
