// Diagonals and bands of matrices. Diagonal `d` is where `column - row == d`.

#include "Node.h"

namespace mlir::graft::tf {

/// For each element of a matrix, the diagonal that it is on.
static Expr numberDiagonals(Expr rows, Expr columns) {
  ExprBuilder &builder = rows.builder();
  return builder.iota(columns) - builder.iota(rows).expand(1);
}

static Outputs diag(Node &node) {
  Expr x = node.rankedAtLeast(0, 1), count = x.numElements();
  Exprs sizes = x.sizes();
  sizes.append(x.sizes());
  return select(equal(numberDiagonals(count, count), 0), x.reshape(count), 0)
      .reshape(sizes);
}

static Outputs diagPart(Node &node) {
  Exprs sizes = node.rankedAtLeast(0, 2).sizes();
  sizes.truncate(sizes.size() / 2);
  Exprs twice = sizes;
  twice.append(sizes);
  Expr count = node.product(sizes);
  return node.sized(0, twice)
      .reshape(count * count)
      .slice(node.index(0), count, count + 1)
      .reshape(sizes);
}

static Outputs bandPart(Node &node) {
  Expr x = node.rankedAtLeast(0, 2);
  Expr rows = x.size(x.rank() - 2), columns = x.size(x.rank() - 1);
  Expr below = node.integers(1, {}).front(),
       above = node.integers(2, {}).front();
  node.check((below <= rows) & (above <= columns),
             "a band of {} diagonals below and {} above does not fit {} rows "
             "and {} columns",
             {below, above, rows, columns});
  Expr diagonal = numberDiagonals(rows, columns);
  return select(((below < 0) | (-diagonal <= below)) &
                    ((above < 0) | (diagonal <= above)),
                x, 0);
}

namespace {
/// The diagonals that a node names. Packed, they are the rows of a matrix, from
/// the highest to the lowest, and a single one is a vector.
class Band {
public:
  /// The first version of each op has no input `k`, and takes diagonal 0.
  Band(Node &node, unsigned k) : node(node) {
    if (node.op.getInputs().size() > k) {
      SmallVector<int64_t> ends = node.constants(k);
      if (ends.empty() || ends.size() > 2 || ends.front() > ends.back())
        node.refuse() << node.describeInput(k)
                      << " must be a diagonal, or a lower and an upper one";
      else
        std::tie(lowest, highest) = std::pair(ends.front(), ends.back());
    }
    StringRef align =
        node.hasAttr("align") ? node.stringAttr("align") : "LEFT_LEFT";
    if (!llvm::is_contained(
            {"LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"}, align))
      node.refuse() << "the alignment '" << align << "' is not like LEFT_RIGHT";
    isUpperRight = align.starts_with("RIGHT");
    isLowerRight = align.ends_with("RIGHT");
  }

  int64_t count() const { return highest - lowest + 1; }
  int64_t packedRank() const { return count() == 1 ? 1 : 2; }

  void checkFits(Expr rows, Expr columns) const {
    for (int64_t end : {lowest, highest})
      if (end != 0)
        node.check((-rows < end) & (end < columns),
                   "a matrix of {} rows and {} columns has no diagonal " +
                       Twine(end),
                   {rows, columns});
  }

  Exprs packedSizes(Expr rows, Expr columns) const {
    Exprs sizes(packedRank(), node.index(count()));
    sizes.back() = longest(rows, columns);
    return sizes;
  }

  Expr pack(Expr matrices, Expr padding) const {
    int64_t axis = matrices.rank() - 2;
    Expr rows = matrices.size(axis), columns = matrices.size(axis + 1);
    Expr diagonal = count() == 1
                        ? node.index(highest)
                        : highest - node.iota(node.index(count())).expand(1);
    Expr step =
        node.iota(longest(rows, columns)) - indent(diagonal, rows, columns);
    Expr row = step - min(diagonal, 0), column = step + max(diagonal, 0);
    return matrices.flatten(axis, 2).gatherOr(
        row * columns + column, axis,
        (step >= 0) & (row < rows) & (column < columns), padding);
  }

  /// Matrices that hold `packed` in the band, and `background` elsewhere.
  Expr unpack(Expr packed, Expr rows, Expr columns, Expr background) const {
    int64_t axis = packed.rank() - packedRank();
    Expr diagonal = numberDiagonals(rows, columns);
    Expr isInside = (diagonal >= lowest) & (diagonal <= highest);
    Expr step = min(node.iota(rows).expand(1), node.iota(columns));
    Expr offset = (highest - diagonal) * longest(rows, columns) + step +
                  indent(diagonal, rows, columns);
    Expr values = packed.flatten(axis, packedRank())
                      .gatherOr(offset, axis, isInside, packed.like(0));
    return select(isInside, values, background);
  }

  /// The fewest rows and columns that hold packed diagonals of `length`.
  std::pair<Expr, Expr> leastSizes(Expr length) const {
    return {length - std::min<int64_t>(highest, 0),
            length + std::max<int64_t>(lowest, 0)};
  }

private:
  Expr longest(Expr rows, Expr columns) const {
    return min(rows + std::min<int64_t>(highest, 0),
               columns - std::max<int64_t>(lowest, 0));
  }

  /// The padding in front of each packed diagonal.
  Expr indent(Expr diagonal, Expr rows, Expr columns) const {
    if (count() == 1)
      return node.index(0);
    Expr length = min(rows + min(diagonal, 0), columns - max(diagonal, 0));
    Expr isRight = select(diagonal > 0, node.boolean(isUpperRight),
                          node.boolean(isLowerRight));
    return select(isRight, longest(rows, columns) - length, 0);
  }

  Node &node;
  int64_t lowest = 0, highest = 0;
  bool isUpperRight, isLowerRight;
};
} // namespace

static Outputs matrixDiag(Node &node) {
  Band band(node, 1);
  Expr x = node.rankedAtLeast(0, band.packedRank());
  Exprs sizes = x.sizes();
  auto [leastRows, leastColumns] = band.leastSizes(sizes.back());
  Expr rows = max(leastRows, leastColumns), columns = rows, padding = x.like(0);
  if (node.op.getInputs().size() > 1) {
    Expr givenRows = node.integers(2, {}).front();
    Expr givenColumns = node.integers(3, {}).front();
    Expr isSquare = equal(givenRows, -1) & equal(givenColumns, -1);
    rows = select(equal(givenRows, -1), select(isSquare, rows, leastRows),
                  givenRows);
    columns = select(equal(givenColumns, -1),
                     select(isSquare, columns, leastColumns), givenColumns);
    node.check(equal(min(rows - leastRows, columns - leastColumns), 0),
               "the diagonals do not fit {} rows and {} columns",
               {rows, columns});
    padding = node.ranked(4, 0);
  }
  if (band.count() > 1)
    sizes[sizes.size() - 2] = node.index(band.count());
  return band.unpack(node.sized(0, sizes), rows, columns, padding);
}

static Outputs matrixDiagPart(Node &node) {
  Band band(node, 1);
  Expr x = node.rankedAtLeast(0, 2);
  band.checkFits(x.size(x.rank() - 2), x.size(x.rank() - 1));
  return band.pack(x, node.op.getInputs().size() > 1 ? node.ranked(2, 0)
                                                     : x.like(0));
}

static Outputs matrixSetDiag(Node &node) {
  Band band(node, 2);
  Expr x = node.rankedAtLeast(0, 2);
  Exprs sizes = x.sizes();
  Expr columns = sizes.pop_back_val(), rows = sizes.pop_back_val();
  band.checkFits(rows, columns);
  sizes.append(band.packedSizes(rows, columns));
  return band.unpack(node.sized(1, sizes), rows, columns, x);
}

void addDiagonalRules(RuleTable &table) {
  table.add("Diag", diag);
  table.add("DiagPart", diagPart);
  table.add("MatrixBandPart", bandPart);
  table.add("MatrixDiag", matrixDiag);
  table.add("MatrixDiagPart", matrixDiagPart);
  table.add("MatrixDiagPartV2", matrixDiagPart);
  table.add("MatrixDiagPartV3", matrixDiagPart);
  table.add("MatrixDiagV2", matrixDiag);
  table.add("MatrixDiagV3", matrixDiag);
  table.add("MatrixSetDiag", matrixSetDiag);
  table.add("MatrixSetDiagV2", matrixSetDiag);
  table.add("MatrixSetDiagV3", matrixSetDiag);
}

} // namespace mlir::graft::tf
