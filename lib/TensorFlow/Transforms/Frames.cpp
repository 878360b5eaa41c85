// A TensorFlow 1 loop is a frame: the nodes between Enters of one frame_name
// and their Exits. Each variable is a ring,
//
//   Enter -> Merge -> Switch -> (body) -> NextIteration -> Merge
//                        \-> Exit
//
// whose Switch tests the frame's LoopCond. An Enter that is_constant brings in
// a value for all trips. The body is what depends on a Switch; the rest of the
// frame, its header, runs once for each test.

#include "Frames.h"

#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "mlir/IR/IRMapping.h"

#include <deque>

namespace mlir::graft::tf {
namespace {

struct Frame {
  StringRef name;
  Frame *parent = nullptr;
  size_t depth = 0;
  SmallVector<tg::NodeOp> enters;
  /// The ops in the frame, with its Exits and without its Enters.
  SmallVector<Operation *> ops;
};

/// Replaces one frame, whose inner frames are already loops, with a tg.while.
/// Each of its special nodes becomes an Identity, and so keeps its name and its
/// control edges.
class LoopBuilder {
public:
  explicit LoopBuilder(Frame &frame) : frame(frame) {}

  LogicalResult build();

private:
  struct Variable {
    tg::NodeOp enter, merge, next;
  };

  LogicalResult match();
  LogicalResult matchVariable(tg::NodeOp merge);
  LogicalResult checkEnter(tg::NodeOp enter);
  void createLoop();
  LogicalResult replaceSwitch(tg::NodeOp node);
  LogicalResult splitHeaderFromBody();
  LogicalResult copyHeaderIntoBody();
  InFlightDiagnostic emitMalformed(Operation *op);

  Frame &frame;
  tg::NodeOp loopCond;
  SmallVector<Variable> variables;
  SmallVector<tg::NodeOp> switches;
  SmallVector<Operation *> ordinary;

  tg::WhileOp loop;
  SetVector<Operation *> header;
  SetVector<Operation *> body;
};

} // namespace

InFlightDiagnostic LoopBuilder::emitMalformed(Operation *op) {
  InFlightDiagnostic diag = emitError(op->getLoc())
                            << "the loop '" << frame.name << "' is malformed: ";
  diag.attachNote() << "loops must have the form that tf.while_loop gives them";
  return diag;
}

static bool isConstantEnter(Operation *op) {
  return isNode(op, "Enter") &&
         getBoolAttr(cast<tg::NodeOp>(op), "is_constant").value_or(false);
}

static bool isLoopMerge(Operation *op) {
  return isNode(op, "Merge") &&
         llvm::any_of(cast<tg::NodeOp>(op).getInputs(), [](Value input) {
           return isNode(input.getDefiningOp(), "NextIteration");
         });
}

/// Whether the node's first output has one use, and that is by `isUser`.
static bool feedsOnly(tg::NodeOp node, bool (*isUser)(Operation *)) {
  Value output = node.getResult(0);
  return output.hasOneUse() && isUser(*output.user_begin());
}

LogicalResult LoopBuilder::matchVariable(tg::NodeOp merge) {
  Variable variable{.enter = {}, .merge = merge, .next = {}};
  for (Value input : merge.getInputs()) {
    auto source = input.getDefiningOp<tg::NodeOp>();
    if (isNode(source, "NextIteration"))
      variable.next = source;
    else if (isNode(source, "Enter") && !isConstantEnter(source))
      variable.enter = source;
  }
  if (merge.getInputs().size() != 2 || !variable.enter)
    return emitMalformed(merge)
           << "this Merge must join one Enter and one NextIteration";
  if (!merge.getResult(1).use_empty())
    return emitMalformed(merge) << "this Merge's value_index is used";
  variables.push_back(variable);
  return success();
}

LogicalResult LoopBuilder::checkEnter(tg::NodeOp enter) {
  Value control = enter.getControlOutput();
  if (isConstantEnter(enter) ||
      (feedsOnly(enter, isLoopMerge) && (!control || control.use_empty())))
    return success();
  return emitMalformed(enter)
         << "this Enter must either be constant or feed only a Merge";
}

LogicalResult LoopBuilder::match() {
  auto isLoopSwitch = [](tg::NodeOp node) {
    return isNode(node, "Switch") &&
           isNode(lookThroughIdentity(node.getInputs()[1]).getDefiningOp(),
                  "LoopCond");
  };
  auto isSwitchExit = [&](Value input) {
    auto source = input.getDefiningOp<tg::NodeOp>();
    return isLoopSwitch(source) && input == source.getResult(0);
  };

  for (Operation *op : frame.ops) {
    auto node = dyn_cast<tg::NodeOp>(op);
    if (isLoopMerge(op)) {
      if (failed(matchVariable(node)))
        return failure();
    } else if (isLoopSwitch(node)) {
      switches.push_back(node);
    } else if (isNode(op, "LoopCond")) {
      if (std::exchange(loopCond, node))
        return emitMalformed(op) << "this is its second LoopCond";
    } else if (isNode(op, "NextIteration")) {
      if (!feedsOnly(node, isLoopMerge))
        return emitMalformed(op) << "this NextIteration must feed only a Merge";
    } else if (isNode(op, "Exit")) {
      if (!isSwitchExit(node.getInputs()[0]))
        return emitMalformed(op) << "this Exit must take the false output of "
                                    "a Switch on the LoopCond";
    } else {
      ordinary.push_back(op);
    }
  }
  if (!loopCond)
    return emitMalformed(frame.enters.front()) << "it has no LoopCond";
  return success(llvm::all_of(frame.enters, [&](tg::NodeOp enter) {
    return succeeded(checkEnter(enter));
  }));
}

void LoopBuilder::createLoop() {
  StringRef name = frame.name;
  name.consume_back("/while_context");
  OpBuilder builder(loopCond);
  Location location = NameLoc::get(builder.getStringAttr(name));
  // Frames declare no shape invariants.
  SmallVector<Type> types;
  SmallVector<Value> inits;
  for (Variable &variable : variables) {
    Type type = UnrankedTensorType::get(
        getElementTypeOrSelf(variable.merge.getResult(0)));
    types.push_back(type);
    inits.push_back(variable.enter.getResult(0));
    // Their Identity nodes then read a reference that the Merge would.
    variable.enter.getResult(0).setType(type);
    variable.next.getResult(0).setType(type);
  }
  loop = tg::WhileOp::create(builder, location, types, inits);

  SmallVector<Operation *> &outside = frame.parent->ops;
  for (tg::NodeOp enter : frame.enters)
    outside.push_back(replaceWithIdentity(enter, enter.getInputs()[0]));
  outside.push_back(loop);

  SmallVector<Value> nextValues;
  for (auto [variable, argument] :
       llvm::zip_equal(variables, loop.getCond().getArguments())) {
    // A frame does not number its variables, so messages name their Merges.
    argument.setLoc(variable.merge.getLoc());
    ordinary.push_back(replaceWithIdentity(variable.merge, argument));
    tg::NodeOp next =
        replaceWithIdentity(variable.next, variable.next.getInputs()[0]);
    body.insert(next);
    nextValues.push_back(next.getResult(0));
  }
  builder.setInsertionPointToEnd(loop.getBodyBlock());
  tg::YieldOp::create(builder, location, nextValues);

  loopCond = replaceWithIdentity(loopCond, loopCond.getInputs()[0]);
  ordinary.push_back(loopCond);
  builder.setInsertionPointToEnd(loop.getCondBlock());
  tg::ConditionOp::create(builder, location, loopCond.getResult(0));
}

LogicalResult LoopBuilder::replaceSwitch(tg::NodeOp node) {
  Value data = node.getInputs()[0];
  auto variable = dyn_cast<BlockArgument>(lookThroughIdentity(data));
  bool isVariable = variable && variable.getOwner() == loop.getCondBlock();
  for (Operation *user : llvm::to_vector(node.getResult(0).getUsers())) {
    if (!isVariable || !isNode(user, "Exit"))
      return emitMalformed(node)
             << "only a variable may leave through this Switch, by an Exit";
    // What the Exit waits for is in the loop, and so is done by then.
    user->setOperands({});
    frame.parent->ops.push_back(replaceWithIdentity(
        cast<tg::NodeOp>(user), loop.getResult(variable.getArgNumber())));
  }
  node.getResult(1).replaceAllUsesWith(node.getResult(0));
  if (isVariable)
    data = loop.getBody().getArgument(variable.getArgNumber());
  body.insert(replaceWithIdentity(node, data));
  return success();
}

LogicalResult LoopBuilder::splitHeaderFromBody() {
  FailureOr<SmallVector<Operation *>> sorted = sortByDependence(ordinary);
  if (failed(sorted))
    return failure();
  for (Operation *op : *sorted) {
    bool isInBody = false;
    forEachOperand(op, [&](OpOperand &operand) {
      isInBody |= body.contains(operand.get().getDefiningOp());
    });
    (isInBody ? body : header).insert(op);
  }
  if (body.contains(loopCond))
    return emitMalformed(loopCond) << "its condition depends on its body";
  return success();
}

/// Whether running `op` again gives the same results and has no other effect.
static bool isRepeatable(Operation *op) {
  auto checkNode = [](tg::NodeOp node) {
    // Passing a reference on reads nothing.
    if (isNode(node, "Identity") &&
        isa<tg::RefType>(getElementTypeOrSelf(node.getResult(0))))
      return WalkResult::advance();
    const OpSignature *signature = OpSignature::find(node.getOpType());
    bool touchesVariable = llvm::any_of(node.getInputs(), [](Value input) {
      return isa<tg::RefType>(getElementTypeOrSelf(input));
    });
    return signature && !signature->isStateful && !touchesVariable
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  return !op->walk(checkNode).wasInterrupted();
}

/// The body may use what the header computed, but a tg.while passes it only the
/// variables. So the body computes those values again.
LogicalResult LoopBuilder::copyHeaderIntoBody() {
  SetVector<Operation *> needed;
  auto addSources = [&](Operation *user, bool followControl) {
    forEachOperand(user, [&](OpOperand &operand) {
      Operation *source = operand.get().getDefiningOp();
      if (header.contains(source) &&
          (!isa<tg::ControlType>(operand.get().getType()) ||
           (followControl && isRepeatable(source))))
        needed.insert(source);
    });
  };
  for (Operation *op : body)
    addSources(op, /*followControl=*/false);
  // Within the header, a control edge may tie a node to a branch.
  for (size_t i = 0; i < needed.size(); ++i)
    addSources(needed[i], /*followControl=*/true);

  IRMapping copies;
  copies.map(loop.getCond().getArguments(), loop.getBody().getArguments());
  OpBuilder builder(loop);
  for (Operation *op : header) {
    if (!needed.contains(op))
      continue;
    if (!isRepeatable(op))
      return emitError(op->getLoc())
             << "the body of the loop '" << frame.name
             << "' uses this stateful node of its condition; pass the value "
                "in a loop variable";
    Operation *copy = builder.clone(*op, copies);
    copy->removeDiscardableAttr(kKeepAttr);
    body.insert(copy);
  }
  for (Operation *op : body)
    forEachOperand(op, [&](OpOperand &operand) {
      operand.set(copies.lookupOrDefault(operand.get()));
    });
  return success();
}

LogicalResult LoopBuilder::build() {
  if (failed(match()))
    return failure();
  createLoop();
  for (tg::NodeOp node : switches)
    if (failed(replaceSwitch(node)))
      return failure();
  if (failed(splitHeaderFromBody()) || failed(copyHeaderIntoBody()))
    return failure();
  for (Operation *op : header)
    op->moveBefore(loop.getConditionOp());
  for (Operation *op : body)
    op->moveBefore(loop.getYieldOp());
  return success();
}

static std::string describe(const Frame *frame) {
  return frame->parent ? ("in the loop '" + frame->name + "'").str()
                       : "outside any loop";
}

static LogicalResult reportCrossing(Operation *op, const Frame *frame,
                                    Value input, const Frame *inputFrame) {
  InFlightDiagnostic diag = emitError(op->getLoc())
                            << "the node runs " << describe(frame)
                            << ", but has an input " << describe(inputFrame)
                            << "; a tensor inside a loop cannot be fed, and "
                               "crosses its edge only by an Enter or an Exit";
  diag.attachNote(input.getLoc()) << "this is the input";
  return diag;
}

/// Fills `frames`, which starts with the root, so that each follows its parent.
static LogicalResult assignFrames(ArrayRef<Operation *> sorted,
                                  Operation *terminator,
                                  std::deque<Frame> &frames) {
  DenseMap<std::pair<Frame *, StringRef>, Frame *> children;
  DenseMap<Operation *, Frame *> outputFrames;
  auto getFrame = [&](Value value) {
    return outputFrames.lookup_or(value.getDefiningOp(), &frames.front());
  };

  for (Operation *op : sorted) {
    // The one kind of input that is not placed yet closes a loop.
    auto placed = llvm::make_filter_range(op->getOperands(), [&](Value input) {
      return !isNode(input.getDefiningOp(), "NextIteration");
    });
    Frame *frame = placed.empty() ? &frames.front() : getFrame(*placed.begin());
    outputFrames[op] = frame;
    if (isNode(op, "Enter")) {
      auto enter = cast<tg::NodeOp>(op);
      StringRef name = getStringAttr(enter, "frame_name").value_or("");
      Frame *&child = children[{frame, name}];
      if (!child)
        child =
            &frames.emplace_back(Frame{name, frame, frame->depth + 1, {}, {}});
      if (child->depth > kMaxNesting)
        return emitError(op->getLoc()) << "loops nest more than " << kMaxNesting
                                       << " deep here; flatten them";
      child->enters.push_back(enter);
      outputFrames[op] = child;
      continue;
    }

    bool needsLoop = isNode(op, "Exit") || isNode(op, "NextIteration") ||
                     isNode(op, "LoopCond") || isLoopMerge(op);
    if (needsLoop && !frame->parent)
      return emitError(op->getLoc())
             << "this " << cast<tg::NodeOp>(op).getOpType()
             << " is in no loop; its inputs must come from an Enter, and "
                "cannot "
                "be fed";
    frame->ops.push_back(op);
    if (isNode(op, "Exit"))
      outputFrames[op] = frame->parent;
  }

  auto checkInputs = [&](Operation *op, Frame *frame) {
    for (Value input : op->getOperands())
      if (getFrame(input) != frame)
        return reportCrossing(op, frame, input, getFrame(input));
    return success();
  };
  for (Frame &frame : frames) {
    for (tg::NodeOp enter : frame.enters)
      if (failed(checkInputs(enter, frame.parent)))
        return failure();
    for (Operation *op : frame.ops)
      if (failed(checkInputs(op, &frame)))
        return failure();
  }

  for (Value result : terminator->getOperands())
    if (getFrame(result)->parent)
      return emitError(result.getLoc())
             << "the tensor is " << describe(getFrame(result))
             << ", so it cannot be an output; use one of the loop's Exit nodes";
  return success();
}

LogicalResult raiseFrames(Block &block) {
  FailureOr<SmallVector<Operation *>> sorted = sortByDependence(
      llvm::to_vector(llvm::make_pointer_range(block.without_terminator())));
  std::deque<Frame> frames(1);
  if (failed(sorted) ||
      failed(assignFrames(*sorted, block.getTerminator(), frames)))
    return failure();
  for (Frame &frame : llvm::reverse(llvm::drop_begin(frames)))
    if (failed(LoopBuilder(frame).build()))
      return failure();
  return success();
}

} // namespace mlir::graft::tf
