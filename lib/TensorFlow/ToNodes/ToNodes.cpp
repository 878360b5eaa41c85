#include "graft/TensorFlow/ToNodes/Passes.h"

#include "Emitter.h"
#include "Stages.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_TONODESPASS
#include "graft/TensorFlow/ToNodes/Passes.h.inc"

/// Assert shows its data in a row, so the message is cut at its gaps.
static Exprs assertion(tg::AssertOp op, Emitter &b) {
  SmallVector<Value> inputs{op.getCondition()};
  auto addText = [&](StringRef text) {
    auto type = RankedTensorType::get({}, b.ops.getType<tg::StringType>());
    if (!text.empty())
      inputs.push_back(b.node("Const", {}, type,
                              {{"value", DenseElementsAttr::get(type, text)}}));
  };
  StringRef rest = op.getMessage();
  // TensorFlow says so itself.
  rest.consume_front("assertion failed: ");
  for (Value value : op.getValues()) {
    auto [before, after] = rest.split("{}");
    addText(before.trim());
    inputs.push_back(value);
    rest = after;
  }
  addText(rest.trim());
  if (inputs.size() == 1)
    inputs.push_back(op.getCondition());
  SmallVector<Type> dtypes =
      llvm::map_to_vector(ValueRange(inputs).drop_front().getTypes(), getDType);
  b.nodeOp("Assert", inputs, {},
           {{"T", b.ops.getTypeArrayAttr(dtypes)},
            {"summarize", b.ops.getI64IntegerAttr(op.getSummarize())}});
  return {};
}

static ExportRules collectRules() {
  ExportRules rules;
  rules.add(assertion);
  addElementwiseExports(rules);
  addIndexingExports(rules);
  addLinearAlgebraExports(rules);
  addRandomExports(rules);
  addReductionExports(rules);
  addSearchExports(rules);
  addShapeExports(rules);
  return rules;
}

static bool isDead(Operation *op) {
  if (!op->use_empty() || isNamed(op))
    return false;
  return isa<tg::NodeOp>(op) ? !isStateful(op) : isOpTriviallyDead(op);
}

/// Goes backwards, so that a rule sees typed operands, and what it builds is
/// rewritten next.
static LogicalResult applyRules(Block &block, const ExportRules &rules) {
  for (Operation *next = block.getTerminator(), *op;
       (op = next->getPrevNode());) {
    if (isDead(op)) {
      op->erase();
      continue;
    }
    if (isa<tg::CaseOp, tg::ConstantOp, tg::IfOp, tg::NodeOp, tg::WhileOp>(
            op)) {
      for (Region &region : op->getRegions())
        if (failed(applyRules(region.front(), rules)))
          return failure();
      next = op;
      continue;
    }
    ExportRules::Rule rule = rules.find(op);
    if (!rule)
      return emitError(op->getLoc())
             << "TensorFlow has nothing for " << op->getName()
             << "; export what --emit=tg gives";
    Emitter b(op);
    SmallVector<Value> results(ArrayRef<Expr>(rule(op, b)));
    if (b.hasFailed())
      return failure();
    op->replaceAllUsesWith(results);
    op->erase();
  }
  return success();
}

static LogicalResult checkPorts(func::FuncOp function) {
  auto areTensors = [](TypeRange types) {
    return llvm::all_of(types, llvm::IsaPred<TensorType>);
  };
  if (function.getBody().hasOneBlock() &&
      areTensors(function.getArgumentTypes()) &&
      areTensors(function.getResultTypes()))
    return success();
  return emitError(function.getLoc())
         << "to be exported, @" << function.getName()
         << " needs a body of one block, and tensors for its ports";
}

namespace {

struct ToNodesPass : impl::ToNodesPassBase<ToNodesPass> {
  LogicalResult rewrite(func::FuncOp function) {
    static const ExportRules rules = collectRules();
    OpPassManager simplify(func::FuncOp::getOperationName());
    simplify.addPass(createCanonicalizerPass());
    return failure(
        failed(checkPorts(function)) || failed(threadState(function)) ||
        failed(runPipeline(simplify, function)) ||
        failed(exportLists(function)) || failed(exportPorts(function)) ||
        failed(applyRules(function.front(), rules)));
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto functions = llvm::to_vector(module.getOps<func::FuncOp>());
    if (functions.empty())
      return;
    if (!module.getOps<tg::GraphOp>().empty()) {
      emitError(module.getLoc()) << "the module has both a tg.graph and typed "
                                    "functions; keep one or the other";
      return signalPassFailure();
    }
    for (func::FuncOp function : functions)
      if (failed(rewrite(function)))
        return signalPassFailure();
    writeGraph(module);
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (isa<func::FuncOp, tg::SignatureOp, tg::VariableOp>(op))
        op.erase();
  }
};

} // namespace
} // namespace mlir::graft::tf
