#include "Node.h"

namespace mlir::graft::tf {

/// Swaps the last two axes if the attribute `flag` is set.
static Expr transposeIf(Node &node, StringRef flag, Expr matrices) {
  int64_t rank = matrices.rank();
  if (!node.boolAttr(flag) || rank < 2)
    return matrices;
  auto permutation = llvm::to_vector(llvm::seq(rank));
  std::swap(permutation[rank - 2], permutation[rank - 1]);
  return matrices.transpose(permutation);
}

static Outputs matMul(Node &node) {
  return apply<tg::MatMulOp>(
      transposeIf(node, "transpose_a", node.ranked(0, 2)),
      transposeIf(node, "transpose_b", node.ranked(1, 2)));
}

Expr adjointIf(Node &node, StringRef flag, Expr matrices) {
  return transposeIf(node, flag,
                     node.boolAttr(flag) ? conj(matrices) : matrices);
}

static Outputs batchMatMulV2(Node &node) {
  Type type = node.resultType();
  return apply<tg::MatMulOp>(adjointIf(node, "adj_x", node[0].cast(type)),
                             adjointIf(node, "adj_y", node[1].cast(type)));
}

/// The first version does not broadcast.
static Outputs batchMatMul(Node &node) {
  Expr x = node[0], y = node.ranked(1, x.rank());
  for (int64_t axis = 0; axis < x.rank() - 2; ++axis)
    node.check(equal(x.size(axis), y.size(axis)),
               "the batch sizes {} and {} differ",
               {x.size(axis), y.size(axis)});
  return batchMatMulV2(node);
}

static Outputs cross(Node &node) {
  Expr x = node.rankedAtLeast(0, 1), y = node.sameShape(node[1], x);
  int64_t last = x.rank() - 1;
  node.check(equal(x.size(last), 3),
             "Cross needs vectors of 3 elements but got {}", x.size(last));
  auto turn = [&](Expr vectors, int64_t places) {
    return vectors.gather((node.iota(node.index(3)) + places) % 3, last);
  };
  return turn(x, 1) * turn(y, 2) - turn(x, 2) * turn(y, 1);
}

void addLinearAlgebraRules(RuleTable &table) {
  table.add("BatchMatMul", batchMatMul);
  table.add("BatchMatMulV2", batchMatMulV2);
  table.add("BatchMatMulV3", batchMatMulV2);
  table.add("Cross", cross);
  table.add("Einsum", einsum);
  table.add("MatMul", matMul);
  table.add("SparseMatMul", [](Node &node) {
    return apply<tg::MatMulOp>(
        transposeIf(node, "transpose_a", node.ranked(0, 2).widen()),
        transposeIf(node, "transpose_b", node.ranked(1, 2).widen()));
  });
}

} // namespace mlir::graft::tf
