#include "Backward.h"
#include "ListValues.h"
#include "Segments.h"
#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::graft::tg {

#define GEN_PASS_DEF_EXPANDGRADIENTSPASS
#define GEN_PASS_DEF_GRADPASS
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

using PipelineRunner =
    function_ref<LogicalResult(OpPassManager &, Operation *)>;

//===----------------------------------------------------------------------===//
// Expanding requests
//===----------------------------------------------------------------------===//

static LogicalResult expand(GradientOp request) {
  auto function = request->getParentOfType<func::FuncOp>();
  if (request.getSqrtMemory())
    segmentLoops(request);
  Backward g(request);
  for (auto [index, y] : llvm::enumerate(request.getYs()))
    g.add(y,
          request.getSeeds().empty()
              ? g.wrap(y).like(1)
              : g.wrap(request.getSeeds()[index]).reshape(g.wrap(y).sizes()));
  g.reverse({request->getBlock()->begin(), request->getIterator()});
  if (g.hasFailed())
    return failure();
  for (auto [x, result] :
       llvm::zip_equal(request.getXs(), request.getResults()))
    result.replaceAllUsesWith(
        g.create<EnsureShapeOp>(result.getType(), g.gradientOf(x)));

  forgetSegments(function);
  g.sizes.measureEarliest(function);
  for (Reversal reversal : g.reversals)
    g.sizes.restate(reversal.forward, reversal.backward);
  request.erase();
  llvm::for_each(g.reversals, supplyForwardValues);
  return success();
}

static void eraseMarkers(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    if (!isa<CustomGradientOp, PreventGradientOp, StopGradientOp, WatchOp>(op))
      return;
    rewriter.setInsertionPoint(op);
    for (auto [result, input] : llvm::zip(op->getResults(), op->getOperands()))
      result.replaceAllUsesWith(rewriter.createOrFold<EnsureShapeOp>(
          op->getLoc(), result.getType(), input));
    op->erase();
  });
}

static SmallVector<GradientOp> findRequests(func::FuncOp function) {
  SmallVector<GradientOp> requests;
  function.walk([&](GradientOp request) { requests.push_back(request); });
  return requests;
}

/// Keeps rewrites from taking a tensor that is asked about for any other.
static void watchInputs(GradientOp request) {
  for (unsigned index : llvm::seq(request.getXs().size())) {
    Value x = request.getXs()[index];
    if (x.getDefiningOp<WatchOp>())
      continue;
    OpBuilder builder(request.getContext());
    builder.setInsertionPointAfterValue(x);
    auto watch = WatchOp::create(builder, x.getLoc(), x);
    x.replaceAllUsesExcept(watch, watch);
  }
}

static LogicalResult verifyIsDifferentiable(func::FuncOp function) {
  if (auto node = function->getAttrOfType<StringAttr>(kLostDerivativeAttr))
    return emitError(function.getLoc())
           << "@" << function.getName()
           << " was made from nodes without their derivatives, such as that of "
              "'"
           << node.getValue()
           << "'; give the graph itself to --grad, or to the option 'grad' of "
              "--tg-from-nodes";
  WalkResult walk = function.walk([](Operation *op) -> WalkResult {
    if (isa<NodeOp>(op) ||
        llvm::any_of(
            llvm::concat<Value>(op->getOperands(), op->getResults()),
            [](Value v) { return isa<UnrankedTensorType>(v.getType()); }))
      return emitError(op->getLoc()) << "a gradient needs typed ops of known "
                                        "ranks; run --tg-from-nodes first";
    return success();
  });
  return failure(walk.wasInterrupted());
}

static LogicalResult expandAll(func::FuncOp function, StringRef memory,
                               PipelineRunner run) {
  if (memory != "linear" && memory != "sqrt")
    return emitError(function.getLoc())
           << "a gradient's memory is linear or sqrt, not '" << memory << "'";
  if (findRequests(function).empty()) {
    eraseMarkers(function);
    return success();
  }
  if (failed(verifyIsDifferentiable(function)))
    return failure();
  OpPassManager cleanUp(func::FuncOp::getOperationName());
  cleanUp.addPass(createCanonicalizerPass());
  cleanUp.addPass(createCSEPass());
  // A read that follows an update would cost its gradient a sum of whole lists.
  cleanUp.addPass(createSinkListUpdatesPass());

  llvm::for_each(findRequests(function), watchInputs);
  convertMutableLists(function);
  if (failed(run(cleanUp, function)))
    return failure();
  // Each request is ordinary ops by the time that a later one goes through it.
  for (GradientOp request : findRequests(function)) {
    request.setSqrtMemory(request.getSqrtMemory() || memory == "sqrt");
    if (failed(expand(request)))
      return failure();
  }
  eraseMarkers(function);
  return run(cleanUp, function);
}

//===----------------------------------------------------------------------===//
// Requesting a function's gradients
//===----------------------------------------------------------------------===//

static std::string getInputName(func::FuncOp function, BlockArgument input) {
  auto name =
      function.getArgAttrOfType<StringAttr>(input.getArgNumber(), kNameAttr);
  return name ? name.str() : std::to_string(input.getArgNumber());
}

static FailureOr<SmallVector<BlockArgument>>
findInputs(func::FuncOp function, ArrayRef<std::string> names) {
  if (names.empty())
    return llvm::filter_to_vector(
        function.getArguments(), [&](BlockArgument input) {
          return isa<FloatType, ComplexType>(getElementTypeOrSelf(input)) &&
                 !function.getArgAttr(input.getArgNumber(), kVariableAttr);
        });
  SmallVector<BlockArgument> inputs;
  for (const std::string &name : names) {
    auto *input = llvm::find_if(function.getArguments(), [&](BlockArgument a) {
      return llvm::is_contained({name, name + ":0"}, getInputName(function, a));
    });
    if (input == function.getArguments().end())
      return emitError(function.getLoc())
             << "@" << function.getName() << " has no input '" << name
             << "' to differentiate by; give its tg.name, or else its number";
    inputs.push_back(*input);
  }
  return inputs;
}

/// Makes the function return the gradients of its result after that.
static LogicalResult requestGradients(func::FuncOp function,
                                      ArrayRef<std::string> names) {
  FailureOr<SmallVector<BlockArgument>> inputs = findInputs(function, names);
  if (failed(inputs) || failed(verifyIsDifferentiable(function)))
    return failure();
  auto outputs =
      llvm::count_if(llvm::seq(function.getNumResults()), [&](unsigned index) {
        return !function.getResultAttr(index, kVariableAttr);
      });
  if (outputs != 1 || inputs->empty() || !function.getBody().hasOneBlock())
    return emitError(function.getLoc())
           << "a gradient needs a function of one block, with one output and "
              "an input of floats";

  Operation *terminator = function.front().getTerminator();
  ExprBuilder builder(terminator);
  Value y = terminator->getOperand(0);
  builder.ops.setLoc(y.getLoc());
  Operation *request = GradientOp::create(builder.ops, y, ValueRange(),
                                          ArrayRef(*inputs), false);
  if (failed(verify(request)))
    return failure();
  terminator->insertOperands(1, request->getResults());
  auto attrs = llvm::map_to_vector(*inputs, [&](BlockArgument input) {
    return builder.ops.getDictionaryAttr(builder.ops.getNamedAttr(
        kNameAttr, builder.ops.getStringAttr(kGradientPrefix +
                                             getInputName(function, input))));
  });
  return function.insertResults(SmallVector<unsigned>(inputs->size(), 1),
                                request->getResultTypes(), attrs);
}

namespace {

struct ExpandGradientsPass
    : impl::ExpandGradientsPassBase<ExpandGradientsPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(expandAll(
            getOperation(), memory,
            std::bind_front(&ExpandGradientsPass::runPipeline, this))))
      signalPassFailure();
  }
};

struct GradPass : impl::GradPassBase<GradPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    bool needsRequest = !inputs.empty() || findRequests(function).empty();
    if ((needsRequest && failed(requestGradients(function, inputs))) ||
        failed(expandAll(function, memory,
                         std::bind_front(&GradPass::runPipeline, this))))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft::tg
