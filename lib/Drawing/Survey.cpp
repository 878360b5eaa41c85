// A library function is drawn where it is called, like a region. So a value may
// be drawn several times, and each time is a Wire.

#include "Picture.h"
#include "Words.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"

#include <map>

namespace mlir::graft::draw {

/// Past these, a call is drawn as an op, and a scope is a part of a name.
static constexpr size_t kMaxParts = 500'000;
static constexpr size_t kMaxDepth = 24;

namespace {

struct Wire {
  /// The part that gives it, or else the wire that it continues.
  Part *source = nullptr;
  Wire *origin = nullptr;
  Value value;
  /// What `source` only copies or reads, if that is so.
  Wire *copied = nullptr;
  /// Whether that copy is not worth drawing, whatever it copies.
  bool isPlumbing = false;
  /// For a constant or a variable, how its users show it.
  std::string note;
};

/// One drawing of a graph or a function.
using Wires = DenseMap<Value, Wire *>;

/// A box, and the scope that the names in it have in common.
struct Place {
  Part *box;
  StringRef scope{};
};

/// A region, or a function that a node calls.
struct Body {
  StringRef role;
  Block *block;
};

class Surveyor {
public:
  Surveyor(edit::Editor &editor, const DotOptions &options, Picture &picture)
      : editor(editor), picture(picture), library(editor.getModule()),
        highlighted(llvm::from_range, options.highlighted) {}

  void addTopLevel(Block *body, Part &box);
  void connect();

private:
  struct Use {
    Wire *wire;
    Part *user;
    Edge::Kind kind;
  };

  Wire *getWire(Wires &wires, Value value);
  Part &findScope(Place place, StringRef scope);
  Part &addPart(Operation *op, Part &outside, Part::Kind kind);
  Part &addSource(Operation *op, Wires &wires, Part &box, Part::Kind kind);
  void addBlock(Block *block, Wires &wires, Place place);
  void addPlainOp(Operation *op, Wires &wires, Part &box);
  SmallVector<Body> findBodies(Operation *op);
  SmallVector<Wire *> addBody(Operation *op, Body body, Wires &outer,
                              ArrayRef<Wire *> arguments, Part &box,
                              Part *waiter);
  void addLoop(Operation *op, ArrayRef<Body> bodies, Wires &wires, Part &box);
  void addBranches(Operation *op, ArrayRef<Body> bodies, Wires &wires,
                   Part &box);
  void addCall(Operation *op, Body body, Wires &wires, Part &box);
  void addControlEdges(Operation *op, Wires &wires, Part &part);

  edit::Editor &editor;
  Picture &picture;
  SymbolTable library;
  DenseSet<Operation *> highlighted;
  std::deque<Wire> allWires;
  std::vector<Use> uses;
  DenseMap<std::pair<Part *, StringRef>, Part *> scopes;
  /// The bodies that are being drawn.
  SmallVector<Block *> open;
};

} // namespace

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

static StringRef getScope(StringRef name) {
  return name.contains('/') ? name.rsplit('/').first : "";
}

/// `scope`, without the start that it shares with `outer`.
static StringRef dropCommonScopes(StringRef scope, StringRef outer) {
  while (!scope.empty() && scope.split('/').first == outer.split('/').first) {
    scope = scope.split('/').second;
    outer = outer.split('/').second;
  }
  return scope;
}

//===----------------------------------------------------------------------===//
// Ops and scopes
//===----------------------------------------------------------------------===//

Wire *Surveyor::getWire(Wires &wires, Value value) {
  Wire *&wire = wires[value];
  if (!wire)
    (wire = &allWires.emplace_back())->value = value;
  return wire;
}

Part &Surveyor::findScope(Place place, StringRef scope) {
  SmallVector<StringRef> names;
  dropCommonScopes(scope, place.scope)
      .split(names, '/', kMaxDepth, /*KeepEmpty=*/false);
  Part *box = place.box;
  for (StringRef name : names) {
    Part *&inner = scopes[{box, name}];
    if (!inner)
      inner = &picture.add(*box, {.kind = Part::Scope, .name = name.str()});
    box = inner;
  }
  return *box;
}

Part &Surveyor::addPart(Operation *op, Part &outside, Part::Kind kind) {
  return picture.add(outside, {.kind = kind,
                               .title = describeOp(op),
                               .name = getLastName(edit::getName(op)).str()});
}

/// The shape for `op` itself, with its results and its control inputs.
Part &Surveyor::addSource(Operation *op, Wires &wires, Part &box,
                          Part::Kind kind) {
  Part &part = addPart(op, box, kind);
  part.ops = 1;
  part.highlights = highlighted.contains(op);
  part.isForCheckpoints = llvm::is_contained(
      {"MergeV2Checkpoints", "RestoreV2", "SaveV2"}, edit::getOpType(op));
  addControlEdges(op, wires, part);
  for (Value result : op->getResults())
    getWire(wires, result)->source = &part;
  return part;
}

void Surveyor::addControlEdges(Operation *op, Wires &wires, Part &part) {
  for (Value edge : op->getOperands())
    if (isa<tg::ControlType>(edge.getType()))
      uses.push_back({getWire(wires, edge), &part, Edge::Control});
}

void Surveyor::addPlainOp(Operation *op, Wires &wires, Part &box) {
  bool isInput = tf::isPlaceholder(op) || edit::isArgument(op);
  Part &part = addSource(op, wires, box,
                         isInput ? Part::Terminal
                         : tf::isAnyNode(op, {"LoopCond", "Merge", "Switch"})
                             ? Part::Control
                             : Part::Op);
  for (OpOperand &use : op->getOpOperands())
    if (!isa<tg::ControlType>(use.get().getType()))
      uses.push_back({getWire(wires, use.get()), &part,
                      edit::isBackEdge(use) ? Edge::Back : Edge::Data});

  // What a highlight would not show on is not folded away, nor what is unused,
  // but for the argument of a function that is drawn at its call.
  ResultRange outputs = edit::getOutputs(op);
  bool isNested = open.size() > 1;
  auto showsHighlight = [&](Operation *user) {
    return !part.highlights || highlighted.contains(user);
  };
  if (outputs.size() != 1 || (outputs.use_empty() && !(isNested && isInput)) ||
      !llvm::all_of(outputs.getUsers(), showsHighlight)) {
    if (std::string note = describeData(op); !note.empty())
      part.notes.push_back(note);
    return;
  }
  Wire *wire = getWire(wires, outputs.front());
  wire->note = describeData(op);
  if (tf::isAnyNode(op,
                    {"Enter", "Identity", "NextIteration", "ReadVariableOp"}) &&
      op->getNumOperands() > 0) {
    wire->copied = getWire(wires, op->getOperand(0));
    wire->isPlumbing = !tf::isNode(op, "ReadVariableOp") &&
                       (isNested || editor.getOutputFrame(op));
  }
}

void Surveyor::addBlock(Block *block, Wires &wires, Place place) {
  auto getFrame = [&](Operation *op) {
    return tf::isNode(op, "Enter") ? editor.getOutputFrame(op)
                                   : editor.getFrame(op);
  };
  DenseMap<const edit::Frame *, StringRef> frameScopes;
  DenseSet<StringRef> scopeNames;
  for (Operation &op : *block) {
    scopeNames.insert(getScope(edit::getName(&op)));
    if (tf::isNode(&op, "LoopCond"))
      frameScopes[getFrame(&op)] = getScope(edit::getName(&op));
  }
  std::map<const edit::Frame *, Place> frames{{nullptr, place}};
  auto findFrame = [&](const edit::Frame *innermost) {
    SmallVector<const edit::Frame *> missing;
    for (auto *frame = innermost; !frames.contains(frame);
         frame = frame->parent)
      missing.push_back(frame);
    for (const edit::Frame *frame : llvm::reverse(missing)) {
      StringRef scope = frameScopes.lookup_or(frame, frame->name);
      Part &box = picture.add(findScope(frames[frame->parent], getScope(scope)),
                              {.kind = Part::Loop,
                               .title = "loop",
                               .name = getLastName(scope).str()});
      frames[frame] = {&box, scope};
    }
    return frames[innermost];
  };

  open.push_back(block);
  for (Operation *op : llvm::make_pointer_range(*block)) {
    if (edit::isTerminator(op))
      continue;
    // TensorFlow names the op that a scope is there for after the scope.
    StringRef name = edit::getName(op);
    Part &box = findScope(findFrame(getFrame(op)),
                          scopeNames.contains(name) ? name : getScope(name));
    SmallVector<Body> bodies = findBodies(op);
    if (bodies.empty())
      addPlainOp(op, wires, box);
    else if (bodies.front().role == "cond")
      addLoop(op, bodies, wires, box);
    else if (bodies.front().role.empty())
      addCall(op, bodies.front(), wires, box);
    else
      addBranches(op, bodies, wires, box);
  }
  open.pop_back();
}

//===----------------------------------------------------------------------===//
// Regions and functions
//===----------------------------------------------------------------------===//

/// None if `op` is to be drawn as a plain op. A call's body has no role.
SmallVector<Body> Surveyor::findBodies(Operation *op) {
  if (open.size() >= kMaxDepth || picture.parts.size() >= kMaxParts)
    return {};
  StringRef opType = edit::getOpType(op);
  opType.consume_front("Stateless");
  SmallVector<StringRef> roles{""};
  if (opType == "While" || isa<tg::WhileOp>(op))
    roles = {"cond", "body"};
  else if (opType == "If" || isa<tg::IfOp>(op))
    roles = {"then", "else"};
  else if (opType == "Case" || op->getNumRegions() > 0)
    roles = {"branch"};

  SmallVector<Block *> blocks;
  for (Region &region : op->getRegions())
    blocks.push_back(&region.front());
  auto addFunction = [&](StringAttr name) {
    auto function = library.lookup<tg::FunctionOp>(name);
    blocks.push_back(function ? &function.getRegion().front() : nullptr);
  };
  if (auto node = dyn_cast<tg::NodeOp>(op)) {
    if (roles.front().empty() && !opType.ends_with("PartitionedCall"))
      addFunction(node.getOpTypeAttr());
    else
      for (StringRef name :
           {"cond", "body", "then_branch", "else_branch", "branches", "f"})
        if (Attribute attr = node.getNodeAttrs().get(name))
          attr.walk(
              [&](tg::FuncAttr f) { addFunction(f.getName().getAttr()); });
  }
  if (roles.front() == "branch")
    roles.resize(blocks.size(), "branch");
  if (blocks.size() != roles.size() || llvm::any_of(blocks, [&](Block *block) {
        return !block || llvm::is_contained(open, block);
      }))
    return {};
  SmallVector<Body> bodies;
  for (auto [role, block] : llvm::zip_equal(roles, blocks))
    bodies.push_back({role, block});
  return bodies;
}

/// Gives the results. `waiter`, if any, waits for the body's effects.
SmallVector<Wire *> Surveyor::addBody(Operation *op, Body body, Wires &outer,
                                      ArrayRef<Wire *> arguments, Part &box,
                                      Part *waiter) {
  Wires own;
  Wires &wires = op->getNumRegions() > 0 ? outer : own;
  for (auto [argument, wire] : llvm::zip(body.block->getArguments(), arguments))
    getWire(wires, argument)->origin = wire;
  // Ops that came from one of TensorFlow's functions have its node's name
  // first.
  addBlock(body.block, wires, {&box, edit::getName(op)});
  SmallVector<Wire *> results;
  for (Value result : body.block->back().getOperands())
    if (!isa<tg::ControlType>(result.getType()))
      results.push_back(getWire(wires, result));
  if (waiter)
    addControlEdges(&body.block->back(), wires, *waiter);
  return results;
}

static ValueRange getDataOperands(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(op);
  return node ? node.getInputs() : op->getOperands();
}

/// Whether the loop's body hands variable `index` on as it is.
static bool isUnchanged(Block *body, unsigned index) {
  if (index >= std::min(body->getNumArguments(), body->back().getNumOperands()))
    return false;
  Value value = body->back().getOperand(index);
  // A broken graph may have a cycle of copies.
  for (size_t step = 0;
       step < kMaxDepth && tf::isNode(value.getDefiningOp(), "Identity") &&
       value.getDefiningOp()->getNumOperands() > 0;
       ++step)
    value = value.getDefiningOp()->getOperand(0);
  return value == body->getArgument(index);
}

void Surveyor::addLoop(Operation *op, ArrayRef<Body> bodies, Wires &wires,
                       Part &outside) {
  Part &box = addPart(op, outside, Part::Loop);
  Part &test = addSource(op, wires, box, Part::Control);

  SmallVector<Wire *> variables;
  SmallVector<std::pair<size_t, Part *>> changing;
  for (auto [index, first, last] :
       llvm::zip(llvm::seq(op->getNumOperands()), getDataOperands(op),
                 edit::getOutputs(op))) {
    Wire *wire = variables.emplace_back(getWire(wires, last));
    if (isUnchanged(bodies[1].block, index)) {
      wire->source = nullptr;
      wire->origin = getWire(wires, first);
      continue;
    }
    wire->source = &picture.add(
        box, {.kind = Part::Terminal, .title = "#" + std::to_string(index)});
    uses.push_back({getWire(wires, first), wire->source, Edge::Data});
    changing.emplace_back(index, wire->source);
  }
  for (Wire *condition : addBody(op, bodies[0], wires, variables, box, &test))
    uses.push_back({condition, &test, Edge::Data});
  SmallVector<Wire *> next = addBody(op, bodies[1], wires, variables, box, {});
  for (auto [index, variable] : changing)
    if (index < next.size())
      uses.push_back({next[index], variable, Edge::Back});
}

void Surveyor::addBranches(Operation *op, ArrayRef<Body> bodies, Wires &wires,
                           Part &outside) {
  Part &box = addPart(op, outside, Part::Body);
  Part &choice = addSource(op, wires, box, Part::Control);
  SmallVector<Wire *> inputs = llvm::map_to_vector(
      getDataOperands(op), [&](Value input) { return getWire(wires, input); });
  if (inputs.empty())
    return;
  uses.push_back({inputs.front(), &choice, Edge::Data});
  for (auto [index, body] : llvm::enumerate(bodies)) {
    Part &branch = picture.add(
        box, {.kind = Part::Body,
              .title = body.role.str(),
              .name = body.role == "branch" ? std::to_string(index) : ""});
    for (Wire *result : addBody(op, body, wires, ArrayRef(inputs).drop_front(),
                                branch, &choice))
      uses.push_back({result, &choice, Edge::Data});
  }
}

/// Edges go straight to and from the callee's ops, unless the call itself has
/// to show.
void Surveyor::addCall(Operation *op, Body body, Wires &wires, Part &outside) {
  Part &box = addPart(op, outside, Part::Body);
  box.title = "call";
  box.name = cast<tg::FunctionOp>(body.block->getParentOp()).getName();
  SmallVector<Wire *> results = addBody(
      op, body, wires,
      llvm::map_to_vector(getDataOperands(op),
                          [&](Value input) { return getWire(wires, input); }),
      box, nullptr);
  if (highlighted.contains(op) || !edit::getControlInputs(op).empty() ||
      !edit::getControlOutputs(op).empty()) {
    Part &call = addSource(op, wires, box, Part::Op);
    for (Wire *result : results)
      uses.push_back({result, &call, Edge::Data});
    return;
  }
  for (auto [output, result] : llvm::zip(edit::getOutputs(op), results))
    getWire(wires, output)->origin = result;
}

void Surveyor::addTopLevel(Block *body, Part &box) {
  Wires wires;
  auto addTerminal = [&](StringRef title, DictionaryAttr port) -> Part & {
    auto name = port ? port.getAs<StringAttr>(tg::kNameAttr) : nullptr;
    if (port && !name)
      name = port.getAs<StringAttr>(tg::kVariableAttr);
    return picture.add(box, {.kind = Part::Terminal,
                             .title = title.str(),
                             .name = name ? name.str() : ""});
  };
  auto function = dyn_cast<FunctionOpInterface>(body->getParentOp());
  if (!edit::isGraph(body))
    for (BlockArgument argument : body->getArguments())
      getWire(wires, argument)->source = &addTerminal(
          "input", function.getArgAttrDict(argument.getArgNumber()));
  addBlock(body, wires, {&box});
  for (unsigned index : llvm::seq(function ? function.getNumResults() : 0))
    uses.push_back({getWire(wires, body->back().getOperand(index)),
                    &addTerminal("output", function.getResultAttrDict(index)),
                    Edge::Data});
}

//===----------------------------------------------------------------------===//
// Edges
//===----------------------------------------------------------------------===//

/// The wire to draw in place of `wire`: one with a note, or else the first
/// whose source is worth drawing.
static Wire *trace(Wire *wire) {
  Wire *shown = nullptr;
  // Calls may hand a value round in a cycle, and copies may be countless.
  for (size_t step = 0; step < kMaxDepth * kMaxDepth; ++step) {
    if (!wire->note.empty())
      return wire;
    if (!shown && wire->source && !wire->isPlumbing)
      shown = wire;
    Wire *next = wire->source ? wire->copied : wire->origin;
    if (!next)
      break;
    wire = next;
  }
  return shown ? shown : wire;
}

void Surveyor::connect() {
  for (Wire &wire : allWires)
    if (wire.source && (!wire.note.empty() || trace(&wire) != &wire))
      wire.source->isFolded = true;
  for (auto [wire, user, kind] : uses) {
    Wire *shown = trace(wire);
    if (user->isFolded)
      continue;
    if (!shown->note.empty())
      user->notes.push_back(shown->note);
    else if (shown->source && !shown->source->isFolded)
      picture.edges.push_back({shown->source, user, kind,
                               kind == Edge::Control ? Value() : shown->value});
  }
}

void survey(edit::Editor &editor, const DotOptions &options, Picture &picture) {
  SmallVector<Block *> bodies;
  for (Operation &op : *editor.getModule().getBody())
    if (isa<tg::GraphOp, func::FuncOp>(op) && !op.getRegion(0).empty())
      bodies.push_back(&op.getRegion(0).front());
  if (options.body)
    bodies = {options.body};
  Surveyor surveyor(editor, options, picture);
  for (Block *body : bodies) {
    auto function = dyn_cast<func::FuncOp>(body->getParentOp());
    surveyor.addTopLevel(
        body,
        function && bodies.size() > 1
            ? picture.add(picture.root(), {.kind = Part::Body,
                                           .title = "function",
                                           .name = function.getName().str()})
            : picture.root());
  }
  surveyor.connect();
  for (Edge &edge : picture.edges)
    edge.from->hasEdges = edge.to->hasEdges = true;
}

} // namespace mlir::graft::draw
