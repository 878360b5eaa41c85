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
  return isa<scf::WhileOp, scf::YieldOp, scf::ConditionOp, func::ReturnOp>(
      use.getOwner());
}

bool isBorrowed(Value array) {
  if (auto argument = dyn_cast<BlockArgument>(array))
    return isa<func::FuncOp>(argument.getOwner()->getParentOp());
  return isa<ConstantOp>(array.getDefiningOp());
}

/// The last op in the block of `array` that uses it, at any depth.
Operation *findLastUser(Value array) {
  Operation *last = nullptr;
  for (Operation *user : array.getUsers()) {
    user = array.getParentBlock()->findAncestorOpInBlock(*user);
    if (!last || last->isBeforeInBlock(user))
      last = user;
  }
  return last;
}

void countReferences(Value array) {
  Operation *last = findLastUser(array);
  bool usedInsideLast = llvm::any_of(array.getUsers(), [&](Operation *user) {
    return last->isProperAncestor(user);
  });

  bool owned = !isBorrowed(array);
  SmallVector<Operation *> retainers;
  for (OpOperand &use : array.getUses()) {
    if (!consumes(use))
      continue;
    if (owned && use.getOwner() == last && !usedInsideLast)
      owned = false;
    else
      retainers.push_back(use.getOwner());
  }

  ScalarBuilder b(array.getLoc(), array.getContext());
  for (Operation *user : retainers) {
    b.setInsertionPoint(user);
    RetainOp::create(b, array);
  }
  b.setInsertionPointAfterValue(array);
  // These name an array that already exists, whose owner may let go of it.
  if (isa_and_present<CastOp, arith::SelectOp>(array.getDefiningOp())) {
    Operation *retain = RetainOp::create(b, array);
    last = last ? last : retain;
  }
  if (owned) {
    if (last)
      b.setInsertionPointAfter(last);
    ReleaseOp::create(b, array);
  }
}

struct CountReferences : impl::CountReferencesPassBase<CountReferences> {
  using Base::Base;

  /// Moves `array` to the stack if it is small and only ever loaded from.
  static bool moveToStack(Value array, int64_t &bytesLeft) {
    if (!llvm::all_of(array.getUsers(), llvm::IsaPred<LoadOp>))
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
