#include "Frames.h"
#include "Schedule.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_RAISEDATAFLOWPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

/// Checks the nodes that raising takes apart, so that it need not.
static LogicalResult checkPorts(tg::NodeOp node) {
  static constexpr StringRef kDataflowOps[] = {
      "Enter", "Exit",          "Identity", "LoopCond",
      "Merge", "NextIteration", "Switch"};
  if (llvm::none_of(kDataflowOps,
                    [&](StringRef op) { return isNode(node, op); }))
    return success();
  bool isMerge = isNode(node, "Merge");
  bool isSwitch = isNode(node, "Switch");
  size_t actual = node.getInputs().size();
  size_t inputs = isSwitch ? 2 : 1;
  size_t outputs = isMerge || isSwitch ? 2 : 1;
  if ((actual == inputs || (isMerge && actual > 0)) &&
      node.getOutputs().size() == outputs)
    return success();
  return emitError(node.getLoc())
         << "this " << node.getOpType() << " has " << actual << " inputs and "
         << node.getOutputs().size() << " outputs, but needs " << inputs
         << " and " << outputs;
}

static void dropControlEdges(func::FuncOp function) {
  function.walk([](tg::NodeOp node) {
    node->eraseOperands(node.getInputs().size(),
                        node.getControlInputs().size());
  });
  function.walk([](tg::NodeOp node) {
    if (!node.getControlOutput())
      return;
    tg::NodeOp plain = rebuildNode(node, node.getOutputs().getTypes());
    node.getOutputs().replaceAllUsesWith(plain.getResults());
    node.erase();
  });
}

/// One that is marked stays, unused, to keep its input alive.
static void bypassIdentities(func::FuncOp function) {
  function.walk([](tg::NodeOp node) {
    if (!isNode(node, "Identity"))
      return;
    Value source = lookThroughIdentity(node.getResult(0));
    if (source == node.getResult(0))
      return;
    node.getResult(0).replaceAllUsesWith(source);
    if (!node->hasAttr(kKeepAttr))
      node.erase();
  });
}

/// Makes results of the values that `op` defines and later ops use.
static void yieldEscapingValues(tg::IfOp op) {
  OpBuilder builder(op.getContext());
  auto escapes = [&](OpOperand &use) {
    return !op->isAncestor(use.getOwner());
  };
  SmallVector<Value> escaping;
  for (Region *branch : op.getRegions()) {
    for (Operation &inner : branch->front()) {
      // A constant must stay one, since it may be an axis or a shape.
      if (isNode(&inner, "Const") && llvm::any_of(inner.getUses(), escapes)) {
        builder.setInsertionPointAfter(op);
        inner.replaceUsesWithIf(builder.clone(inner)->getResults(), escapes);
      }
      for (Value value : inner.getResults())
        if (llvm::any_of(value.getUses(), escapes))
          escaping.push_back(value);
    }
  }
  if (escaping.empty())
    return;

  auto types = llvm::to_vector(op.getResultTypes());
  llvm::append_range(types, ValueRange(escaping).getTypes());
  tg::IfOp wider = rebuildIf(op, types);
  unsigned firstNew = op.getNumResults();
  op.replaceAllUsesWith(wider.getResults().take_front(firstNew));
  op.erase();
  op = wider;

  auto anyShape = tg::ShapeAttr::get(op.getContext(), /*ranked=*/false, {});
  for (auto [value, result] :
       llvm::zip_equal(escaping, op.getResults().drop_front(firstNew))) {
    value.replaceUsesWithIf(result, escapes);
    for (tg::YieldOp yield : {op.getThenYield(), op.getElseYield()}) {
      builder.setInsertionPoint(yield);
      Type type = getElementTypeOrSelf(value);
      yield.getValuesMutable().append(
          yield->getBlock() == value.getParentBlock()
              ? value
              : createNode(
                    builder, value.getLoc(), "FakeParam", {}, type,
                    {{"dtype", TypeAttr::get(type)}, {"shape", anyShape}}));
    }
  }
}

/// Moves the body to a func.func, as it is but for the terminator.
static func::FuncOp convertSignature(tg::FunctionOp source) {
  OpBuilder builder(source);
  auto function = func::FuncOp::create(
      builder, source.getLoc(), source.getSymName(), source.getFunctionType(),
      nullptr, source.getArgAttrsAttr(), source.getResAttrsAttr());
  function->setDiscardableAttrs(source->getDiscardableAttrDictionary());
  function.getBody().takeBody(source.getRegion());
  source.erase();
  auto terminator = cast<tg::ReturnOp>(function.front().back());
  builder.setInsertionPoint(terminator);
  func::ReturnOp::create(builder, terminator.getLoc(), terminator.getInputs());
  terminator.erase();
  return function;
}

static LogicalResult raise(tg::FunctionOp source) {
  for (auto node : source.getOps<tg::NodeOp>()) {
    if (failed(checkPorts(node)))
      return failure();
    if (Value control = node.getControlOutput();
        control && !control.use_empty())
      node->setDiscardableAttr(kKeepAttr, UnitAttr::get(node.getContext()));
  }

  func::FuncOp function = convertSignature(source);
  if (failed(raiseFrames(function.front())) ||
      failed(schedule(function.front())))
    return failure();
  dropControlEdges(function);
  bypassIdentities(function);
  function.walk(yieldEscapingValues);
  updateResultTypes(function);
  return success();
}

namespace {

struct RaiseDataflowPass : impl::RaiseDataflowPassBase<RaiseDataflowPass> {
  void runOnOperation() override {
    for (tg::FunctionOp function :
         llvm::to_vector(getOperation().getOps<tg::FunctionOp>()))
      if (failed(raise(function)))
        return signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tf
