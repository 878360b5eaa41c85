#include "Node.h"
#include "graft/Dialect/TG/IR/Sizes.h"

#include <numeric>

namespace mlir::graft::tf {

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

static Outputs shapes(Node &node) {
  Exprs results;
  for (Expr input : node.inputs()) {
    Exprs parts;
    for (Expr size : input.sizes())
      parts.push_back(size.cast(node.resultType()).expand(0));
    if (parts.empty())
      parts.push_back(
          node.index(0).cast(node.resultType()).broadcastTo(node.index(0)));
    results.push_back(node.concat(parts, 0));
  }
  return results;
}

static Outputs size(Node &node) {
  return node[0].numElements().cast(node.resultType());
}

static Outputs rank(Node &node) {
  return node.index(node[0].rank()).cast(node.resultType());
}

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

/// What -1 stands for when `input` is reshaped to `sizes`. If one of those is
/// 0, TensorFlow leaves the zeros of both shapes out of the quotient. Factors
/// that are on both sides cancel, so that the result is static wherever it can
/// be.
static Expr inferMissingSize(Node &node, Expr input, ArrayRef<Expr> sizes) {
  Expr hasZero = node.scalar(node.ops.getBoolAttr(false));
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
    return node.refuse() << "the rank that Squeeze leaves of "
                         << x.formatShape()
                         << " depends on sizes at run time; name the axes to "
                            "squeeze, or fix the sizes with --input-shape";
  for (int64_t axis : llvm::seq(x.rank()))
    if (x.shape()[axis] == 1)
      axes.push_back(axis);
  return x.squeeze(axes);
}

static Outputs transpose(Node &node) {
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

void addShapeRules(RuleTable &table) {
  table.add("Rank", rank);
  table.add("Shape", shapes);
  table.add("ShapeN", shapes);
  table.add("Size", size);

  table.add("ConjugateTranspose", transpose);
  table.add("ExpandDims", expandDims);
  table.add("Reshape", reshape);
  table.add("Squeeze", squeeze);
  table.add("Transpose", transpose);

  table.add("BroadcastTo",
            [](Node &node) { return node[0].broadcastTo(node.vector(1)); });
  table.add("Fill", fill);
  table.add("OnesLike",
            [](Expr x) { return x.like(1).broadcastTo(x.sizes()); });
  table.add("Range", range);
  table.add("Tile", tile);
  table.add("ZerosLike",
            [](Expr x) { return x.like(0).broadcastTo(x.sizes()); });
}

} // namespace mlir::graft::tf
