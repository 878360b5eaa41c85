// Reductions over segments of rows, and running totals.

#include "Positions.h"

namespace mlir::graft::tf {

namespace {
/// What a segment's total is divided by.
enum class Divisor : uint8_t { One, Count, RootOfCount };
} // namespace

/// A vector with one element for each row of `model`, shaped to broadcast so.
static Expr perRow(Expr vector, Expr model) {
  return vector.alignTo(0, model.rank());
}

static Expr divide(Expr rows, Expr counts, Divisor divisor) {
  if (divisor == Divisor::One)
    return rows;
  Expr count = perRow(max(counts, 1), rows).cast(rows.dtype());
  return rows / (divisor == Divisor::Count ? count : sqrt(count));
}

static Expr readSortedIds(Node &node, unsigned input, Expr count) {
  Expr ids = toIndex(node.sized(input, count));
  node.check((shift(ids, 0, node.index(0)) <= ids).reduceAll(Reduction::min),
             "the segment ids must not be negative, nor decrease");
  return ids;
}

/// An empty segment has the product 1, and otherwise gives 0.
static Expr reduceSorted(Reduction kind, Divisor divisor, Expr narrow, Expr ids,
                         Expr count) {
  Expr rows = narrow.widen();
  if (kind == Reduction::sum || kind == Reduction::prod) {
    Expr totals = collect(kind, rows.like(kind == Reduction::prod ? 1 : 0),
                          count, ids, rows);
    return divide(totals, countOccurrences(ids, count), divisor)
        .cast(narrow.dtype());
  }
  // An extremum may start from any of its own rows.
  Expr members = collect(std::nullopt, rows.like(0), count, ids, rows);
  return scatter(kind, members, ids, rows).cast(narrow.dtype());
}

template <Reduction kind, Divisor divisor = Divisor::One>
static Outputs segment(Node &node) {
  Expr rows = node.rankedAtLeast(0, 1);
  Expr ids = readSortedIds(node, 1, rows.size(0));
  return reduceSorted(kind, divisor, rows, ids, countNeeded(ids));
}

template <Divisor divisor>
static Outputs sparseSegment(Node &node) {
  Expr table = node.rankedAtLeast(0, 1), indices = node.ranked(1, 1);
  // A gather checks no index of an empty row. Dynamic sizes are negative.
  if (llvm::any_of(table.shape().drop_front(),
                   [](int64_t n) { return n <= 0; }))
    node.checkRange(indices, table.size(0), "index");
  Expr rows = table.gather(indices, 0);
  Expr ids = readSortedIds(node, 2, rows.size(0));
  bool isCounted = node.op.getInputs().size() > 3;
  return reduceSorted(Reduction::sum, divisor, rows, ids,
                      isCounted ? node.integers(3, {}).front()
                                : countNeeded(ids));
}

template <Divisor divisor>
static Outputs sparseSegmentGrad(Node &node) {
  Expr dy = node.rankedAtLeast(0, 1).widen(), indices = node.ranked(1, 1);
  Expr ids = node.sized(2, indices.size(0));
  Expr shares = divide(dy, countOccurrences(ids, dy.size(0)), divisor);
  return collect(Reduction::sum, dy.like(0), node.integers(3, {}).front(),
                 indices, shares.gather(ids, 0))
      .cast(node.resultType());
}

/// The rows of the dense gradient that the indices name, and their numbers.
template <Divisor divisor>
static Outputs sparseSegmentGradV2(Node &node) {
  Expr dense = sparseSegmentGrad<divisor>(node).front();
  Expr rows = nonzero(countOccurrences(node.ranked(1, 1), dense.size(0)) > 0);
  return Exprs{dense.gather(rows, 0), rows.cast(node.resultType(1))};
}

/// Rows with a negative id are left out.
template <Reduction kind>
static Outputs unsortedSegment(Node &node) {
  Expr narrow = readRows(node, 0, node[1]), ids = toVector(node[1]);
  Expr count = node.integers(2, {}).front();
  node.check(count >= 0, "the number of segments, {}, is negative", count);
  Expr greatest = toIndex(ids).reduceAll(Reduction::max);
  node.check((greatest < count) | equal(narrow.numElements(), 0),
             "segment id {} is not in [0, {})", {greatest, count});
  Expr start = kind == Reduction::max   ? lowest(narrow)
               : kind == Reduction::min ? highest(narrow)
                                        : narrow.like(kind == Reduction::prod);
  return collect(kind, start, count, ids, narrow, OutOfRange::Drop);
}

/// Doubles the reach of each element until it spans the axis. Subtracting one
/// maximum from a whole row would lose the early totals.
static Expr scanLogarithms(Expr narrow, int64_t axis) {
  ExprBuilder &builder = narrow.builder();
  Expr x = narrow.widen(), size = x.size(axis);
  Expr nothing = x.like(-std::numeric_limits<double>::infinity());
  return builder
      .loop(
          {builder.index(1), x},
          [&](ArrayRef<Expr> now) { return now[0] < size; },
          [&](ArrayRef<Expr> now) {
            Expr earlier =
                now[1]
                    .padAlong(axis, nothing, now[0], builder.index(0))
                    .sliceAlong(axis, builder.index(0), size);
            // A tie must send the two gradients to different operands.
            Expr high = max(now[1], earlier), low = min(earlier, now[1]);
            return Exprs{now[0] * 2, select(isInf(high), high,
                                            high + log1p(exp(low - high)))};
          })
      .back()
      .cast(narrow.dtype());
}

/// Applies the attributes to `total`, an inclusive scan that starts from
/// `start`.
static Outputs cumulate(Node &node, Expr start,
                        function_ref<Expr(Expr, int64_t)> total) {
  Expr x = node.rankedAtLeast(0, 1);
  std::optional<int64_t> axis = node.axisInput(1, x.rank());
  if (!axis)
    return {};
  bool isReversed = node.boolAttr("reverse");
  if (isReversed)
    x = x.reverse(*axis);
  x = total(node.boolAttr("exclusive") ? shift(x, *axis, start) : x, *axis);
  return isReversed ? x.reverse(*axis) : x;
}

template <Reduction kind>
static Outputs cumulate(Node &node) {
  return cumulate(node, node[0].like(kind == Reduction::prod),
                  [](Expr x, int64_t axis) { return scan(kind, x, axis); });
}

template <Divisor divisor>
static void addSparseSegment(RuleTable &table, ArrayRef<StringRef> opTypes) {
  table.add(opTypes[0], sparseSegment<divisor>);
  table.add(opTypes[1], sparseSegment<divisor>);
  table.add(opTypes[2], sparseSegmentGrad<divisor>);
  table.add(opTypes[3], sparseSegmentGradV2<divisor>);
}

void addSegmentRules(RuleTable &table) {
  table.add("Cumprod", cumulate<Reduction::prod>);
  table.add("Cumsum", cumulate<Reduction::sum>);

  table.add("CumulativeLogsumexp", [](Node &node) {
    return cumulate(node, lowest(node[0]), scanLogarithms);
  });

  table.add("SegmentMax", segment<Reduction::max>);
  table.add("SegmentMean", segment<Reduction::sum, Divisor::Count>);
  table.add("SegmentMin", segment<Reduction::min>);
  table.add("SegmentProd", segment<Reduction::prod>);
  table.add("SegmentSum", segment<Reduction::sum>);

  table.add("UnsortedSegmentMax", unsortedSegment<Reduction::max>);
  table.add("UnsortedSegmentMin", unsortedSegment<Reduction::min>);
  table.add("UnsortedSegmentProd", unsortedSegment<Reduction::prod>);
  table.add("UnsortedSegmentSum", unsortedSegment<Reduction::sum>);

  addSparseSegment<Divisor::One>(
      table, {"SparseSegmentSum", "SparseSegmentSumWithNumSegments",
              "SparseSegmentSumGrad", "SparseSegmentSumGradV2"});
  addSparseSegment<Divisor::Count>(
      table, {"SparseSegmentMean", "SparseSegmentMeanWithNumSegments",
              "SparseSegmentMeanGrad", "SparseSegmentMeanGradV2"});
  addSparseSegment<Divisor::RootOfCount>(
      table, {"SparseSegmentSqrtN", "SparseSegmentSqrtNWithNumSegments",
              "SparseSegmentSqrtNGrad", "SparseSegmentSqrtNGradV2"});
}

} // namespace mlir::graft::tf
