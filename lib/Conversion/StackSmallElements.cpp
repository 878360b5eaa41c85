#include "graft/Conversion/Passes.h"
#include "graft/Dialect/TG/Transforms/Expr.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft {

#define GEN_PASS_DEF_STACKSMALLELEMENTSPASS
#include "graft/Conversion/Passes.h.inc"

namespace {

/// Up to this size, copying an element costs less than giving it a buffer.
constexpr int64_t maxElements = 64;

/// Whether `value` is the number of trips that `loop` has made.
bool countsTrips(Value value, tg::WhileOp loop) {
  auto variable = dyn_cast<BlockArgument>(value);
  if (!variable || variable.getOwner() != loop.getBodyBlock())
    return false;
  unsigned index = variable.getArgNumber();
  auto next = loop.getYieldOp().getOperand(index).getDefiningOp<tg::AddOp>();
  return isZeroInteger(loop.getInits()[index]) && next &&
         next.getLhs() == variable && isOneInteger(next.getRhs());
}

/// The write that appends to a list on each trip, if the list starts empty, and
/// is only read, after the loop. Otherwise null.
tg::ListWriteOp matchRecord(tg::WhileOp loop, unsigned variable) {
  auto empty = loop.getInits()[variable].getDefiningOp<tg::ListCreateOp>();
  auto write =
      loop.getYieldOp().getOperand(variable).getDefiningOp<tg::ListWriteOp>();
  if (!empty || !write || !isa<tg::ListType>(empty.getType()))
    return nullptr;
  auto type = dyn_cast<RankedTensorType>(write.getElement().getType());
  auto isRead = [&](Operation *user) {
    return isa<tg::ListReadOp>(user) && user->getResult(0).getType() == type;
  };
  bool matches =
      type && type.hasStaticShape() && type.getNumElements() <= maxElements &&
      isZeroInteger(empty.getLength()) && !empty.getStaticShape() &&
      getConstantIntValue(empty.getLimit()) == -1 && write.getGrow() &&
      write.getList() == loop.getBody().getArgument(variable) &&
      write.getList().hasOneUse() && write->hasOneUse() &&
      loop.getCond().getArgument(variable).use_empty() &&
      countsTrips(write.getIndex(), loop) &&
      llvm::all_of(loop.getResult(variable).getUsers(), isRead);
  return matches ? write : nullptr;
}

void carryStacked(tg::WhileOp loop, unsigned variable, tg::ListWriteOp write) {
  ExprBuilder b(loop);
  RankedTensorType type = tg::getTensorType(write.getElement());
  Exprs sizes{b.index(0)};
  for (int64_t size : type.getShape())
    sizes.push_back(b.index(size));
  Expr none =
      b.index(0).cast(type.getElementType()).broadcastTo(sizes).loosen(0);
  loop->setOperand(variable, none);
  loop.setInvariant(variable, Value(none).getType());

  b.ops.setInsertionPoint(write);
  Expr stack = b.wrap(loop.getBody().getArgument(variable));
  write.replaceAllUsesWith(
      Value(b.concat({stack, b.wrap(write.getElement()).expand(0)}, 0)));
  write.erase();

  Value whole = loop.getResult(variable);
  for (Operation *read : llvm::to_vector(whole.getUsers())) {
    ExprBuilder at(read);
    Expr row =
        at.wrap(whole).sliceAlong(0, at.wrap(read->getOperand(1)), at.index(1));
    read->getResult(0).replaceAllUsesWith(row.squeeze(0));
    read->erase();
  }
}

struct StackSmallElements
    : impl::StackSmallElementsPassBase<StackSmallElements> {
  void runOnOperation() override {
    SmallVector<tg::WhileOp> loops;
    getOperation().walk([&](tg::WhileOp loop) { loops.push_back(loop); });
    for (tg::WhileOp loop : loops)
      for (unsigned variable : llvm::seq(loop.getNumResults()))
        if (tg::ListWriteOp write = matchRecord(loop, variable))
          carryStacked(loop, variable, write);
  }
};

} // namespace
} // namespace mlir::graft
