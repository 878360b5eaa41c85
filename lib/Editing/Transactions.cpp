// What an editor does when an edit ends: check it, and then keep or undo it.

#include "FactCache.h"
#include "Structure.h"
#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/Editing/Nodes.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "mlir/IR/Verifier.h"

namespace mlir::graft::edit {

void Editor::begin() { savepoints.push_back(undoLog.size()); }

void Editor::onRollBack(std::function<void()> undo) {
  if (!savepoints.empty())
    undoLog.push_back(std::move(undo));
}

void Editor::onCommit(std::function<void()> change) {
  lastChanges.push_back(std::move(change));
  onRollBack([this] { lastChanges.pop_back(); });
}

void Editor::rollBack() {
  for (size_t end = savepoints.pop_back_val(); undoLog.size() > end;) {
    undoLog.back()();
    undoLog.pop_back();
  }
  if (savepoints.empty())
    changed.clear();
}

LogicalResult Editor::commit() {
  if (savepoints.size() > 1) {
    savepoints.pop_back();
    return success();
  }
  if (failed(check())) {
    structure->reject();
    rollBack();
    return failure();
  }
  structure->accept();
  savepoints.clear();
  undoLog.clear();
  changed.clear();
  dropStaleShapes();
  for (const auto &change : std::exchange(lastChanges, {}))
    change();
  return success();
}

static LogicalResult checkVisibility(OpOperand &use) {
  Operation *user = use.getOwner();
  Block *source = use.get().getParentBlock();
  if (getBody(source) == getBody(user->getBlock()) &&
      source->findAncestorOpInBlock(*user))
    return success();
  Operation *owner = source->getParentOp();
  InFlightDiagnostic diag = emitError(user->getLoc())
                            << "the edit would make an edge out of ";
  if (auto function = dyn_cast<FunctionOpInterface>(owner))
    diag << "the function '" << function.getName() << "'";
  else
    diag << "the " << owner->getName().stripDialect() << " '" << getName(owner)
         << "'";
  return diag << ": '" << getName(use.get()) << "' -> '" << getName(user)
              << "'; only results leave it";
}

static bool changesState(Operation *op) {
  auto stopAtUse = [](MemoryEffectOpInterface inner) {
    return inner.hasNoEffect() || isa<tg::AssertOp>(inner)
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return op->walk(stopAtUse).wasInterrupted();
}

/// Only their order says what random draws and the ops on a mutable list do.
static LogicalResult checkOrderOfEffects(ArrayRef<Operation *> before,
                                         ArrayRef<Operation *> after) {
  for (auto [passed, moved] :
       llvm::zip_equal(llvm::filter_to_vector(before, changesState),
                       llvm::filter_to_vector(after, changesState)))
    if (passed != moved)
      return emitError(moved->getLoc())
             << "the edit would run this ahead of '" << getName(passed)
             << "', and both have effects; make the edit on the graph's nodes";
  return success();
}

/// Moves typed ops ahead of their users, and infers their types again.
LogicalResult Editor::checkSequence(Block *body) {
  WalkResult sorting = body->getParentOp()->walk([&](Block *block) {
    Ops ops = llvm::to_vector(llvm::make_pointer_range(*block));
    FailureOr<Ops> sorted = sortOrReportCycle(ops);
    if (failed(sorted) || failed(checkOrderOfEffects(ops, *sorted)))
      return WalkResult::interrupt();
    auto arrange = [block](ArrayRef<Operation *> order) {
      for (Operation *op : order)
        op->moveBefore(block, block->end());
    };
    arrange(*sorted);
    onRollBack([arrange, ops] { arrange(ops); });
    return WalkResult::advance();
  });
  if (sorting.wasInterrupted())
    return failure();

  body->walk([&](InferTypeOpInterface op) {
    SmallVector<Type> types;
    if (failed(op.inferReturnTypes(
            getContext(), op->getLoc(), op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), types)))
      return;
    for (auto [result, type] : llvm::zip(op->getResults(), types)) {
      Type stated = result.getType();
      if (!tg::areCompatible(stated, type))
        continue;
      onRollBack([result, stated]() mutable { result.setType(stated); });
      result.setType(tg::meetTypes(stated, type));
    }
  });
  auto function = cast<func::FuncOp>(body->getParentOp());
  onRollBack([function, type = function.getFunctionType()]() mutable {
    function.setType(type);
  });
  tf::updateResultTypes(function);
  return verify(function);
}

LogicalResult Editor::check() {
  llvm::MapVector<Block *, Ops> byBody;
  for (Operation *op : changed) {
    if (isDeleted(op))
      continue;
    for (OpOperand &use : op->getOpOperands())
      if (failed(checkVisibility(use)))
        return failure();
    if (auto node = dyn_cast<tg::NodeOp>(op); node && failed(checkInputs(node)))
      return failure();
    byBody[getBody(op->getBlock())].push_back(op);
  }
  for (auto &[body, ops] : byBody)
    if (failed(isGraph(body) ? structure->check(body, ops)
                             : checkSequence(body)))
      return failure();
  return success();
}

void Editor::dropStaleShapes() {
  while (!distrusted.empty()) {
    Operation *op = distrusted.pop_back_val();
    if (isDeleted(op) || !undeclared.insert(op).second)
      continue;
    if (isa<tg::ReturnOp>(op))
      module.walk([&](tg::NodeOp node) {
        if (mayCallFunctions(node))
          distrusted.push_back(node);
      });
    auto node = dyn_cast<tg::NodeOp>(op);
    if (!node)
      continue;
    if (node.getNodeAttrs().contains(kOutputShapesAttr)) {
      NamedAttrList attrs(node.getNodeAttrs());
      attrs.erase(kOutputShapesAttr);
      node.setNodeAttrsAttr(attrs.getDictionary(getContext()));
      facts->refresh(node);
    }
    for (Value output : node.getOutputs())
      llvm::append_range(distrusted, output.getUsers());
  }
}

} // namespace mlir::graft::edit
