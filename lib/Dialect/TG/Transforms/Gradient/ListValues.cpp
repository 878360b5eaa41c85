#include "ListValues.h"

#include "Regions.h"

namespace mlir::graft::tg {

static bool isUpdate(Operation *op) {
  return isa<ListResizeOp, ListScatterOp, ListSplitOp, ListWriteOp>(op);
}

/// Makes the users of each update use the handle that it returns.
static void bypassUpdates(Operation *root) {
  root->walk([](Operation *op) {
    if (isUpdate(op) && isa<MutableListType>(op->getResult(0).getType()))
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
  });
}

static bool isInCondition(Operation *op) {
  for (; op->getParentOp(); op = op->getParentOp())
    if (isa<ConditionOp>(op->getBlock()->back()))
      return true;
  return false;
}

static bool canFollow(Value handle) {
  return llvm::all_of(handle.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    return use.getOperandNumber() == 0 &&
           (isUpdate(user) ? !isInCondition(user)
                           : isa<ListConcatOp, ListElementSizeOp, ListGatherOp,
                                 ListHoldsOp, ListLengthOp, ListReadOp>(user));
  });
}

/// Gives the users of `handle` in `block` the list's value, which starts as
/// `list`. Returns its last value.
static Value thread(Block *block, Value handle, Value list) {
  // For each op that uses the handle at any depth, whether it updates it.
  DenseMap<Operation *, bool> updates;
  for (Operation *user : handle.getUsers())
    if (Operation *op = block->findAncestorOpInBlock(*user))
      updates[op] |= isUpdate(user);
  auto users = llvm::to_vector(llvm::make_first_range(updates));
  llvm::sort(users, std::mem_fn(&Operation::isBeforeInBlock));

  for (Operation *op : users) {
    if (!updates[op]) {
      op->walk([&](Operation *user) { user->replaceUsesOfWith(handle, list); });
      continue;
    }
    if (auto loop = dyn_cast<WhileOp>(op)) {
      op = loop = appendVariables(loop, list);
      thread(loop.getCondBlock(), handle, loop.getCond().getArguments().back());
      OpOperand &next = loop.getYieldOp()->getOpOperands().back();
      next.set(thread(loop.getBodyBlock(), handle, next.get()));
    } else if (isConditional(op)) {
      op = appendResults(op, list.getType());
      for (Region &branch : op->getRegions())
        appendYielded(&branch.front(), thread(&branch.front(), handle, list));
    } else {
      op->setOperand(0, list);
      op->getResult(0).setType(list.getType());
    }
    list = op->getResults().back();
  }
  return list;
}

void convertMutableLists(Operation *root) {
  bypassUpdates(root);
  SmallVector<ListCreateOp> handles;
  root->walk([&](ListCreateOp op) {
    if (isa<MutableListType>(op.getType()) && canFollow(op))
      handles.push_back(op);
  });
  for (ListCreateOp handle : handles) {
    OpBuilder builder(handle);
    Value list = ListCreateOp::create(
        builder, handle.getLoc(), builder.getType<ListType>(),
        handle.getLength(), handle.getLimit(), handle.getShape(),
        handle.getStaticShapeAttr());
    thread(handle->getBlock(), handle, list);
    handle.erase();
  }
}

} // namespace mlir::graft::tg
