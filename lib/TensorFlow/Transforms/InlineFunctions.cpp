#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Support/Limits.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Transforms/Passes.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::graft::tf {

#define GEN_PASS_DEF_INLINEFUNCTIONSPASS
#include "graft/TensorFlow/Transforms/Passes.h.inc"

namespace {

/// Copies functions into an entry, from the outermost call inwards. Methods
/// insert at the builder's position, and give the values that replace a node's.
class Inliner {
public:
  explicit Inliner(ModuleOp module)
      : library(module), builder(module.getContext()) {}

  /// Expands `op` if it is a node that calls functions, or those in its
  /// regions.
  LogicalResult expandAll(Operation *op);

private:
  using Values = FailureOr<SmallVector<Value>>;

  /// Gives nothing for a node that calls no function.
  std::optional<Values> expand(tg::NodeOp node);
  Values expandWhile(tg::NodeOp node);
  Values expandIf(tg::NodeOp node);
  Values expandCase(tg::NodeOp node);
  Values fillBranches(tg::NodeOp node, Operation *conditional,
                      ArrayRef<Attribute> callees);

  Values inlineCall(tg::NodeOp caller, Attribute callee, ValueRange arguments);
  func::FuncOp findCallee(tg::NodeOp caller, Attribute callee);
  size_t countExpanded(Operation *function, size_t depth);
  LogicalResult adopt(Operation *op, tg::NodeOp caller,
                      DictionaryAttr bindings);

  SymbolTable library;
  OpBuilder builder;
  /// The functions being inlined, outermost first.
  SmallVector<func::FuncOp> callStack;
  size_t inlinedOps = 0;
  DenseMap<Operation *, size_t> expandedCounts;
};

} // namespace

/// Checks that the `role`s of a call are as many as `expected`, and of its
/// element types.
static LogicalResult checkTypes(tg::NodeOp caller, StringRef role,
                                ValueRange actual, ValueRange expected) {
  if (actual.size() != expected.size())
    return emitError(caller.getLoc())
           << "a function that this " << caller.getOpType() << " calls gets "
           << actual.size() << " " << role << "s where " << expected.size()
           << " are declared; export the graph again";
  for (auto [index, given, wanted] : llvm::enumerate(actual, expected)) {
    Type givenType = getValueElementType(given);
    Type wantedType = getValueElementType(wanted);
    if (givenType != wantedType && !isa<tg::UnknownType>(givenType) &&
        !isa<tg::UnknownType>(wantedType))
      return emitError(caller.getLoc())
             << role << " " << index << " of a function that this "
             << caller.getOpType() << " calls holds " << givenType << " where "
             << wantedType << " is declared; export the graph again";
  }
  return success();
}

/// How many nodes a call of `function` adds, as far as the limit, so that one
/// that is over it is refused before any work. Recursion counts as nothing.
size_t Inliner::countExpanded(Operation *function, size_t depth) {
  if (!function || depth >= kMaxNesting)
    return 0;
  if (auto [known, isNew] = expandedCounts.try_emplace(function, 0); !isNew)
    return known->second;
  size_t count = 0;
  function->walk([&](tg::NodeOp node) {
    count += 1 + countExpanded(library.lookup(node.getOpTypeAttr()), depth + 1);
    node.getNodeAttrs().walk([&](tg::FuncAttr callee) {
      count +=
          countExpanded(library.lookup(callee.getName().getAttr()), depth + 1);
    });
  });
  return expandedCounts[function] = std::min(count, kMaxInlinedNodes + 1);
}

func::FuncOp Inliner::findCallee(tg::NodeOp caller, Attribute callee) {
  auto reference = dyn_cast_if_present<tg::FuncAttr>(callee);
  if (!reference) {
    emitError(caller.getLoc()) << "this " << caller.getOpType()
                               << " lacks an attribute that names its function";
    return nullptr;
  }
  StringRef name = reference.getName().getValue();
  auto function = library.lookup<func::FuncOp>(name);
  if (!function || isEntry(function) || !function.getBody().hasOneBlock()) {
    emitError(caller.getLoc()) << "the function '" << name
                               << "' is not in the graph's library; export the "
                                  "graph with its functions";
    return nullptr;
  }

  if (auto *first = llvm::find(callStack, function); first != callStack.end()) {
    InFlightDiagnostic diag = emitError(caller.getLoc())
                              << "recursion is not supported: ";
    for (func::FuncOp outer : llvm::make_range(first, callStack.end()))
      diag << "'" << outer.getSymName() << "' calls ";
    diag << "'" << name << "'; rewrite it as a loop";
    return nullptr;
  }
  if (callStack.size() >= kMaxNesting ||
      inlinedOps + countExpanded(function, 0) > kMaxInlinedNodes) {
    emitError(caller.getLoc())
        << "calls nest more than " << kMaxNesting << " deep, or expand to over "
        << kMaxInlinedNodes << " nodes; use a loop for repeated work";
    return nullptr;
  }
  return function;
}

/// Gives a node of a polymorphic function its caller's attribute values.
static LogicalResult bindParameters(tg::NodeOp node, DictionaryAttr bindings) {
  auto isParameter = [](tg::ParameterAttr) { return WalkResult::interrupt(); };
  if (!node.getNodeAttrs().walk(isParameter).wasInterrupted())
    return success();

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](tg::ParameterAttr parameter) {
    Attribute value = bindings.get(parameter.getName());
    if (!value)
      emitError(node.getLoc()) << "the call gives no value for the parameter '"
                               << parameter.getName().getValue() << "'";
    return std::optional(
        std::pair(value, value ? WalkResult::skip() : WalkResult::interrupt()));
  });
  Attribute bound = replacer.replace(node.getNodeAttrs());
  if (!bound)
    return failure();
  node.setNodeAttrsAttr(cast<DictionaryAttr>(bound));

  const OpSignature *op = OpSignature::find(node.getOpType());
  std::optional<Ports> ports =
      op ? op->getOutputs(node.getNodeAttrs()) : std::nullopt;
  if (!ports)
    return success();
  if (ports->elementTypes.size() != node.getNumResults() ||
      ports->arguments.size() != node.getNumResults())
    return emitError(node.getLoc())
           << "a function's parameter decides how many outputs this node has, "
              "which is not supported; give the attribute a value";
  for (auto [result, type] : llvm::zip(node.getResults(), ports->elementTypes))
    result.setType(UnrankedTensorType::get(type));
  return success();
}

/// Names the copied `op`, and those in it, after `caller`.
LogicalResult Inliner::adopt(Operation *op, tg::NodeOp caller,
                             DictionaryAttr bindings) {
  auto prefix = [&](Location location) {
    auto own = dyn_cast<NameLoc>(location);
    return NameLoc::get(builder.getStringAttr(caller.getNodeName() + "/" +
                                              tg::getNodeName(location)),
                        own ? own.getChildLoc() : location);
  };
  auto adoptOne = [&](Operation *inner) -> WalkResult {
    ++inlinedOps;
    inner->setLoc(prefix(inner->getLoc()));
    if (auto loop = dyn_cast<tg::WhileOp>(inner))
      for (BlockArgument variable : loop.getCond().getArguments())
        variable.setLoc(prefix(variable.getLoc()));
    auto node = dyn_cast<tg::NodeOp>(inner);
    if (!node)
      return success();
    node.setNodeName(tg::getNodeName(inner->getLoc()));
    return bindParameters(node, bindings);
  };
  return failure(op->walk(adoptOne).wasInterrupted());
}

Inliner::Values Inliner::inlineCall(tg::NodeOp caller, Attribute callee,
                                    ValueRange arguments) {
  func::FuncOp function = findCallee(caller, callee);
  if (!function || failed(checkTypes(caller, "argument", arguments,
                                     function.getArguments())))
    return failure();
  IRMapping copies;
  for (auto [parameter, argument] :
       llvm::zip_equal(function.getArguments(), arguments))
    copies.map(parameter, readAs(builder, caller.getLoc(), argument,
                                 getElementTypeOrSelf(parameter)));

  // The copied return follows its operands as the calls among them expand.
  auto ops = llvm::map_to_vector(function.front(), [&](Operation &op) {
    return builder.clone(op, copies);
  });
  Operation *terminator = ops.pop_back_val();
  callStack.push_back(function);
  for (Operation *op : ops)
    if (failed(adopt(op, caller, cast<tg::FuncAttr>(callee).getAttrs())) ||
        failed(expandAll(op)))
      return failure();
  callStack.pop_back();
  SmallVector<Value> results = terminator->getOperands();
  terminator->erase();
  return results;
}

static Type getInvariant(tg::NodeOp loop, size_t index, Type elementType) {
  auto shapes = dyn_cast_if_present<ArrayAttr>(getAttr(loop, "output_shapes"));
  auto shape = shapes && index < shapes.size()
                   ? dyn_cast<tg::ShapeAttr>(shapes[index])
                   : nullptr;
  if (!shape || !shape.getRanked())
    return UnrankedTensorType::get(elementType);
  if (declaresInvariants(loop))
    return shape.withElementType(elementType);
  // Inference finds the sizes again, but nothing else may tell the rank.
  SmallVector<int64_t> sizes(shape.getSizes().size(), ShapedType::kDynamic);
  return RankedTensorType::get(sizes, elementType);
}

Inliner::Values Inliner::expandWhile(tg::NodeOp node) {
  Location location = node.getLoc();
  SmallVector<Value> inits;
  SmallVector<Type> invariants;
  for (auto [index, input] : llvm::enumerate(node.getInputs())) {
    Type elementType = getValueElementType(input);
    inits.push_back(readAs(builder, location, input, elementType));
    invariants.push_back(getInvariant(node, index, elementType));
  }
  auto loop = tg::WhileOp::create(builder, location, invariants, inits);

  builder.setInsertionPointToEnd(loop.getCondBlock());
  Values condition =
      inlineCall(node, getAttr(node, "cond"), loop.getCond().getArguments());
  if (failed(condition))
    return failure();
  if (condition->size() != 1)
    return emitError(location)
           << "the loop's condition gives " << condition->size()
           << " results, but needs one";
  tg::ConditionOp::create(builder, location, condition->front());

  builder.setInsertionPointToEnd(loop.getBodyBlock());
  Values next =
      inlineCall(node, getAttr(node, "body"), loop.getBody().getArguments());
  if (failed(next) || failed(checkTypes(node, "result", *next, inits)))
    return failure();
  tg::YieldOp::create(builder, location, *next);
  return SmallVector<Value>(loop.getResults());
}

Inliner::Values Inliner::fillBranches(tg::NodeOp node, Operation *conditional,
                                      ArrayRef<Attribute> callees) {
  OpBuilder::InsertionGuard guard(builder);
  for (auto [branch, callee] :
       llvm::zip_equal(conditional->getRegions(), callees)) {
    if (branch.empty())
      branch.emplaceBlock();
    builder.setInsertionPointToEnd(&branch.front());
    Values values = inlineCall(node, callee, node.getInputs().drop_front());
    if (failed(values) ||
        failed(checkTypes(node, "result", *values, node.getResults())))
      return failure();
    tg::YieldOp::create(builder, node.getLoc(), *values);
  }
  return SmallVector<Value>(conditional->getResults());
}

Inliner::Values Inliner::expandIf(tg::NodeOp node) {
  if (node.getInputs().empty())
    return emitError(node.getLoc()) << "this If has no condition as an input";
  Value condition = node.getInputs().front();
  condition =
      readAs(builder, node.getLoc(), condition, getValueElementType(condition));
  auto op = tg::IfOp::create(builder, node.getLoc(), node.getResultTypes(),
                             condition);
  return fillBranches(
      node, op, {getAttr(node, "then_branch"), getAttr(node, "else_branch")});
}

Inliner::Values Inliner::expandCase(tg::NodeOp node) {
  Location location = node.getLoc();
  auto branches = dyn_cast_if_present<ArrayAttr>(getAttr(node, "branches"));
  if (node.getInputs().empty() || !branches || branches.empty())
    return emitError(location) << "this Case needs an index and a branch";
  Value index =
      readAs(builder, location, node.getInputs().front(), builder.getI32Type());
  auto op = tg::CaseOp::create(builder, location, node.getResultTypes(), index,
                               branches.size());
  return fillBranches(node, op, branches.getValue());
}

std::optional<Inliner::Values> Inliner::expand(tg::NodeOp node) {
  StringRef opType = node.getOpType();
  if (Operation *callee = library.lookup(opType); callee && !isEntry(callee)) {
    auto name = FlatSymbolRefAttr::get(node.getOpTypeAttr());
    return inlineCall(
        node, tg::FuncAttr::get(node.getContext(), name, node.getNodeAttrs()),
        node.getInputs());
  }
  // Batching joins the inputs of several calls, and splits their results again.
  if (opType == "BatchFunction" || opType == "PartitionedCall" ||
      opType == "StatefulPartitionedCall")
    return inlineCall(node, getAttr(node, "f"), node.getInputs());
  opType.consume_front("Stateless");
  if (opType == "While")
    return expandWhile(node);
  if (opType == "If")
    return expandIf(node);
  if (opType == "Case")
    return expandCase(node);
  return std::nullopt;
}

LogicalResult Inliner::expandAll(Operation *op) {
  SmallVector<tg::NodeOp> nodes;
  op->walk([&](tg::NodeOp node) { nodes.push_back(node); });
  OpBuilder::InsertionGuard guard(builder);
  for (tg::NodeOp node : nodes) {
    builder.setInsertionPoint(node);
    std::optional<Values> values = expand(node);
    if (!values)
      continue;
    if (failed(*values) ||
        failed(checkTypes(node, "result", **values, node.getResults())))
      return failure();

    // A control edge waits for the results too, but from a partitioned call
    // only for the callee's control outputs, which are marked already.
    builder.setInsertionPoint(node);
    Attribute keep = node->getAttr(kKeepAttr);
    if (keep && !node.getOpType().ends_with("PartitionedCall"))
      for (Value value : **values)
        createNode(builder, node.getLoc(), "Identity", value,
                   getElementTypeOrSelf(value))
            .getDefiningOp()
            ->setAttr(kKeepAttr, keep);
    node.replaceAllUsesWith(**values);
    node.erase();
  }
  return success();
}

namespace {

struct InlineFunctionsPass
    : impl::InlineFunctionsPassBase<InlineFunctionsPass> {
  static LogicalResult inlineInto(FunctionOpInterface entry, ModuleOp module) {
    auto main = dyn_cast<func::FuncOp>(*entry);
    if (!main || !main.getBody().hasOneBlock())
      return emitError(module.getLoc())
             << "expected a func.func @" << entry.getName() << " of one block";
    WalkResult calls = main.walk([](CallOpInterface call) -> WalkResult {
      return call->emitOpError("is not supported; write its callee in line");
    });
    if (calls.wasInterrupted() || failed(Inliner(module).expandAll(main)))
      return failure();
    updateResultTypes(main);
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<FunctionOpInterface> entries = getEntries(module);
    if (entries.empty()) {
      emitError(module.getLoc()) << "expected a func.func @main of one block";
      return signalPassFailure();
    }
    for (FunctionOpInterface entry : entries)
      if (failed(inlineInto(entry, module)))
        return signalPassFailure();
    for (auto function :
         llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
      if (!isEntry(function))
        function.erase();
  }
};

} // namespace
} // namespace mlir::graft::tf
