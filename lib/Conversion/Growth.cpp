#include "Growth.h"

#include "graft/Conversion/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::graft {

#define GEN_PASS_DEF_LEADWITHGROWTHPASS
#include "graft/Conversion/Passes.h.inc"

/// Whether the result of `op` starts with the elements of its first operand.
static bool extendsFirstOperand(Operation *op) {
  return isa_and_present<tg::ConcatOp, tg::EnsureShapeOp>(op);
}

static bool comesFromEarlierTrip(Value value) {
  while (extendsFirstOperand(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  if (!value.getParentRegion()->getParentOfType<tg::WhileOp>())
    return false;
  Operation *op = value.getDefiningOp();
  return !op || op->getNumRegions() > 0;
}

static bool goesToLaterTrip(Value value) {
  return llvm::any_of(value.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    return isa<tg::YieldOp, tg::WhileOp>(user) ||
           (extendsFirstOperand(user) && use.getOperandNumber() == 0 &&
            goesToLaterTrip(user->getResult(0)));
  });
}

bool growsLoopVariable(tg::ConcatOp op) {
  Value head = op.getInputs().front();
  return op.getInputs().size() > 1 &&
         tg::getTensorType(head).isDynamicDim(op.getAxis()) &&
         comesFromEarlierTrip(head) && goesToLaterTrip(op);
}

namespace {

/// The concatenation that gives the next value of `variable` from its last.
tg::ConcatOp findGrowth(tg::WhileOp loop, unsigned variable) {
  auto concat =
      loop.getYieldOp()->getOperand(variable).getDefiningOp<tg::ConcatOp>();
  bool grows =
      concat && growsLoopVariable(concat) &&
      concat.getInputs().front() == loop.getBodyBlock()->getArgument(variable);
  return grows ? concat : nullptr;
}

/// A trip that reads all of a tensor costs as much as a copy anyway, and reads
/// fastest along the last axis.
bool gainsFromTransposing(tg::ConcatOp concat) {
  ArrayRef<int64_t> shape = concat.getType().getShape();
  if (tg::multiplySizes(shape.take_front(concat.getAxis())) == 1)
    return false;
  auto readsLittle = [&](Operation *user) {
    return user == concat ||
           isa<tg::DimOp, tg::GatherOp, tg::SliceOp, tg::YieldOp>(user);
  };
  return tg::multiplySizes(shape.drop_front(concat.getAxis() + 1)) != 1 ||
         (llvm::all_of(concat->getUsers(), readsLittle) &&
          llvm::all_of(concat.getInputs().front().getUsers(), readsLittle));
}

void carryTransposed(tg::WhileOp loop, unsigned variable, tg::ConcatOp concat) {
  auto order = llvm::to_vector(llvm::seq(concat.getType().getRank()));
  std::rotate(order.begin(), order.begin() + concat.getAxis(),
              order.begin() + concat.getAxis() + 1);
  SmallVector<int64_t> back = invertPermutationVector(order);
  ImplicitLocOpBuilder b(concat.getLoc(), loop);
  OpOperand &init = loop->getOpOperand(variable);
  init.set(tg::TransposeOp::create(b, init.get(), order));

  RankedTensorType type = tg::getTensorType(loop.getResult(variable));
  loop.setInvariant(
      variable, type.clone(applyPermutation(type.getShape(), ArrayRef(order))));
  Value carried = loop.getBodyBlock()->getArgument(variable);
  for (Value value : {Value(loop.getCondBlock()->getArgument(variable)),
                      carried, loop.getResult(variable)}) {
    b.setInsertionPointAfterValue(value);
    auto restored = tg::TransposeOp::create(b, value, back);
    value.replaceAllUsesExcept(restored, restored);
  }

  b.setInsertionPoint(concat);
  SmallVector<Value> parts{carried};
  for (Value part : concat.getInputs().drop_front())
    parts.push_back(tg::TransposeOp::create(b, part, order));
  Value grown = tg::ConcatOp::create(b, parts, int64_t{0});
  loop.getYieldOp()->setOperand(variable, grown);
  concat.replaceAllUsesWith(
      tg::TransposeOp::create(b, grown, back).getResult());
  concat.erase();
}

struct LeadWithGrowth : impl::LeadWithGrowthPassBase<LeadWithGrowth> {
  void runOnOperation() override {
    getOperation().walk([](tg::WhileOp loop) {
      for (unsigned variable : llvm::seq(loop.getNumResults()))
        if (tg::ConcatOp concat = findGrowth(loop, variable);
            concat && gainsFromTransposing(concat))
          carryTransposed(loop, variable, concat);
    });
  }
};

} // namespace
} // namespace mlir::graft
