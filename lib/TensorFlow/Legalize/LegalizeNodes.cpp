#include "Derivatives.h"
#include "List.h"
#include "Rules.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "graft/Dialect/TG/Transforms/ShapeRefinement.h"
#include "graft/Support/Limits.h"
#include "graft/TensorFlow/Gradients.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Variables.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

namespace mlir::graft::tf {

#define GEN_PASS_DEF_LEGALIZENODESPASS
#include "graft/TensorFlow/Legalize/Passes.h.inc"

static bool isIdentity(tg::NodeOp node) { return isIdentity(node.getOpType()); }

static bool isSupportedElement(Type type) {
  return isa<IntegerType, FloatType, ComplexType>(getElementTypeOrSelf(type));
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
                << ", but only tensors of numbers and bools are supported";
    else if (!isa<RankedTensorType>(type))
      outcome = emitError(function.getLoc())
                << "the rank of input '" << name
                << "' is unknown; add --input-shape=" << name
                << "=SHAPE, where SHAPE is like 1x?x3, or scalar";
  }
  return outcome;
}

/// For what the file itself declares. `rewriteNode` checks what follows from
/// it.
static LogicalResult verifyLimits(func::FuncOp function) {
  auto verify = [](Operation *op) -> WalkResult {
    auto types = llvm::to_vector(op->getResultTypes());
    for (Region &region : op->getRegions())
      llvm::append_range(types, region.getArgumentTypes());
    for (Type type : types)
      if (failed(verifyTensorLimits(type, op->getLoc())))
        return failure();
    auto node = dyn_cast<tg::NodeOp>(op);
    auto constant = dyn_cast_if_present<ElementsAttr>(
        node ? node.getNodeAttrs().get("value") : op->getAttr("value"));
    return constant ? verifyConstantLimits(constant, op->getLoc()) : success();
  };
  return failure(failed(verifyRegionDepth(function)) ||
                 function.walk(verify).wasInterrupted());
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
      (outputs->elementTypes.size() != node.getOutputs().size() &&
       !node->hasAttr(kUpdatesAttr)))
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

static bool takesGradients(func::FuncOp function) {
  auto stop = [](tg::GradientOp) { return WalkResult::interrupt(); };
  return !findDifferentiatedInputs(function).empty() ||
         function.walk(stop).wasInterrupted();
}

/// What `tf.custom_gradient` was given is Python, which no graph holds.
static void warnOfCustomGradients(func::FuncOp function) {
  function.walk([](tg::NodeOp node) {
    if (!isIdentity(node) || !getAttr(node, "_gradient_op_type"))
      return WalkResult::advance();
    emitWarning(node.getLoc())
        << "this node had a custom gradient, which the graph does not hold; "
           "here and at any others, the forward ops are differentiated";
    return WalkResult::interrupt();
  });
}

static LogicalResult prepareNodes(func::FuncOp function, bool differentiates) {
  if (differentiates)
    warnOfCustomGradients(function);
  WalkResult walk = function.walk([&](tg::NodeOp node) -> WalkResult {
    if (failed(verifySignature(node)))
      return failure();
    if (hasOwnDerivative(node)) {
      if (differentiates)
        return success();
      function->setAttr(tg::kLostDerivativeAttr, node.getNodeNameAttr());
    }
    return isIdentity(node) ? bypassIdentity(node) : success();
  });
  return failure(walk.wasInterrupted());
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

static LogicalResult verifyTypes(tg::NodeOp node) {
  // Assert shows what it can of its other inputs.
  SmallVector<Value> inputs = node.getInputs(), outputs = node.getOutputs();
  if (node.getOpType() == "Assert")
    inputs.truncate(1);
  if (ListFamilies::worksOnLists(node))
    for (SmallVector<Value> *ports : {&inputs, &outputs})
      llvm::erase_if(*ports, [](Value v) { return tg::isList(v.getType()); });
  for (Value value : llvm::concat<Value>(inputs, outputs))
    if (!isSupportedElement(value.getType()))
      return node.emitError()
             << node.getOpType() << " is not supported on elements of type "
             << getElementTypeOrSelf(value);
  if (!llvm::all_of(ValueRange(inputs).getTypes(),
                    llvm::IsaPred<RankedTensorType>))
    return node.emitError("has an input of unknown rank");
  return success();
}

static Outputs applyRule(Node &node, bool differentiates) {
  if (differentiates && hasOwnDerivative(node.op))
    return applyRuleWithDerivative(node);
  StringRef opType = node.op.getOpType();
  if (ListFamilies::worksOnLists(node.op) && opType == "AddN")
    return addLists(node);
  if (ListFamilies::worksOnLists(node.op) && opType == "ZerosLike")
    return zerosLikeList(node);
  return (*getRules().find(opType))(node);
}

static LogicalResult rewriteNode(tg::NodeOp op, ListFamilies &lists,
                                 bool differentiates) {
  if (failed(verifyTypes(op)))
    return failure();
  Node node(op, lists);
  Outputs outputs = applyRule(node, differentiates);
  if (node.hasFailed())
    return failure();
  for (auto [index, result] : llvm::enumerate(op.getOutputs())) {
    if (result.use_empty())
      continue;
    if (index >= outputs.size())
      return node.refuse() << "output " << index << " of " << op.getOpType()
                           << " is not supported";
    Type type = Value(outputs[index]).getType();
    if (failed(verifyTensorLimits(type, op.getLoc())))
      return failure();
    if (!tg::areCompatible(type, result.getType()))
      return node.refuse() << "output " << index << " is declared as "
                           << result.getType() << " but is " << type;
    Type known = tg::meetTypes(type, result.getType());
    result.replaceAllUsesWith(
        known == type ? outputs[index]
                      : node.create<tg::EnsureShapeOp>(known, outputs[index]));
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
  ExprBuilder builder(yielded.getOwner());
  if (tg::isList(other.getType()))
    return yielded.set(createList(builder.index(0), other.getType()));
  auto type = dyn_cast<RankedTensorType>(other.getType());
  if (!type || !isSupportedElement(type))
    return;
  Exprs sizes;
  for (int64_t size : type.getShape())
    sizes.push_back(builder.index(ShapedType::isDynamic(size) ? 0 : size));
  yielded.set(builder.wrap(other).like(0).broadcastTo(sizes));
}

static void replaceFillers(ArrayRef<OpOperand *> yielded) {
  auto yieldsFiller = [](OpOperand *each) {
    return isFiller(each->get().getDefiningOp<tg::NodeOp>());
  };
  const auto *model = llvm::find_if_not(yielded, yieldsFiller);
  for (OpOperand *each : yielded)
    if (model != yielded.end() && yieldsFiller(each))
      replaceFiller(*each, (*model)->get());
}

static bool isShapeOfNewList(OpOperand &use) {
  auto node = dyn_cast<tg::NodeOp>(use.getOwner());
  return node && node.getOpType() == "TensorListReserve" &&
         use.getOperandNumber() == 0;
}

/// A vectorized loop reserves its lists with a vector of sizes if all are
/// known, and otherwise with the scalar -1. That becomes as many unknown sizes.
static void rankElementShapes(ArrayRef<OpOperand *> yielded) {
  const auto *model = llvm::find_if(yielded, [](OpOperand *each) {
    auto type = dyn_cast<RankedTensorType>(each->get().getType());
    return type && type.getRank() == 1;
  });
  if (model == yielded.end())
    return;
  int64_t rank = tg::getShape((*model)->get()).front();
  for (OpOperand *each : yielded) {
    ExprBuilder builder(each->getOwner());
    Expr shape = builder.wrap(each->get());
    if (ShapedType::isStatic(rank) && shape.constant() == -1 &&
        shape.rank() == 0)
      each->set(shape.broadcastTo(builder.index(rank)));
  }
}

/// Gives a result one rank in all branches, where some branch leaves it open.
static void reconcileBranches(Operation *conditional) {
  for (OpResult result : conditional->getResults()) {
    auto yielded =
        llvm::map_to_vector(tg::getYields(conditional), [&](tg::YieldOp yield) {
          return &yield->getOpOperand(result.getResultNumber());
        });
    replaceFillers(yielded);
    if (!result.use_empty() && llvm::all_of(result.getUses(), isShapeOfNewList))
      rankElementShapes(yielded);
  }
}

static FailureOr<bool> rewrite(Operation *op, ListFamilies &lists,
                               bool differentiates) {
  // The last op of the last branch is the first to know the types of all.
  Operation *parent = op->getParentOp();
  if (tg::isConditional(parent) && op == tg::getYields(parent).back())
    reconcileBranches(parent);
  if (isa<tg::IfOp, tg::ConditionOp>(op))
    return rewriteCondition(op->getOpOperand(0));
  auto node = dyn_cast<tg::NodeOp>(op);
  if (!node || isLeftToUsers(node))
    return false;
  return failed(rewriteNode(node, lists, differentiates)) ? FailureOr<bool>()
                                                          : true;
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
    if (!tg::isList(type) &&
        (!isa<RankedTensorType>(type) || !isSupportedElement(type)))
      return op->emitError()
             << "a value of type " << type
             << " is not supported; compiled code computes on ranked tensors "
                "of numbers and bools";
  return success();
}

static LogicalResult legalize(func::FuncOp function) {
  ListFamilies lists;
  // The ops that mark derivatives would hinder folding in any other function.
  bool differentiates = takesGradients(function);
  auto hook = [&](Operation *op) { return rewrite(op, lists, differentiates); };
  if (failed(verifyLimits(function)) ||
      failed(verifyOpsAreSupported(function)) ||
      failed(verifyArguments(function)) ||
      failed(prepareNodes(function, differentiates)) ||
      failed(lists.analyze(function)) ||
      failed(tg::refineShapes(function, hook, &lists.revisions)))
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
