// The part of Extract.h that is about calls.

#include "graft/Editing/Copy.h"
#include "graft/Editing/Extract.h"
#include "graft/Editing/Nodes.h"
#include "graft/Editing/Rewire.h"
#include "graft/Support/Limits.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Variables.h"

namespace mlir::graft::edit {

namespace {

class Inliner {
public:
  Inliner(Editor &editor, Block *graph)
      : editor(editor), graph(graph), library(editor.getModule()) {}

  /// The function that `op` calls, if that can be inlined.
  tg::FunctionOp findCallee(Operation *op);

  /// Gives the new nodes.
  FailureOr<Ops> inlineCall(tg::NodeOp call, tg::FunctionOp callee);

private:
  FailureOr<Ops> findStart(tg::NodeOp call);
  void retire(tg::NodeOp call, ValueRange results, const Ops &effects);

  Editor &editor;
  Block *graph;
  SymbolTable library;
  std::optional<bool> hasSwitches;
};

} // namespace

tg::FunctionOp Inliner::findCallee(Operation *op) {
  auto call = dyn_cast_if_present<tg::NodeOp>(op);
  tg::FunctionOp callee =
      call && isGraph(graph) ? tf::findCallee(call, library) : nullptr;
  if (!callee || callee.getBody() == graph ||
      callee.getNumArguments() != call.getInputs().size() ||
      callee.getNumResults() != call.getOutputs().size())
    return nullptr;
  auto stop = [](tg::ParameterAttr) { return WalkResult::interrupt(); };
  for (auto node : callee.getOps<tg::NodeOp>())
    if (node.getNodeAttrs().walk(stop).wasInterrupted())
      return nullptr;
  return callee;
}

/// What the function's first nodes must wait for. In a TensorFlow 1 loop or
/// branch, even its constants run only if an argument arrives.
FailureOr<Ops> Inliner::findStart(tg::NodeOp call) {
  if (!hasSwitches)
    hasSwitches = llvm::any_of(
        *graph, [](Operation &op) { return tf::isNode(&op, "Switch"); });
  Ops start = getControlInputs(call);
  if (!*hasSwitches || call.getInputs().empty())
    return start;
  std::string name = call.getNodeName().str() + "/arguments";
  auto arguments = createNode(
      editor, graph,
      {.opType = "IdentityN", .name = name, .inputs = call.getInputs()});
  if (failed(arguments))
    return failure();
  start.push_back(*arguments);
  return start;
}

/// Turns the call into a node that passes `results` on, once `effects` have
/// run.
void Inliner::retire(tg::NodeOp call, ValueRange results, const Ops &effects) {
  // To wait for a partitioned call is to wait for its effects alone.
  if (call.getOpType().ends_with("PartitionedCall")) {
    for (Operation *user :
         OpSet(llvm::from_range, call.getControlOutput().getUsers())) {
      OpSet sources(llvm::from_range, getControlInputs(user));
      sources.remove(call);
      sources.insert_range(effects);
      editor.setEdges(user, getInputs(user), sources.getArrayRef());
    }
  }
  Builder builder(call);
  NamedAttrList attrs;
  if (!results.empty())
    attrs.set("T", builder.getTypeArrayAttr(
                       llvm::map_to_vector(call.getOutputs(), [](Value output) {
                         return getElementTypeOrSelf(output);
                       })));
  editor.setOpType(call, results.empty() ? "NoOp" : "IdentityN");
  editor.setAttrs(call, attrs.getDictionary(builder.getContext()));
  editor.setEdges(call, results, effects);
}

FailureOr<Ops> Inliner::inlineCall(tg::NodeOp call, tg::FunctionOp callee) {
  Destination destination{editor, graph, call.getNodeName().str() + "/"};
  CopyHandlers handlers =
      CopyHandlers::getDefault(editor, destination, /*keepsInputs=*/true);
  handlers.keepsShapes = true;
  for (auto [argument, input] :
       llvm::zip_equal(getArguments(callee), call.getInputs()))
    handlers.replacements[argument] = input;
  Ops nodes = getOps(callee.getBody());
  llvm::erase_if(nodes, isArgument);
  FailureOr<Copy> copied =
      copy(editor, View::create(nodes), destination, handlers);
  FailureOr<Ops> start = findStart(call);
  if (failed(copied) || failed(start))
    return failure();

  for (Operation *node : nodes)
    if (llvm::all_of(
            node->getOperands(),
            [](Value edge) { return isArgument(edge.getDefiningOp()); }) &&
        !start->empty() &&
        failed(addControlInputs(editor, copied->ops[node], *start)))
      return failure();
  Operation *terminator = &callee.getBody()->back();
  Values results = getInputs(terminator);
  for (Value &result : results)
    result = (isArgument(result.getDefiningOp()) ? handlers.replacements
                                                 : copied->tensors)[result];
  Ops effects = *start;
  for (Operation *effect : getControlInputs(terminator))
    if (!isArgument(effect))
      effects.push_back(copied->ops[effect]);
  retire(call, results, effects);
  return copied->view.ops;
}

LogicalResult inlineCalls(Editor &editor, Block *graph) {
  return editor.transact([&]() -> LogicalResult {
    Inliner inliner(editor, graph);
    // Each batch of nodes, and the functions that it came through.
    std::vector<std::pair<Ops, Ops>> pending{{getOps(graph), {}}};
    size_t inlined = 0;
    while (!pending.empty()) {
      auto [nodes, callers] = std::move(pending.back());
      pending.pop_back();
      for (Operation *node : nodes) {
        tg::FunctionOp callee = inliner.findCallee(node);
        if (!callee || llvm::is_contained(callers, callee))
          continue;
        FailureOr<Ops> added =
            inliner.inlineCall(cast<tg::NodeOp>(node), callee);
        if (failed(added))
          return failure();
        if ((inlined += added->size()) > kMaxInlinedNodes)
          return emitError(node->getLoc())
                 << "the calls expand to over " << kMaxInlinedNodes << " nodes";
        pending.emplace_back(*added, callers).second.push_back(callee);
      }
    }
    return success();
  });
}

LogicalResult inlineCallsAround(Editor &editor, Block *graph, StringRef name) {
  if (editor.findOp(graph, name))
    return success();
  return editor.transact([&] {
    Inliner inliner(editor, graph);
    for (size_t end = name.find('/'); end != StringRef::npos;
         end = name.find('/', end + 1)) {
      Operation *node = editor.findOp(graph, name.take_front(end));
      if (tg::FunctionOp callee = inliner.findCallee(node);
          callee && failed(inliner.inlineCall(cast<tg::NodeOp>(node), callee)))
        return failure();
    }
    return success();
  });
}

} // namespace mlir::graft::edit
