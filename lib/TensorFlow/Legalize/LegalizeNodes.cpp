#include "Node.h"
#include "graft/Dialect/TG/Transforms/ShapeRefinement.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "graft/TensorFlow/OpTable.h"

#include <map>

namespace mlir::graft::tf {

#define GEN_PASS_DEF_LEGALIZENODESPASS
#include "graft/TensorFlow/Legalize/Passes.h.inc"

static const RuleTable &getRules() {
  static const RuleTable rules = [] {
    RuleTable table;
    addCheckRules(table);
    addElementwiseRules(table);
    addIndexingRules(table);
    addLinearAlgebraRules(table);
    addReductionRules(table);
    addShapeRules(table);
    addWindowRules(table);
    return table;
  }();
  return rules;
}

/// Whether each result of `node` is the input in the same position.
static bool isIdentity(tg::NodeOp node) {
  return llvm::is_contained({"Identity", "IdentityN", "NoOp",
                             "PlaceholderWithDefault", "PreventGradient",
                             "Snapshot", "StopGradient"},
                            node.getOpType());
}

static bool isSupportedElement(Type type) {
  return getElementTypeOrSelf(type).isIntOrFloat();
}

/// Whether `node` is what a branch yields for a result that is never read.
static bool isFiller(tg::NodeOp node) {
  return node && node.getOpType() == "FakeParam";
}

/// Whether it is for the users of `node` to make something of it: a filler, or
/// text, which is no tensor in compiled code but may be an assertion's message.
static bool isLeftToUsers(tg::NodeOp node) {
  return isFiller(node) ||
         (node && node.getOpType() == "Const" &&
          isa<tg::StringType>(getElementTypeOrSelf(node->getResult(0))));
}

//===----------------------------------------------------------------------===//
// Checks before
//===----------------------------------------------------------------------===//

static LogicalResult verifyOpsAreSupported(func::FuncOp function) {
  std::map<StringRef, SmallVector<tg::NodeOp>> unsupported;
  function.walk([&](tg::NodeOp node) {
    if (!isIdentity(node) && !isFiller(node) &&
        !getRules().find(node.getOpType()))
      unsupported[node.getOpType()].push_back(node);
  });
  if (unsupported.empty())
    return success();
  InFlightDiagnostic error = emitError(function.getLoc(), "unsupported ops: ");
  llvm::interleaveComma(unsupported, error, [&](auto entry) {
    auto &[opType, nodes] = entry;
    error << opType << " (node '" << nodes.front().getNodeName() << "'";
    if (nodes.size() > 1)
      error << " and " << nodes.size() - 1 << " more";
    error << ")";
  });
  return error << "; use --inputs and --outputs to compile a part of the graph "
                  "without them";
}

static LogicalResult verifyArguments(func::FuncOp function) {
  LogicalResult outcome = success();
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes())) {
    auto attr = function.getArgAttrOfType<StringAttr>(index, "tg.name");
    std::string name = attr ? attr.str() : std::to_string(index);
    if (!isa<TensorType>(type) || !isSupportedElement(type))
      outcome = emitError(function.getLoc())
                << "input '" << name << "' is " << type
                << ", but only tensors of real numbers and bools are supported";
    else if (!isa<RankedTensorType>(type))
      outcome = emitError(function.getLoc())
                << "the rank of input '" << name
                << "' is unknown; add --input-shape=" << name
                << "=SHAPE, where SHAPE is like 1x?x3, or scalar";
  }
  return outcome;
}

/// Checks what every rule takes for granted.
static LogicalResult verifySignature(tg::NodeOp node) {
  const OpSignature *signature = OpSignature::find(node.getOpType());
  std::optional<Ports> inputs = signature->getInputs(node.getNodeAttrs());
  std::optional<Ports> outputs = signature->getOutputs(node.getNodeAttrs());
  if (!node.getControlInputs().empty() || node.getControlOutput())
    return node.emitError("has a control edge; order the nodes first");
  if (!inputs || !outputs)
    return node.emitError() << node.getOpType()
                            << " lacks the attribute that counts its tensors";
  if (inputs->elementTypes.size() != node.getInputs().size() ||
      outputs->elementTypes.size() != node.getOutputs().size())
    return node.emitError()
           << node.getOpType() << " has " << inputs->elementTypes.size()
           << " input(s) and " << outputs->elementTypes.size()
           << " output(s), but this node has " << node.getInputs().size()
           << " and " << node.getOutputs().size();
  return success();
}

/// Removes identities ahead of the rest, so that a loop variable that passes
/// through one is seen to be unchanged.
static LogicalResult bypassIdentity(tg::NodeOp node) {
  if (!llvm::equal(node.getInputs().getTypes(), node.getOutputs().getTypes(),
                   tg::areCompatible))
    return node.emitError()
           << node.getOpType() << " cannot turn " << node.getInputs().getTypes()
           << " into " << node.getOutputs().getTypes();
  IRRewriter rewriter(node);
  SmallVector<Value> inputs;
  for (auto [input, output] :
       llvm::zip_equal(node.getInputs(), node.getOutputs()))
    inputs.push_back(isa<RankedTensorType>(output.getType())
                         ? rewriter.createOrFold<tg::EnsureShapeOp>(
                               node.getLoc(), output.getType(), input)
                         : input);
  rewriter.replaceOp(node, inputs);
  return success();
}

static LogicalResult prepareNodes(func::FuncOp function) {
  WalkResult walk = function.walk([](tg::NodeOp node) -> WalkResult {
    if (failed(verifySignature(node)))
      return failure();
    return isIdentity(node) ? bypassIdentity(node) : success();
  });
  return failure(walk.wasInterrupted());
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

static LogicalResult verifyTypes(tg::NodeOp node) {
  // Assert reads no more than the text in its other inputs.
  ValueRange inputs = node.getInputs();
  if (node.getOpType() == "Assert")
    inputs = inputs.take_front();
  for (Value value : llvm::concat<Value>(inputs, ValueRange(node.getOutputs())))
    if (!isSupportedElement(value.getType()))
      return node.emitError()
             << node.getOpType() << " is not supported on elements of type "
             << getElementTypeOrSelf(value);
  if (!llvm::all_of(inputs.getTypes(), llvm::IsaPred<RankedTensorType>))
    return node.emitError("has an input of unknown rank");
  return success();
}

static LogicalResult rewriteNode(tg::NodeOp op) {
  if (failed(verifyTypes(op)))
    return failure();
  Node node(op);
  Outputs outputs = (*getRules().find(op.getOpType()))(node);
  if (node.hasFailed())
    return failure();
  for (auto [index, result] : llvm::enumerate(op.getOutputs())) {
    if (result.use_empty())
      continue;
    if (index >= outputs.size())
      return node.refuse() << "output " << index << " of " << op.getOpType()
                           << " is not supported";
    Type type = Value(outputs[index]).getType();
    if (!tg::areCompatible(type, result.getType()))
      return node.refuse() << "output " << index << " is declared as "
                           << result.getType() << " but is " << type;
    result.replaceAllUsesWith(node.create<tg::EnsureShapeOp>(
        tg::meetTypes(type, result.getType()), outputs[index]));
  }
  op.erase();
  return failure(node.hasFailed());
}

/// As for TensorFlow's While and If: a scalar holds unless it is 0, and any
/// other tensor unless it is empty.
static FailureOr<bool> rewriteCondition(OpOperand &operand) {
  auto type = dyn_cast<RankedTensorType>(operand.get().getType());
  if (!type || !isSupportedElement(type))
    return operand.getOwner()->emitError()
           << "a condition of type " << operand.get().getType()
           << " is not supported; use a bool";
  if (type.getRank() == 0 && type.getElementType().isInteger(1))
    return false;
  ExprBuilder builder(operand.getOwner());
  Expr condition = builder.wrap(operand.get());
  operand.set(
      notEqual(type.getRank() == 0 ? condition : condition.numElements(), 0));
  return builder.hasFailed() ? FailureOr<bool>() : true;
}

/// Replaces a filler by zeros that take nothing from the type of `other`.
static void replaceFiller(OpOperand &yielded, Value other) {
  auto type = dyn_cast<RankedTensorType>(other.getType());
  if (!isFiller(yielded.get().getDefiningOp<tg::NodeOp>()) || !type ||
      !isSupportedElement(type))
    return;
  ExprBuilder builder(yielded.getOwner());
  Exprs sizes;
  for (int64_t size : type.getShape())
    sizes.push_back(builder.index(ShapedType::isDynamic(size) ? 0 : size));
  yielded.set(builder.wrap(other).like(0).broadcastTo(sizes));
}

static void replaceFillers(tg::IfOp op) {
  for (auto [onTrue, onFalse] :
       llvm::zip_equal(op.getThenYield()->getOpOperands(),
                       op.getElseYield()->getOpOperands())) {
    replaceFiller(onTrue, onFalse.get());
    replaceFiller(onFalse, onTrue.get());
  }
}

static FailureOr<bool> rewrite(Operation *op) {
  // The last op of the second branch is the first to know the types of both.
  if (auto branches = dyn_cast<tg::IfOp>(op->getParentOp());
      branches && op == branches.getElseYield())
    replaceFillers(branches);
  if (isa<tg::IfOp, tg::ConditionOp>(op))
    return rewriteCondition(op->getOpOperand(0));
  auto node = dyn_cast<tg::NodeOp>(op);
  if (!node || isLeftToUsers(node))
    return false;
  return failed(rewriteNode(node)) ? FailureOr<bool>() : true;
}

//===----------------------------------------------------------------------===//
// Checks after
//===----------------------------------------------------------------------===//

static LogicalResult verifyOrEraseLeftover(Operation *op) {
  if (isLeftToUsers(dyn_cast<tg::NodeOp>(op)) && op->use_empty()) {
    op->erase();
    return success();
  }
  for (Type type : op->getResultTypes())
    if (!isa<RankedTensorType>(type) || !isSupportedElement(type))
      return op->emitError()
             << "a value of type " << type
             << " is not supported; compiled code computes on ranked tensors "
                "of real numbers and bools";
  return success();
}

static LogicalResult legalize(func::FuncOp function) {
  if (failed(verifyOpsAreSupported(function)) ||
      failed(verifyArguments(function)) || failed(prepareNodes(function)) ||
      failed(tg::refineShapes(function, rewrite)))
    return failure();
  WalkResult walk = function.walk(
      [](Operation *op) -> WalkResult { return verifyOrEraseLeftover(op); });
  return failure(walk.wasInterrupted());
}

namespace {
struct LegalizeNodesPass : impl::LegalizeNodesPassBase<LegalizeNodesPass> {
  void runOnOperation() override {
    if (failed(legalize(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::graft::tf
