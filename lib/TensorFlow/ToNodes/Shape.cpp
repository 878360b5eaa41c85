#include "Emitter.h"

#include "graft/Dialect/TG/IR/Sizes.h"

namespace mlir::graft::tf {

static Expr measure(tg::DimOp op, Emitter &b) {
  Expr x = b.wrap(op.getInput());
  return b
      .node("Shape", {x}, RankedTensorType::get(x.rank(), b.ops.getI64Type()))
      .gather(b.index(op.getAxis()), 0);
}

static Expr reshape(tg::ReshapeOp op, Emitter &b) {
  return b.node("Reshape",
                {op.getInput(), b.vector(b.wrapAll(op.getMixedSizes()))},
                op.getType());
}

static Expr broadcast(tg::BroadcastToOp op, Emitter &b) {
  Expr x = b.wrap(op.getInput());
  Exprs sizes = b.wrapAll(op.getMixedSizes());
  int64_t rank = std::ssize(sizes);
  if (x.rank() == 0)
    return b.node("Fill", {b.vector(sizes), x}, op.getType());
  if (rank <= kMaxBroadcastRank)
    return b.node("BroadcastTo", {x, b.vector(sizes)}, op.getType());

  // The kernel merges the axes on either side of the one that grows.
  x = x.expand(llvm::to_vector(llvm::seq(rank - x.rank())));
  Exprs reached = x.sizes();
  tg::Shape shape(x.shape());
  for (int64_t axis : llvm::seq(rank)) {
    if (tg::isSizeOf(Value(sizes[axis]), x, axis))
      continue;
    reached[axis] = sizes[axis];
    shape[axis] = op.getType().getDimSize(axis);
    x = b.node("BroadcastTo", {x, b.vector(reached)},
               op.getType().clone(shape));
  }
  return x;
}

static Expr count(tg::IotaOp op, Emitter &b) {
  return b.node("Range",
                {b.index(0), b.wrapAll(op.getMixedSizes()).front(), b.index(1)},
                op.getType());
}

static Expr transpose(tg::TransposeOp op, Emitter &b) {
  return b.node("Transpose", {op.getInput(), b.vector(op.getPermutation())},
                op.getType());
}

static Expr ensureShape(tg::EnsureShapeOp op, Emitter &b) {
  Type given = op.getInput().getType();
  if (tg::meetTypes(given, op.getType()) == given)
    return b.wrap(op.getInput());
  return b.node("EnsureShape", op.getInput(), op.getType(),
                {{"shape", getShapeOf(op.getType())}});
}

void addShapeExports(ExportRules &rules) {
  rules.add(broadcast);
  rules.add(count);
  rules.add(ensureShape);
  rules.add(measure);
  rules.add(reshape);
  rules.add(transpose);
}

} // namespace mlir::graft::tf
