#include "Positions.h"

namespace mlir::graft::tf {

Expr topK(Expr x, Expr k) {
  return x.builder().create<tg::TopKOp>(Value(x), Value(k));
}

Expr sortOrder(Expr keys) { return topK(-1 - keys, keys.size(0)); }

Groups group(Expr rows) {
  Expr own = rows.builder().iota(rows.size(0));
  Expr found = apply<tg::FindOp>(rows, rows);
  // A row with NaN is found nowhere, and is a group of its own.
  Expr first = select(found < 0, own, found), isFirst = equal(first, own);
  return {nonzero(isFirst),
          scan(Reduction::sum, toIndex(isFirst), 0).gather(first, 0) - 1};
}

Expr takeColumn(Expr x, int64_t column) {
  ExprBuilder &builder = x.builder();
  int64_t last = x.rank() - 1;
  return x.sliceAlong(last, builder.index(column), builder.index(1))
      .squeeze(last);
}

Expr toOffsets(Expr coordinates, ArrayRef<Expr> sizes, OutOfRange outOfRange) {
  ExprBuilder &builder = coordinates.builder();
  Expr offsets = builder.index(0), isInside = builder.boolean(true);
  for (int64_t axis : llvm::seq(std::ssize(sizes))) {
    Expr index = takeColumn(toIndex(coordinates), axis);
    if (outOfRange == OutOfRange::Fail)
      builder.checkRange(index, sizes[axis],
                         "on axis " + Twine(axis) + ", index");
    else
      isInside = isInside & (index >= 0) & (index < sizes[axis]);
    offsets = offsets * sizes[axis] + index;
  }
  return select(isInside, offsets, -1)
      .broadcastTo(ArrayRef(coordinates.sizes()).drop_back());
}

Expr toCoordinates(Expr offsets, ArrayRef<Expr> sizes) {
  ExprBuilder &builder = offsets.builder();
  if (sizes.empty())
    return builder.index(0).broadcastTo({offsets.size(0), builder.index(0)});
  Exprs columns(sizes.size());
  for (size_t axis = sizes.size(); axis-- > 1;) {
    // There are no offsets into an empty axis, but the division is checked.
    Expr size = max(sizes[axis], 1);
    columns[axis] = (offsets % size).expand(1);
    offsets = offsets / size;
  }
  columns.front() = offsets.expand(1);
  return builder.concat(columns, 1);
}

Expr readRows(Node &node, unsigned input, Expr indices) {
  Exprs sizes = node.rankedAtLeast(input, indices.rank()).sizes();
  llvm::copy(indices.sizes(), sizes.begin());
  return node.sized(input, sizes).flatten(0, indices.rank());
}

OutOfRange readPolicy(Node &node) {
  if (!node.hasAttr("bad_indices_policy"))
    return OutOfRange::Fail;
  StringRef policy = node.stringAttr("bad_indices_policy");
  if (!llvm::is_contained({"", "DEFAULT", "ERROR", "IGNORE"}, policy))
    node.refuse() << "the bad_indices_policy '" << policy
                  << "' is not DEFAULT, ERROR or IGNORE";
  return policy == "IGNORE" ? OutOfRange::Drop : OutOfRange::Fail;
}

} // namespace mlir::graft::tf
