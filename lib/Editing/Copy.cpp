#include "graft/Editing/Copy.h"

#include "OpenForm.h"
#include "Structure.h"
#include "graft/Editing/DTypes.h"
#include "graft/Editing/Nodes.h"
#include "graft/Editing/Rewire.h"
#include "graft/Editing/Select.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Variables.h"

namespace mlir::graft::edit {

//===----------------------------------------------------------------------===//
// One op
//===----------------------------------------------------------------------===//

FailureOr<std::string> Destination::rename(StringRef name) const {
  if (StringRef rest = name; rest.consume_front(sourceScope))
    return scope + rest.str();
  return emitError(UnknownLoc::get(editor.getContext()))
         << "'" << name << "' is not in the source scope '" << sourceScope
         << "'";
}

static void setName(Operation *op, StringRef name) {
  op->setLoc(withName(op->getLoc(), name));
  if (auto node = dyn_cast<tg::NodeOp>(op))
    node.setNodeName(name);
}

/// The ops of one node share its name, so a scope alone keeps copies apart.
static Operation *copyTypedOp(const Destination &destination, Operation *op,
                              ValueRange inputs, StringRef name) {
  IRMapping mapping;
  for (auto [from, to] : llvm::zip(getInputs(op), inputs))
    mapping.map(from,
                destination.editor.conform(to, from.getType(), op->getBlock()));
  Operation *copy = op->clone(mapping);
  copy->walk([&](Operation *inner) {
    StringRef own = getName(inner);
    own.consume_front(destination.sourceScope);
    setName(inner, inner == copy ? name.str() : destination.scope + own.str());
  });
  destination.editor.insert(copy, op->getBlock());
  return copy;
}

/// Two models may each have a variable of one name, which must not become one.
static void keepVariableApart(tg::NodeOp variable, Block *graph) {
  Attribute saved = variable->getDiscardableAttr(tf::kSavedAttr);
  if (!saved || !tf::isVariable(variable))
    return;
  DenseSet<StringRef> taken;
  for (auto other : graph->getOps<tg::NodeOp>())
    if (tf::isVariable(other) &&
        other->getDiscardableAttr(tf::kSavedAttr) != saved)
      taken.insert(tf::getVariableName(other));
  StringRef name = tf::getVariableName(variable);
  for (unsigned suffix = 1; taken.contains(tf::getVariableName(variable));
       ++suffix) {
    NamedAttrList attrs(variable.getNodeAttrs());
    attrs.set("shared_name", StringAttr::get(variable.getContext(),
                                             name + "_" + Twine(suffix)));
    variable.setNodeAttrsAttr(attrs.getDictionary(variable.getContext()));
  }
}

FailureOr<CopiedOp> Destination::copyOp(Editor &source, Operation *op,
                                        ValueRange inputs,
                                        StringRef name) const {
  // Placeholders are made afresh, since old graphs spell their shapes in
  // another way.
  bool isForeign = source.getModule() != editor.getModule();
  if (isArgument(op) || (isForeign && tf::isNode(op, "Placeholder") &&
                         !source.getFacts(op->getResult(0)).type.hasRank())) {
    FailureOr<Value> placeholder =
        createPlaceholder(editor, body, name, source.getType(op->getResult(0)));
    if (failed(placeholder))
      return failure();
    return CopiedOp{placeholder->getDefiningOp(), {*placeholder}};
  }
  return editor.transact([&]() -> FailureOr<CopiedOp> {
    if (!isGraph(op->getBlock())) {
      Operation *copy = copyTypedOp(
          *this, op, inputs,
          scope.empty() ? editor.makeUniqueName(body, name) : name.str());
      return CopiedOp{copy, copy->getResults()};
    }
    std::string unique = editor.makeUniqueName(body, name);
    if (failed(checkName(unique, op->getLoc())))
      return failure();
    auto copy = cast<tg::NodeOp>(op->clone());
    copy->setOperands(inputs);
    setName(copy, unique);
    if (isForeign) {
      importCallees(copy, source.getModule(), editor);
      keepVariableApart(copy, body);
    }
    editor.insert(copy, body);
    return CopiedOp{copy, copy.getOutputs()};
  });
}

CopyHandlers CopyHandlers::getDefault(Editor &source,
                                      const Destination &destination,
                                      bool keepsInputs) {
  auto replace = [&](Value tensor) {
    return createPlaceholder(destination.editor, destination.body,
                             destination.scope + getPlaceholderName(tensor),
                             getFedType(source, tensor));
  };
  auto keep = [&, replace](Value tensor) {
    return getBody(tensor.getParentBlock()) == destination.body
               ? FailureOr<Value>(tensor)
               : replace(tensor);
  };
  CopyHandlers handlers;
  handlers.copyOp = [&](Operation *op,
                        ValueRange inputs) -> FailureOr<CopiedOp> {
    FailureOr<std::string> name = destination.rename(getName(op));
    if (failed(name))
      return failure();
    return destination.copyOp(source, op, inputs, *name);
  };
  handlers.mapHiddenInput = keep;
  handlers.mapInput = keepsInputs ? handlers.mapHiddenInput : replace;
  handlers.mapControlInput = [&](Operation *op, Operation *copy) {
    return copy || op->getBlock() != destination.body ? copy : op;
  };
  return handlers;
}

//===----------------------------------------------------------------------===//
// A view
//===----------------------------------------------------------------------===//

namespace {

class Copier {
public:
  Copier(Editor &source, const View &view, const Destination &destination,
         const CopyHandlers &handlers)
      : source(source), view(view), destination(destination),
        handlers(handlers), editor(destination.editor),
        members(view.ops.begin(), view.ops.end()),
        listed(llvm::from_range, view.inputs) {}

  FailureOr<Copy> run();

private:
  LogicalResult checkReplacements();
  /// Null for the output of a member that has not been copied yet.
  FailureOr<Value> resolve(Value input);
  LogicalResult copyMember(Operation *op);
  LogicalResult linkMember(Operation *op);
  void renameFrames();
  void describeCopy();

  Editor &source;
  const View &view;
  const Destination &destination;
  const CopyHandlers &handlers;
  Editor &editor;
  OpSet members;
  DenseSet<Value> listed;
  /// The inputs that were given a stand-in, by their original op and position.
  DenseMap<Operation *, SmallVector<unsigned>> backEdges;
  Copy copy;
};

} // namespace

LogicalResult Copier::checkReplacements() {
  // The shapes of typed ops are part of their text, so those cannot change.
  for (auto [from, to] : handlers.replacements)
    if (isGraph(destination.body)
            ? !areCompatibleDTypes(getElementTypeOrSelf(from),
                                   getElementTypeOrSelf(to))
            : !areCompatibleTypes(from.getType(), to.getType()))
      return emitError(UnknownLoc::get(editor.getContext()))
             << "'" << getName(to) << "' is "
             << describeType(editor.getType(to)) << ", so it cannot replace '"
             << getName(from) << "', which is "
             << describeType(source.getType(from));
  return success();
}

FailureOr<Value> Copier::resolve(Value input) {
  if (Value replacement = handlers.replacements.lookup(input)) {
    copy.tensors.try_emplace(input, replacement);
    return replacement;
  }
  if (Value known = copy.tensors.lookup(input))
    return known;
  if (members.contains(input.getDefiningOp()))
    return Value();
  FailureOr<Value> mapped = listed.contains(input)
                                ? handlers.mapInput(input)
                                : handlers.mapHiddenInput(input);
  if (succeeded(mapped))
    copy.tensors[input] = *mapped;
  return mapped;
}

LogicalResult Copier::copyMember(Operation *op) {
  Values inputs;
  bool mayDiffer = false;
  for (Value input : getInputs(op)) {
    FailureOr<Value> resolved = resolve(input);
    if (failed(resolved))
      return failure();
    inputs.push_back(*resolved);
    bool isCopy = members.contains(input.getDefiningOp()) &&
                  !handlers.replacements.contains(input);
    mayDiffer |=
        !handlers.keepsShapes && !isCopy && *resolved != input &&
        mayChangeShapes(source.getType(input), editor.getType(*resolved));
  }
  // A Merge's other input stands in until its back edge has been copied.
  const Value *standIn = llvm::find_if(inputs, llvm::identity());
  for (auto [index, input] : llvm::enumerate(inputs)) {
    if (input)
      continue;
    if (standIn == inputs.end() || !tf::isNode(op, "Merge"))
      return emitError(op->getLoc()) << "there is no copy of its input '"
                                     << getName(getInputs(op)[index]) << "'";
    input = *standIn;
    backEdges[op].push_back(index);
  }

  FailureOr<CopiedOp> copied = handlers.copyOp(op, inputs);
  if (failed(copied))
    return failure();
  if (copied->op == op)
    return emitError(op->getLoc())
           << "the handler returned the op itself, and not a copy";
  copy.ops[op] = copied->op;
  for (auto [from, to] : llvm::zip(getOutputs(op), copied->outputs))
    copy.tensors[from] = to;
  if (mayDiffer)
    editor.distrustShapes(copied->op);
  return success();
}

/// Adds what may refer to any of the copies.
LogicalResult Copier::linkMember(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(copy.ops[op]);
  if (!node || !isGraph(node->getBlock()))
    return success();
  for (unsigned index : backEdges.lookup(op))
    if (Value next = copy.tensors.lookup(op->getOperand(index));
        next && index < node.getInputs().size())
      editor.setInput(node->getOpOperand(index), next);

  OpSet sources(llvm::from_range, getControlInputs(node));
  size_t given = sources.size();
  for (Operation *awaited : getControlInputs(op)) {
    auto mapped = handlers.mapControlInput(awaited, copy.ops.lookup(awaited));
    if (failed(mapped))
      return failure();
    if (*mapped)
      sources.insert(*mapped);
  }
  if (sources.size() > given)
    editor.setEdges(node, node.getInputs(), sources.getArrayRef());

  DictionaryAttr attrs = mapColocations(node, [&](StringRef name) {
    if (Operation *twin = copy.ops.lookup(source.findOp(op->getBlock(), name)))
      return getName(twin);
    return op->getBlock() == node->getBlock() ? name : "";
  });
  if (attrs != node.getNodeAttrs())
    editor.setAttrs(node, attrs);
  return success();
}

void Copier::renameFrames() {
  DenseMap<const Frame *, StringAttr> names;
  for (Operation *op : members)
    if (tf::isNode(op, "LoopCond") && source.getFrame(op))
      names[source.getFrame(op)] = nullptr;
  if (names.empty())
    return;
  OpSet copies(llvm::from_range, llvm::make_second_range(copy.ops));
  llvm::StringSet<> taken;
  for (auto node : destination.body->getOps<tg::NodeOp>())
    if (tf::isNode(node, "Enter") && !copies.contains(node))
      taken.insert(tf::getStringAttr(node, "frame_name").value_or(""));

  for (Operation *op : members) {
    auto name = names.find(source.getOutputFrame(op));
    if (name == names.end() || !tf::isNode(op, "Enter") ||
        !tf::isNode(copy.ops[op], "Enter"))
      continue;
    if (!name->second) {
      StringRef old = name->first->name;
      old.consume_front(destination.sourceScope);
      std::string unique = destination.scope + old.str();
      for (unsigned suffix = 1; !taken.insert(unique).second; ++suffix)
        unique = (destination.scope + old + "_" + Twine(suffix)).str();
      name->second = StringAttr::get(editor.getContext(), unique);
    }
    auto enter = cast<tg::NodeOp>(copy.ops[op]);
    NamedAttrList attrs(enter.getNodeAttrs());
    attrs.set("frame_name", name->second);
    editor.setAttrs(enter, attrs.getDictionary(editor.getContext()));
  }
}

void Copier::describeCopy() {
  for (Operation *op : members)
    if (Operation *twin = copy.ops.lookup(op))
      copy.view.ops.push_back(twin);
  auto mapPorts = [&](const Values &from, Values &to) {
    for (Value port : from)
      if (Value twin = copy.tensors.lookup(port))
        to.push_back(twin);
  };
  mapPorts(view.inputs, copy.view.inputs);
  mapPorts(view.outputs, copy.view.outputs);
}

FailureOr<Copy> Copier::run() {
  Ops outermost = llvm::filter_to_vector(members, [&](Operation *op) {
    return !isWithin(op->getParentOp(), members);
  });
  sortInGraphOrder(outermost);
  FailureOr<Ops> sorted = sortOrReportCycle(outermost);
  if (failed(sorted) || failed(checkReplacements()))
    return failure();
  for (Operation *op : *sorted)
    if (failed(copyMember(op)))
      return failure();
  for (Operation *op : *sorted)
    if (failed(linkMember(op)))
      return failure();
  renameFrames();
  describeCopy();
  return std::move(copy);
}

FailureOr<Copy> copy(Editor &source, const View &view,
                     const Destination &destination,
                     const CopyHandlers &handlers) {
  return destination.editor.transact(
      [&] { return Copier(source, view, destination, handlers).run(); });
}

//===----------------------------------------------------------------------===//
// Replacing
//===----------------------------------------------------------------------===//

/// Adds all of each loop that a path through `ops` enters or leaves.
static void addWholeLoops(Editor &editor, OpSet &ops) {
  DenseSet<const Frame *> loops;
  for (Operation *op : ops)
    if (tf::isNode(op, "Enter"))
      loops.insert(editor.getOutputFrame(op));
    else if (tf::isNode(op, "Exit"))
      loops.insert(editor.getFrame(op));
  loops.erase(nullptr);
  if (loops.empty())
    return;
  auto isInLoops = [&](const Frame *frame) {
    while (frame && !loops.contains(frame))
      frame = frame->parent;
    return frame != nullptr;
  };
  for (Operation &op : *ops.front()->getBlock())
    if (isInLoops(editor.getFrame(&op)) ||
        isInLoops(editor.getOutputFrame(&op)))
      ops.insert(&op);
}

FailureOr<Ops> findDependentOps(Editor &editor, ValueRange replaced,
                                ValueRange targets) {
  WalkOptions options{.followsControlEdges = true,
                      .stopAt = DenseSet<Value>(llvm::from_range, replaced)};
  Values computed = llvm::filter_to_vector(
      targets, [&](Value target) { return !options.stopAt.contains(target); });
  // The way to a target inside a loop does not go round that loop.
  DenseSet<const Frame *> around;
  for (Value target : computed)
    if (Operation *op = target.getDefiningOp())
      around.insert(editor.getOutputFrame(op));
  options.filter = [&](Operation *op) {
    if (tf::isNode(op, "NextIteration"))
      return !around.contains(editor.getFrame(op));
    return op->getNumRegions() == 0 || llvm::none_of(computed, [&](Value each) {
             return op->isAncestor(each.getParentBlock()->getParentOp());
           });
  };
  options.within = OpSet(
      llvm::from_range, walk(Direction::Backward,
                             getSeeds(Direction::Backward, computed), options));
  OpSet ops(llvm::from_range,
            walk(Direction::Forward, getSeeds(Direction::Forward, replaced),
                 options));
  if (ops.empty() && computed.size() == targets.size()) {
    InFlightDiagnostic diag = emitError(UnknownLoc::get(editor.getContext()))
                              << "no path leads from";
    for (Value tensor : replaced)
      diag << " '" << getName(tensor) << "'";
    diag << " to";
    for (Value tensor : targets)
      diag << " '" << getName(tensor) << "'";
    return diag;
  }
  addWholeLoops(editor, ops);
  return Ops(ops.getArrayRef());
}

} // namespace mlir::graft::edit
