#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Kernels/Passes.h"
#include "graft/Support/ScalarBuilder.h"
#include "graft/Support/Storage.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DEF_COUNTREFERENCESPASS
#include "graft/Kernels/Passes.h.inc"

namespace {

/// Past this size the pool's cost is lost in the work of filling the array.
constexpr int64_t maxStackArrayBytes = 4096;

/// Whether the user takes over a reference to its operand.
bool consumes(OpOperand &use) {
  if (auto call = dyn_cast<UseListOp>(use.getOwner()))
    return call.isUpdate() && use.getOperandNumber() == 0;
  return isa<RoutineOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp,
             func::ReturnOp>(use.getOwner());
}

bool isBorrowed(Value array) {
  if (auto argument = dyn_cast<BlockArgument>(array))
    return isa<func::FuncOp>(argument.getOwner()->getParentOp());
  return isa<ConstantOp>(array.getDefiningOp());
}

using Uses = SmallVector<OpOperand *>;

Operation *getUserIn(Block *block, OpOperand *use) {
  return block->findAncestorOpInBlock(*use->getOwner());
}

/// Gives a reference of its own to each of `uses` that takes one.
void retainFor(ArrayRef<OpOperand *> uses) {
  for (OpOperand *use : uses) {
    if (!consumes(*use))
      continue;
    ScalarBuilder b(use->getOwner());
    RetainOp::create(b, use->get());
  }
}

/// Disposes of the reference to `array` that `block` holds at `start`. `uses`
/// are all of those within the block.
void handOver(Value array, Block *block, Block::iterator start, Uses uses) {
  ScalarBuilder b(array.getLoc(), block, start);
  if (uses.empty()) {
    ReleaseOp::create(b, array);
    return;
  }
  Operation *last = getUserIn(block, uses.front());
  for (OpOperand *use : uses)
    if (Operation *user = getUserIn(block, use); last->isBeforeInBlock(user))
      last = user;
  auto *firstOfLast =
      std::partition(uses.begin(), uses.end(), [&](OpOperand *use) {
        return getUserIn(block, use) != last;
      });
  ArrayRef<OpOperand *> inLast(firstOfLast, uses.end());
  retainFor(ArrayRef(uses).drop_back(inLast.size()));

  // The branch that is taken gets it, and so may update the array in place.
  if (isa<scf::IfOp, scf::IndexSwitchOp>(last) && last->getNumResults() > 0) {
    for (Region &branch : last->getRegions())
      handOver(array, &branch.front(), branch.front().begin(),
               llvm::filter_to_vector(inLast, [&](OpOperand *use) {
                 return branch.isAncestor(use->getOwner()->getParentRegion());
               }));
    return;
  }
  if (llvm::all_of(inLast, [&](OpOperand *use) {
        return use->getOwner() == last && consumes(*use);
      })) {
    retainFor(inLast.drop_front());
    return;
  }
  retainFor(inLast);
  // A result of `last` may name the same array, and must take its reference
  // first.
  while (isa_and_present<RetainOp>(last->getNextNode()))
    last = last->getNextNode();
  b.setInsertionPointAfter(last);
  ReleaseOp::create(b, array);
}

void countReferences(Value array) {
  Uses uses = llvm::to_vector(llvm::make_pointer_range(array.getUses()));
  if (isBorrowed(array))
    return retainFor(uses);
  ScalarBuilder b(array.getLoc(), array.getContext());
  b.setInsertionPointAfterValue(array);
  // These name an array that already exists, whose owner may let go of it.
  if (isa_and_present<CastOp, arith::SelectOp>(array.getDefiningOp()))
    RetainOp::create(b, array);
  handOver(array, b.getBlock(), b.getInsertionPoint(), uses);
}

struct CountReferences : impl::CountReferencesPassBase<CountReferences> {
  using Base::Base;

  /// Moves `array` to the stack if it is small and only ever loaded from.
  static bool moveToStack(Value array, int64_t &bytesLeft) {
    if (isa<ListType>(getElementType(array)) ||
        !llvm::all_of(array.getUsers(), llvm::IsaPred<LoadOp>))
      return false;
    auto kernel = array.getDefiningOp<GenerateOp>();
    auto list = array.getDefiningOp<FromElementsOp>();
    std::optional<int64_t> count;
    if (kernel)
      count = getConstantProduct(kernel.getExtents());
    else if (list)
      count = list.getElements().size();
    int64_t elementBytes = getStorageBytes(getElementType(array));
    if (!count || *count == 0 ||
        *count > std::min(bytesLeft, maxStackArrayBytes) / elementBytes)
      return false;
    bytesLeft -= *count * elementBytes;
    if (kernel)
      kernel.setStack(true);
    else
      list.setStack(true);
    return true;
  }

  void runOnOperation() override {
    Values arrays;
    // Inner blocks come first, so loops get the first claim on the stack.
    getOperation().walk([&](Block *block) {
      // Within a kernel an array is only an address.
      if (block->getParent()->getParentOfType<GenerateOp>())
        return;
      llvm::copy_if(block->getArguments(), std::back_inserter(arrays), isArray);
      for (Operation &op : *block)
        llvm::copy_if(op.getResults(), std::back_inserter(arrays), isArray);
    });
    int64_t bytesLeft = stackBytes;
    for (Value array : arrays)
      if (!moveToStack(array, bytesLeft))
        countReferences(array);
  }
};

} // namespace
} // namespace mlir::graft::kernel
