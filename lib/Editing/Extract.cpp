#include "graft/Editing/Extract.h"

#include "graft/Editing/Nodes.h"
#include "graft/Editing/Rewire.h"
#include "graft/Editing/Select.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Variables.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::graft::edit {

/// Has a placeholder feed the users of `tensor`, and stand for it in `outputs`.
static FailureOr<Value> feed(Editor &editor, Value tensor, StringRef name,
                             Values &outputs) {
  FailureOr<Value> placeholder = createPlaceholder(
      editor, tensor.getParentBlock(), name, getFedType(editor, tensor));
  if (failed(placeholder) ||
      failed(moveUses(editor, Move::Reroute, *placeholder, tensor)))
    return failure();
  llvm::replace(outputs, tensor, *placeholder);
  return placeholder;
}

static LogicalResult eraseAllBut(Editor &editor, Block *body,
                                 ArrayRef<Operation *> roots,
                                 const WalkOptions &options = {}) {
  OpSet live(llvm::from_range, walk(Direction::Backward, roots, options));
  Ops dead;
  for (Operation &op : *body)
    if (!live.contains(&op) && !isTerminator(&op) && !isArgument(&op))
      dead.push_back(&op);
  return editor.erase(dead);
}

static LogicalResult pruneLibrary(Editor &editor) {
  ModuleOp module = editor.getModule();
  SymbolTable library(module);
  OpSet reached;
  for (Operation &op : *module.getBody())
    if (!isa<tg::FunctionOp>(op) || tf::isEntry(&op))
      reached.insert(&op);
  for (size_t i = 0; i < reached.size(); ++i)
    reached.insert_range(getCallees(reached[i], library));
  Ops unused;
  for (Operation &op : *module.getBody())
    if (!reached.contains(&op))
      unused.push_back(&op);
  return editor.erase(unused);
}

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

static FailureOr<Cut> addDefaultOutputs(Editor &editor, tg::GraphOp graph,
                                        Cut cut) {
  if (!cut.outputs.empty() || !cut.effects.empty())
    return cut;
  auto find = [&](Attribute name) {
    auto [node, index] = tf::splitTensorName(cast<StringAttr>(name));
    return std::pair(editor.findOp(graph.getBody(), node), index);
  };
  for (auto signature : editor.getModule().getOps<tg::SignatureOp>()) {
    for (NamedAttribute port : signature.getOutputs())
      if (auto [op, index] = find(port.getValue());
          op && index < getOutputs(op).size())
        cut.outputs.push_back(op->getResult(index));
    if (ArrayAttr runs = signature.getRunsAttr())
      for (Attribute name : runs)
        if (Operation *op = find(name).first)
          cut.effects.push_back(op);
  }
  if (!cut.outputs.empty() || !cut.effects.empty())
    return cut;
  auto likely = tf::findLikelyOutputs(graph);
  if (failed(likely))
    return failure();
  if (likely->empty())
    return emitError(graph.getLoc()) << "no numeric tensor is left unconsumed, "
                                        "so name the outputs to keep";
  cut.outputs.assign(likely->begin(), likely->end());
  return cut;
}

/// A function waits for all its reads, but one whose value is not needed does
/// nothing.
static bool isLoneRead(Operation *op) {
  return tf::isNode(op, "ReadVariableOp") && op->getNumOperands() == 1 &&
         tf::isVariable(op->getOperand(0).getDefiningOp());
}

static LogicalResult pruneGraph(Editor &editor, Block *graph, Ops roots) {
  WalkOptions options{.followsControlEdges = true};
  for (auto node : graph->getOps<tg::NodeOp>())
    if (isLoneRead(node))
      options.stopAt.insert(node.getControlOutput());
  // A variable with no saved value needs its initializer, which may need
  // others.
  for (size_t done = 0; done < roots.size();) {
    Ops fresh(ArrayRef(roots).drop_front(done));
    done = roots.size();
    for (Operation *op : walk(Direction::Backward, fresh, options)) {
      if (!tf::isVariable(op) || op->hasAttr(tf::kSavedAttr))
        continue;
      for (Operation *user : getConsumers(op->getResult(0)))
        if (tf::isInitializer(cast<tg::NodeOp>(user), getName(op)) &&
            !llvm::is_contained(roots, user))
          roots.push_back(user);
    }
  }
  return eraseAllBut(editor, graph, roots, options);
}

static LogicalResult extractNodes(Editor &editor, tg::GraphOp graph,
                                  const Cut &given) {
  FailureOr<Cut> cut = addDefaultOutputs(editor, graph, given);
  if (failed(cut))
    return failure();
  for (Value tensor : llvm::concat<Value>(cut->inputs, cut->outputs))
    if (const Frame *frame = editor.getOutputFrame(tensor.getDefiningOp()))
      return emitError(tensor.getLoc())
             << "'" << getName(tensor) << "' is inside the loop '"
             << frame->name << "'; cut before its Enter or after its Exit";

  Ops roots = cut->effects;
  SmallVector<std::pair<Operation *, StringRef>> heirs;
  for (Value input : SetVector<Value>(llvm::from_range, cut->inputs)) {
    Operation *producer = input.getDefiningOp();
    if (!tf::isPlaceholder(producer)) {
      unsigned index = cast<OpResult>(input).getResultNumber();
      StringRef name = getName(producer);
      FailureOr<Value> placeholder =
          feed(editor, input, (name + "_" + Twine(index)).str(), cut->outputs);
      if (failed(placeholder))
        return failure();
      producer = placeholder->getDefiningOp();
      if (index == 0)
        heirs.emplace_back(producer, name);
    }
    roots.push_back(producer);
  }
  llvm::append_range(roots, getSeeds(Direction::Backward, cut->outputs));
  if (failed(pruneGraph(editor, graph.getBody(), roots)))
    return failure();
  // A tensor keeps its name, if the node that had that is gone.
  for (auto [placeholder, name] : heirs)
    if (!editor.findOp(graph.getBody(), name))
      editor.rename(cast<tg::NodeOp>(placeholder), name);
  return pruneLibrary(editor);
}

static LogicalResult pruneFunction(Editor &editor, tg::FunctionOp function,
                                   const Cut &cut) {
  if (!cut.inputs.empty())
    return emitError(function.getLoc())
           << "the callers of '" << function.getName()
           << "' decide its inputs; cut the graph at a tensor named call/node";
  Ops roots = getSeeds(Direction::Backward, cut.outputs);
  llvm::append_range(roots, cut.effects);
  llvm::append_range(roots, getSeeds(Direction::Backward,
                                     function.getBody()->back().getOperands()));
  return pruneGraph(editor, function.getBody(), roots);
}

//===----------------------------------------------------------------------===//
// Typed functions
//===----------------------------------------------------------------------===//

/// The results for variables stay, and come last.
static void setTypedResults(Editor &editor, func::FuncOp function,
                            Values outputs) {
  Builder builder(function);
  Operation *terminator = &function.front().back();
  SmallVector<Attribute> attrs;
  for (Value output : outputs)
    attrs.push_back(builder.getDictionaryAttr(
        {{tg::kNameAttr, builder.getStringAttr(getName(output))}}));
  for (auto [index, result] : llvm::enumerate(terminator->getOperands())) {
    if (!function.getResultAttr(index, tg::kVariableAttr))
      continue;
    outputs.push_back(result);
    attrs.push_back(function.getResultAttrDict(index));
  }
  editor.onRollBack([function, previous = function.getProperties()]() mutable {
    function.getProperties() = previous;
  });
  editor.setEdges(terminator, outputs, {});
  tf::updateResultTypes(function);
  function.setAllResultAttrs(attrs);
}

/// An op with an effect runs unless it needs an argument that nothing else
/// does.
static Ops findTypedRoots(func::FuncOp function, const Cut &cut) {
  Block *body = &function.front();
  Ops roots = getSeeds(Direction::Backward, body->back().getOperands());
  llvm::append_range(roots, cut.effects);
  DenseSet<Value> needed(llvm::from_range,
                         getTensors(walk(Direction::Backward, roots)));
  needed.insert_range(body->back().getOperands());
  needed.insert_range(cut.inputs);
  Values unneeded;
  for (BlockArgument argument : body->getArguments())
    if (!needed.contains(argument) &&
        !function.getArgAttr(argument.getArgNumber(), tg::kVariableAttr))
      unneeded.push_back(argument);
  OpSet starved(llvm::from_range, walk(Direction::Forward,
                                       getSeeds(Direction::Forward, unneeded)));
  for (Operation &op : body->without_terminator())
    if (!wouldOpBeTriviallyDead(&op) &&
        !op.walk([&](Operation *inner) {
             return starved.contains(inner) ? WalkResult::interrupt()
                                            : WalkResult::advance();
           }).wasInterrupted())
      roots.push_back(&op);
  return roots;
}

static void eraseUnusedArguments(func::FuncOp function, const Cut &cut) {
  BitVector unused(function.getNumArguments());
  for (BlockArgument argument : function.getArguments())
    unused[argument.getArgNumber()] =
        argument.use_empty() && !llvm::is_contained(cut.inputs, argument) &&
        !function.getArgAttr(argument.getArgNumber(), tg::kVariableAttr);
  (void)function.eraseArguments(unused);
}

static LogicalResult extractTyped(Editor &editor, func::FuncOp function,
                                  Cut cut) {
  Block *body = &function.front();
  for (Value &input : cut.inputs) {
    if (input.getParentBlock() != body)
      return emitError(input.getLoc())
             << "'" << getName(input)
             << "' is inside a loop or a branch; cut before or after that";
    FailureOr<Value> argument =
        isa<BlockArgument>(input)
            ? input
            : feed(editor, input, getName(input), cut.outputs);
    if (failed(argument))
      return failure();
    input = *argument;
  }
  if (!cut.outputs.empty())
    setTypedResults(editor, function, cut.outputs);
  if (!cut.inputs.empty() || !cut.outputs.empty())
    editor.onCommit([function, cut] { eraseUnusedArguments(function, cut); });
  return eraseAllBut(editor, body, findTypedRoots(function, cut));
}

LogicalResult extract(Editor &editor, Block *body, const Cut &cut) {
  Operation *owner = body->getParentOp();
  return editor.transact([&] {
    if (auto graph = dyn_cast<tg::GraphOp>(owner))
      return extractNodes(editor, graph, cut);
    if (auto function = dyn_cast<tg::FunctionOp>(owner))
      return pruneFunction(editor, function, cut);
    return extractTyped(editor, cast<func::FuncOp>(owner), cut);
  });
}

} // namespace mlir::graft::edit
