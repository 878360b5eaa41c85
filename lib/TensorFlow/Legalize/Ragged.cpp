// Ragged tensors as flat values, and for each ragged axis a vector of splits:
// row `i` runs from `splits[i]` to `splits[i + 1]`.

#include "Positions.h"
#include "Rules.h"
#include "graft/TensorFlow/OpTable.h"

namespace mlir::graft::tf {

static Expr search(Expr table, Expr keys, bool right) {
  return table.builder()
      .create<tg::SearchSortedOp>(Value(keys.expand(0)), Value(table.expand(0)),
                                  right)
      .squeeze(0);
}

static Expr countRows(Expr splits) { return splits.size(0) - 1; }

static Expr toSplits(Expr lengths) {
  Expr zero = lengths.like(0);
  return scan(Reduction::sum, lengths, 0).padAlong(0, zero, zero + 1, zero);
}

static Expr toLengths(Expr splits) {
  ExprBuilder &builder = splits.builder();
  return splits.sliceAlong(0, builder.index(1), countRows(splits)) -
         splits.sliceAlong(0, builder.index(0), countRows(splits));
}

namespace {
/// Where some elements lie among their rows.
struct Places {
  Places(Expr splits, Expr elements)
      : rows(search(splits, elements, /*right=*/true) - 1),
        columns(elements - splits.gather(rows, 0)) {}
  /// For all the elements.
  explicit Places(Expr splits)
      : Places(splits,
               splits.builder().iota(splits.gather(countRows(splits), 0))) {}

  Expr rows, columns;
};
} // namespace

/// Checks each level against the next, of which the last has `count` elements.
static void checkSplits(Node &node, ArrayRef<Expr> levels, Expr count) {
  for (Expr splits : llvm::reverse(levels)) {
    node.check(splits.size(0) > 0, "a vector of splits is empty");
    node.check(equal(splits.gather(node.index(0), 0), 0) &
                   equal(splits.gather(countRows(splits), 0), count) &
                   (toLengths(splits) >= 0).reduceAll(Reduction::min),
               "the splits must ascend from 0 to {}", count);
    count = countRows(splits);
  }
}

/// The first `count` inputs, for the values in the next.
static Exprs readSplits(Node &node, unsigned count) {
  Exprs levels;
  for (unsigned input : llvm::seq(count))
    levels.push_back(toIndex(node.ranked(input, 1)));
  checkSplits(node, levels, node.rankedAtLeast(count, 1).size(0));
  return levels;
}

/// The coordinates of each of `count` values, as a matrix.
static Expr locateValues(ArrayRef<Expr> levels, Expr count) {
  ExprBuilder &builder = count.builder();
  Exprs columns;
  Expr elements = builder.iota(count);
  for (Expr splits : llvm::reverse(levels)) {
    Places places(splits, elements);
    columns.insert(columns.begin(), places.columns.expand(1));
    elements = places.rows;
  }
  columns.insert(columns.begin(), elements.expand(1));
  return builder.concat(columns, 1);
}

/// The smallest dense shape that holds the tensor.
static Exprs measure(ArrayRef<Expr> levels, Expr values) {
  Exprs shape{countRows(levels.front())};
  for (Expr splits : levels)
    shape.push_back(max(toLengths(splits).reduceAll(Reduction::max), 0));
  llvm::append_range(shape, llvm::drop_begin(values.sizes()));
  return shape;
}

static Outputs raggedRange(Node &node) {
  Exprs bounds = node.inputs();
  Expr count = node.index(1);
  for (Expr bound : bounds)
    count = bound.rank() == 1 ? bound.size(0) : count;
  for (auto [input, bound] : llvm::enumerate(bounds))
    bound =
        bound.rank() == 0 ? bound.broadcastTo(count) : node.sized(input, count);
  Expr start = bounds[0], span = bounds[1] - start, delta = bounds[2];
  node.check(notEqual(delta, 0).reduceAll(Reduction::min), "a delta is 0");
  Expr splits = toSplits(max(
      toIndex(start.isFloat() ? ceil(span / delta) : ceilDiv(span, delta)), 0));
  Places places(splits);
  return Exprs{splits.cast(node.resultType()),
               start.gather(places.rows, 0) +
                   places.columns.cast(start.dtype()) *
                       delta.gather(places.rows, 0)};
}

static Outputs raggedGather(Node &node) {
  unsigned depth = node.op.getInputs().size() - 2;
  Expr indices = node[depth + 1], chosen = toVector(indices);
  if (indices.rank() == 0)
    return node.refuse() << node.describeInput(depth + 1) << " is a scalar";
  Exprs outputs;
  for (int64_t axis : llvm::seq<int64_t>(1, indices.rank()))
    outputs.push_back(
        node.iota(node.product(ArrayRef(indices.sizes()).take_front(axis)) +
                  1) *
        indices.size(axis));
  for (Expr splits : readSplits(node, depth)) {
    outputs.push_back(toSplits(toLengths(splits).gather(chosen, 0)));
    Places places(outputs.back());
    chosen = splits.gather(chosen, 0).gather(places.rows, 0) + places.columns;
  }
  for (Expr &splits : outputs)
    splits = splits.cast(node.resultType());
  outputs.push_back(node.rankedAtLeast(depth, 1).gather(chosen, 0));
  return outputs;
}

static Outputs raggedToSparse(Node &node) {
  unsigned depth = node.op.getInputs().size() - 1;
  Exprs levels = readSplits(node, depth);
  Expr values = node.rankedAtLeast(depth, 1);
  Expr within = toCoordinates(node.iota(values.numElements()), values.sizes());
  Expr outer =
      locateValues(levels, values.size(0)).gather(takeColumn(within, 0), 0);
  Expr inner =
      within.sliceAlong(1, node.index(1), node.index(values.rank() - 1));
  return Exprs{node.concat({outer, inner}, 1), toVector(values),
               node.stack(measure(levels, values), outer.dtype())};
}

/// The partitions of RaggedTensorToTensor, each as splits.
static Exprs readPartitions(Node &node) {
  constexpr unsigned first = 3;
  auto kinds =
      dyn_cast_if_present<ArrayAttr>(getAttr(node.op, "row_partition_types"));
  Exprs levels;
  if (!kinds || first + kinds.size() != node.op.getInputs().size())
    return levels;
  std::optional<Expr> rows;
  for (auto [number, attribute] : llvm::enumerate(kinds)) {
    unsigned input = first + number;
    auto text = dyn_cast<StringAttr>(attribute);
    StringRef kind = text ? text.getValue() : "";
    if (kind == "FIRST_DIM_SIZE" && input == first) {
      rows = node.integers(input, {}).front();
    } else if (kind == "ROW_SPLITS") {
      levels.push_back(toIndex(node.ranked(input, 1)));
      rows = levels.back().gather(countRows(levels.back()), 0);
    } else if (kind == "VALUE_ROWIDS" && rows) {
      Expr ids = toIndex(node.ranked(input, 1));
      node.check(
          (shift(ids, 0, node.index(0)) <= ids).reduceAll(Reduction::min),
          "the row ids must not be negative, nor decrease");
      levels.push_back(search(ids, node.iota(*rows + 1), /*right=*/false));
      rows = ids.size(0);
    } else {
      decline(node) << "the row partition type '" << kind
                    << "' is not supported there";
    }
  }
  return levels;
}

/// Values that the wanted shape has no room for are left out.
static Outputs raggedToTensor(Node &node) {
  Expr values = node.rankedAtLeast(1, 1), filler = node[2];
  Exprs levels = readPartitions(node);
  if (levels.empty())
    return node.refuse() << "each row partition needs its type";
  checkSplits(node, levels, values.size(0));
  Exprs shape = measure(levels, values);
  size_t outerRank = levels.size() + 1;
  if (node[0].rank() > 0) {
    for (auto [axis, size, wanted] :
         llvm::enumerate(shape, node.integers(0, std::ssize(shape)))) {
      if (axis < outerRank)
        size = select(wanted < 0, size, wanted);
      else
        node.check((wanted < 0) | equal(wanted, size),
                   "the values have size {} where the shape has {}",
                   {size, wanted});
    }
  }
  Expr offsets =
      toOffsets(locateValues(levels, values.size(0)),
                ArrayRef(shape).take_front(outerRank), OutOfRange::Drop);
  return scatter(std::nullopt,
                 filler.broadcastTo(shape).flatten(
                     0, static_cast<int64_t>(outerRank)),
                 offsets, values, OutOfRange::Drop)
      .reshape(shape);
}

void addRaggedRules(RuleTable &table) {
  table.add("RaggedGather", raggedGather);
  table.add("RaggedRange", raggedRange);
  table.add("RaggedTensorToSparse", raggedToSparse);
  table.add("RaggedTensorToTensor", raggedToTensor);
}

} // namespace mlir::graft::tf
