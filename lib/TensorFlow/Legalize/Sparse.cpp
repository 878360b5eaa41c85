// Sparse tensors as triples of coordinates, values and a shape.

#include "Positions.h"

namespace mlir::graft::tf {

namespace {
struct Sparse {
  /// `[count, rank]`, `[count]`, and `rank` sizes.
  Expr coordinates, values;
  Exprs shape;

  ExprBuilder &builder() const { return values.builder(); }
  int64_t rank() const { return std::ssize(shape); }

  /// The row-major position of each entry, checked to be within the shape.
  Expr offsets() const {
    Expr volume = builder().scalar(builder().ops.getF32FloatAttr(1));
    for (Expr size : shape)
      volume = volume * size.cast(volume.dtype());
    builder().check(volume < 0x1p63,
                    "the dense shape has more elements than int64 can count");
    return toOffsets(coordinates, shape);
  }

  Sparse take(Expr entries) const {
    return {coordinates.gather(entries, 0), values.gather(entries, 0), shape};
  }
  Sparse sorted() const { return take(sortOrder(offsets())); }

  /// Merges the entries at each place, and sorts them.
  Sparse coalesce(Reduction kind) const {
    Groups places = group(coordinates);
    Sparse merged = take(places.firsts);
    merged.values =
        scatter(kind,
                kind == Reduction::sum
                    ? values.like(0).broadcastTo(merged.values.sizes())
                    : merged.values,
                places.numbers, values);
    return merged.sorted();
  }

  /// Keeps only `axes`. With `keepsRank`, the others stay with size 1.
  Sparse project(ArrayRef<int64_t> axes, bool keepsRank) const {
    Exprs columns, kept;
    for (int64_t axis : llvm::seq(rank())) {
      bool isKept = llvm::is_contained(axes, axis);
      if (!isKept && !keepsRank)
        continue;
      columns.push_back(takeColumn(coordinates, axis).expand(1) * int{isKept});
      kept.push_back(isKept ? shape[axis] : builder().index(1));
    }
    Expr none = builder().index(0);
    return {columns.empty() ? coordinates.sliceAlong(1, none, none)
                            : builder().concat(columns, 1),
            values, kept};
  }

  Expr shapeVector() const {
    return builder().stack(shape, coordinates.dtype());
  }
  Exprs triple() const { return {coordinates, values, shapeVector()}; }
};
} // namespace

/// The sizes in `input`, as many as there are coordinates in input `indices`.
static Exprs readShape(Node &node, unsigned input, unsigned indices) {
  int64_t rank = node.ranked(indices, 2).shape().back();
  return ShapedType::isStatic(rank) ? node.integers(input, rank)
                                    : node.vector(input);
}

static Sparse readSparse(Node &node, unsigned indices, unsigned values,
                         unsigned shape) {
  Exprs sizes = readShape(node, shape, indices);
  Expr entries = node.ranked(values, 1);
  return {toIndex(node.sized(indices,
                             {entries.size(0), node.index(std::ssize(sizes))})),
          entries, sizes};
}

static Sparse readSparse(Node &node, unsigned first = 0) {
  return readSparse(node, first, first + 1, first + 2);
}

static void checkSameShape(Node &node, ArrayRef<Expr> lhs, ArrayRef<Expr> rhs) {
  if (lhs.size() != rhs.size())
    node.refuse() << "the ranks " << lhs.size() << " and " << rhs.size()
                  << " differ";
  for (auto [left, right] : llvm::zip(lhs, rhs))
    node.check(equal(left, right), "the sizes {} and {} differ", {left, right});
}

//===----------------------------------------------------------------------===//
// With dense tensors
//===----------------------------------------------------------------------===//

static Outputs sparseToDense(Node &node) {
  Expr coordinates =
      node[0].rank() < 2 ? toVector(node[0]).expand(1) : node.ranked(0, 2);
  Exprs shape =
      node[0].rank() < 2 ? node.integers(1, 1) : readShape(node, 1, 0);
  Expr count = coordinates.size(0);
  node.check(equal(coordinates.size(1), std::ssize(shape)),
             "the indices have {} columns for a rank of " + Twine(shape.size()),
             coordinates.size(1));
  Expr values =
      node[2].rank() == 0 ? node[2].broadcastTo(count) : node.sized(2, count);
  Expr offsets = toOffsets(coordinates, shape);
  if (node.boolAttr("validate_indices")) {
    node.check(
        (shift(offsets, 0, node.index(-1)) < offsets).reduceAll(Reduction::min),
        "the indices are out of order or repeated; sort them with "
        "SparseReorder");
  }
  return scatter(std::nullopt, toVector(node.ranked(3, 0).broadcastTo(shape)),
                 offsets, values)
      .reshape(shape);
}

static Outputs denseMatMul(Node &node) {
  node.integers(2, 2);
  Sparse a = readSparse(node);
  if (node.hasFailed())
    return {};
  Expr values = a.values.widen(), b = node.ranked(3, 2).widen();
  int64_t inner = node.boolAttr("adjoint_a") ? 0 : 1;
  if (node.boolAttr("adjoint_a"))
    values = conj(values);
  if (node.boolAttr("adjoint_b"))
    b = conj(b).transpose({1, 0});
  node.check(equal(a.shape[inner], b.size(0)),
             "the inner sizes {} and {} differ", {a.shape[inner], b.size(0)});
  Expr terms = values.expand(1) * b.gather(takeColumn(a.coordinates, inner), 0);
  return collect(Reduction::sum, b.like(0), a.shape[1 - inner],
                 takeColumn(a.coordinates, 1 - inner), terms)
      .cast(node.resultType());
}

static Outputs denseAdd(Node &node) {
  Sparse a = readSparse(node);
  return scatter(Reduction::sum, toVector(node.sized(3, a.shape)), a.offsets(),
                 a.values)
      .reshape(a.shape);
}

/// Applies `Op` to each entry and the element of the broadcast dense operand.
template <typename Op>
static Outputs withDense(Node &node) {
  Sparse a = readSparse(node);
  Expr dense = node[3];
  if (dense.rank() > a.rank())
    return node.refuse() << "cannot broadcast " << dense.formatShape()
                         << " to a rank of " << a.rank();
  Expr offsets = node.index(0).broadcastTo(a.values.sizes());
  for (auto [own, size] : llvm::enumerate(dense.sizes())) {
    int64_t axis = a.rank() - dense.rank() + static_cast<int64_t>(own);
    Expr index = takeColumn(a.coordinates, axis);
    node.check(equal(size, 1) | equal(size, a.shape[axis]),
               "cannot broadcast the size {} to {}", {size, a.shape[axis]});
    node.checkRange(index, a.shape[axis], "on axis " + Twine(axis) + ", index");
    offsets = offsets * size + select(equal(size, 1), 0, index);
  }
  return apply<Op>(a.values, toVector(dense).gather(offsets, 0));
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static Sparse reduceEntries(Node &node, Reduction kind) {
  Sparse x = readSparse(node);
  auto kept = llvm::to_vector(llvm::seq(x.rank()));
  for (int64_t given : node.constants(3))
    llvm::erase(kept, node.normalizeAxis(given, x.rank()).value_or(-1));
  return x.project(kept, node.boolAttr("keep_dims")).coalesce(kind);
}

template <Reduction kind>
static Outputs reduceToDense(Node &node) {
  Sparse x = reduceEntries(node, kind);
  return scatter(std::nullopt, toVector(x.values.like(0).broadcastTo(x.shape)),
                 x.offsets(), x.values)
      .reshape(x.shape);
}

/// Over the entries that share all coordinates but the last.
static Outputs softmax(Node &node) {
  Sparse x = readSparse(node).sorted();
  if (x.rank() < 2)
    return node.refuse() << "a sparse softmax needs a rank of at least 2";
  Groups rows = group(
      x.coordinates.sliceAlong(1, node.index(0), node.index(x.rank() - 1)));
  auto overRow = [&](Reduction kind, Expr start, Expr values) {
    return collect(kind, start, rows.firsts.size(0), rows.numbers, values)
        .gather(rows.numbers, 0);
  };
  Expr logits = x.values.widen();
  Expr weights = exp(logits - overRow(Reduction::max, lowest(logits), logits));
  return (weights / overRow(Reduction::sum, weights.like(0), weights))
      .cast(node.resultType());
}

//===----------------------------------------------------------------------===//
// Pairs of sparse tensors
//===----------------------------------------------------------------------===//

static Sparse join(Node &node, const Sparse &a, const Sparse &b) {
  checkSameShape(node, a.shape, b.shape);
  return {node.concat({a.coordinates, b.coordinates}, 0),
          node.concat({a.values, b.values}, 0), a.shape};
}

/// Only sums of two entries are dropped for being under the threshold.
static Outputs add(Node &node) {
  Sparse both = join(node, readSparse(node), readSparse(node, 3)), ones = both;
  ones.values = node.index(1).broadcastTo(both.values.sizes());
  Sparse sums = both.coalesce(Reduction::sum);
  Expr isLarge = magnitude(sums.values) >= node.ranked(6, 0);
  return sums
      .take(nonzero(isLarge | (ones.coalesce(Reduction::sum).values < 2)))
      .triple();
}

/// The gradient of each entry at `coordinates`, given `dy` for those at `kept`.
static Expr lookUpGradient(Expr dy, Expr kept, Expr coordinates) {
  Expr found = apply<tg::FindOp>(coordinates, kept);
  return dy.gatherOr(found, 0, found >= 0, dy.like(0));
}

static Outputs addGrad(Node &node) {
  Expr sums = node.ranked(3, 2), dy = node.sized(0, sums.size(0));
  return Exprs{lookUpGradient(dy, sums, node.ranked(1, 2)),
               lookUpGradient(dy, sums, node.ranked(2, 2))};
}

/// An entry that only one side has meets a zero.
template <typename Op>
static Outputs extremum(Node &node) {
  Sparse a = readSparse(node), b = readSparse(node, 3);
  auto zeroed = [](Sparse x) {
    x.values = x.values.like(0).broadcastTo(x.values.sizes());
    return x;
  };
  Sparse left = join(node, a, zeroed(b)).coalesce(Reduction::sum);
  Sparse right = join(node, zeroed(a), b).coalesce(Reduction::sum);
  return Exprs{left.coordinates, apply<Op>(left.values, right.values)};
}

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

static Outputs reshape(Node &node) {
  Exprs from = readShape(node, 1, 0), to = node.vector(2);
  Expr given = node.index(1), missing = node.index(0),
       total = node.product(from);
  for (Expr size : to) {
    node.check(size >= -1, "the size {} is negative", size);
    given = given * select(size < 0, 1, size);
    missing = missing + toIndex(size < 0);
  }
  node.check(missing <= 1, "only one size may be -1, but {} are", missing);
  for (Expr &size : to)
    size = select(size < 0, total / max(given, 1), size);
  node.check(equal(node.product(to), total), "cannot reshape {} elements to {}",
             {total, node.product(to)});
  Sparse x{node.ranked(0, 2), node[0], from};
  return Exprs{toCoordinates(x.offsets(), to),
               node.stack(to, node.resultType(1))};
}

/// A vector of `rank` zeros, but for `amount` at `axis`.
static Expr alongAxis(Expr amount, int64_t axis, int64_t rank) {
  ExprBuilder &builder = amount.builder();
  return select(equal(builder.iota(builder.index(rank)), axis), amount, 0);
}

static Outputs concat(Node &node) {
  unsigned count = node.op.getInputs().size() / 3;
  Sparse all = readSparse(node, 0, count, 2 * count);
  std::optional<int64_t> axis =
      node.normalizeAxis(node.intAttr("concat_dim"), all.rank());
  for (unsigned part = 1; axis && part < count; ++part) {
    Sparse next = readSparse(node, part, count + part, 2 * count + part);
    if (next.rank() != all.rank())
      return node.refuse() << "cannot concatenate tensors of different ranks";
    next.coordinates =
        next.coordinates + alongAxis(all.shape[*axis], *axis, all.rank());
    all.shape[*axis] = next.shape[*axis] = all.shape[*axis] + next.shape[*axis];
    all = join(node, all, next);
  }
  return all.sorted().triple();
}

/// The box of `sizes` from `starts`, as far as it lies within the shape.
static Sparse crop(Sparse x, ArrayRef<Expr> starts, ArrayRef<Expr> sizes) {
  ExprBuilder &builder = x.builder();
  for (auto [size, start, wanted] : llvm::zip_equal(x.shape, starts, sizes))
    size = max(min(wanted, size - start), 0);
  x.coordinates = x.coordinates - builder.stack(starts, x.coordinates.dtype());
  Expr isInside = (x.coordinates >= 0) & (x.coordinates < x.shapeVector());
  return x.take(nonzero(isInside.reduce(Reduction::min, 1)));
}

static Outputs slice(Node &node) {
  Sparse x = readSparse(node);
  return crop(x, node.integers(3, x.rank()), node.integers(4, x.rank()))
      .triple();
}

static Outputs sliceGrad(Node &node) {
  Expr kept = node.ranked(3, 2);
  return lookUpGradient(node.sized(0, kept.size(0)),
                        kept + node.sized(2, kept.size(1)), node.ranked(1, 2));
}

/// The first parts are one larger where the size does not divide.
static Outputs split(Node &node) {
  Sparse x = readSparse(node, 1);
  std::optional<int64_t> axis = node.axisInput(0, x.rank());
  if (!axis)
    return {};
  int64_t count = node.intAttr("num_split");
  Expr whole = x.shape[*axis];
  node.check(whole >= count,
             "cannot split an axis of size {} into " + Twine(count) + " parts",
             whole);
  Exprs starts(x.rank(), node.index(0)), sizes = x.shape, outputs(3 * count);
  for (int64_t part : llvm::seq(count)) {
    sizes[*axis] = whole / count + toIndex(whole % count > part);
    for (auto [field, output] :
         llvm::enumerate(crop(x, starts, sizes).triple()))
      outputs[field * count + part] = output;
    starts[*axis] = starts[*axis] + sizes[*axis];
  }
  return outputs;
}

/// Sorts by row, and keeps the order within each.
static Outputs fillEmptyRows(Node &node) {
  Sparse x = readSparse(node);
  if (x.rank() == 0)
    return node.refuse() << "a scalar has no rows to fill";
  Expr isEmpty =
      equal(countOccurrences(takeColumn(x.coordinates, 0), x.shape.front()), 0);
  Expr rows = nonzero(isEmpty);
  Sparse all = join(node, x,
                    {alongAxis(rows.expand(1), 0, x.rank()),
                     node.ranked(3, 0).broadcastTo(rows.sizes()), x.shape});
  Expr order = sortOrder(takeColumn(all.coordinates, 0)), count = order.size(0);
  Expr moves =
      collect(std::nullopt, node.index(0), count, order, node.iota(count));
  all = all.take(order);
  return Exprs{all.coordinates, all.values, isEmpty,
               moves.sliceAlong(0, node.index(0), x.values.size(0))};
}

static Outputs fillEmptyRowsGrad(Node &node) {
  Expr moves = node.ranked(0, 1), dy = node.ranked(1, 1);
  Expr isFilled = equal(countOccurrences(moves, dy.size(0)), 0);
  return Exprs{dy.gather(moves, 0),
               select(isFilled, dy, 0).reduceAll(Reduction::sum)};
}

void addSparseRules(RuleTable &table) {
  table.add("SparseDenseCwiseAdd", withDense<tg::AddOp>);
  table.add("SparseDenseCwiseDiv", withDense<tg::DivOp>);
  table.add("SparseDenseCwiseMul", withDense<tg::MulOp>);
  table.add("SparseTensorDenseAdd", denseAdd);
  table.add("SparseTensorDenseMatMul", denseMatMul);
  table.add("SparseToDense", sparseToDense);

  table.add("SparseReduceMax", reduceToDense<Reduction::max>);
  table.add("SparseReduceMaxSparse", [](Node &node) {
    return reduceEntries(node, Reduction::max).triple();
  });
  table.add("SparseReduceSum", reduceToDense<Reduction::sum>);
  table.add("SparseReduceSumSparse", [](Node &node) {
    return reduceEntries(node, Reduction::sum).triple();
  });
  table.add("SparseSoftmax", softmax);

  table.add("SparseAdd", add);
  table.add("SparseAddGrad", addGrad);
  table.add("SparseSparseMaximum", extremum<tg::MaxOp>);
  table.add("SparseSparseMinimum", extremum<tg::MinOp>);

  table.add("SparseConcat", concat);
  table.add("SparseFillEmptyRows", fillEmptyRows);
  table.add("SparseFillEmptyRowsGrad", fillEmptyRowsGrad);
  table.add("SparseReorder",
            [](Node &node) { return readSparse(node).sorted().triple(); });
  table.add("SparseReshape", reshape);
  table.add("SparseSlice", slice);
  table.add("SparseSliceGrad", sliceGrad);
  table.add("SparseSplit", split);
}

} // namespace mlir::graft::tf
