#include "graft/Editing/Rewire.h"

#include "graft/Editing/DTypes.h"
#include "graft/Editing/Nodes.h"
#include "graft/Editing/Select.h"

namespace mlir::graft::edit {

//===----------------------------------------------------------------------===//
// Rerouting
//===----------------------------------------------------------------------===//

static LogicalResult checkPairs(Editor &editor, ValueRange first,
                                ValueRange second) {
  Location nowhere = UnknownLoc::get(editor.getContext());
  if (first.size() != second.size()) {
    InFlightDiagnostic diag = emitError(nowhere) << "cannot pair the ";
    auto list = [&](ValueRange tensors) {
      diag << tensors.size() << " tensor(s) [";
      llvm::interleaveComma(tensors, diag, [&](Value tensor) {
        diag << "'" << getName(tensor) << "'";
      });
      diag << "]";
    };
    list(first);
    diag << " with the ";
    list(second);
    return diag << "; choose as many ports on each side";
  }
  for (auto [lhs, rhs] : llvm::zip_equal(first, second)) {
    Type lhsType = editor.getType(lhs);
    Type rhsType = editor.getType(rhs);
    if (areCompatibleTypes(lhsType, rhsType))
      continue;
    bool haveOneDType = areCompatibleDTypes(getElementTypeOrSelf(lhsType),
                                            getElementTypeOrSelf(rhsType));
    return emitError(nowhere)
           << "'" << getName(lhs) << "' is " << describeType(lhsType)
           << " and '" << getName(rhs) << "' is " << describeType(rhsType)
           << ", so their " << (haveOneDType ? "shapes" : "dtypes")
           << " are not compatible";
  }
  return success();
}

FailureOr<int64_t> moveUses(Editor &editor, Move move, ValueRange first,
                            ValueRange second, const Permission &permission) {
  if (failed(checkPairs(editor, first, second)))
    return failure();
  // All the inputs are found before any changes, so that no use moves twice.
  llvm::MapVector<OpOperand *, Value> changes;
  auto plan = [&](Value from, Value to) {
    for (OpOperand &use : from.getUses())
      if ((!permission.only || isWithin(use.getOwner(), *permission.only)) &&
          !isWithin(use.getOwner(), permission.except))
        changes.try_emplace(&use, to);
  };
  for (auto [lhs, rhs] : llvm::zip_equal(first, second)) {
    if (lhs == rhs)
      continue;
    plan(rhs, lhs);
    if (move == Move::Swap)
      plan(lhs, rhs);
  }
  return editor.transact([&]() -> FailureOr<int64_t> {
    for (auto [use, tensor] : changes)
      editor.setInput(*use, tensor);
    return std::ssize(changes);
  });
}

/// Adds the ops that read the view's inputs on its behalf.
static void addReaders(const View &view, OpSet &ops) {
  ops.insert_range(view.ops);
  for (Value tensor : view.passthroughs)
    ops.insert_range(tensor.getUsers());
}

/// Has `view` list the inputs that it has been given. A passthrough moves with
/// its input, and so does the output that it is.
static void listInputs(View &view, const Values &inputs) {
  DenseMap<Value, Value> moved;
  for (auto [from, to] : llvm::zip_equal(view.inputs, inputs))
    if (llvm::is_contained(view.passthroughs, from))
      moved.try_emplace(from, to);
  for (Values *list : {&view.outputs, &view.passthroughs})
    for (Value &tensor : *list)
      tensor = moved.lookup_or(tensor, tensor);
  view.inputs = inputs;
  if (!moved.empty())
    view.passthroughs = View::create(view.ops, view.passthroughs).passthroughs;
}

LogicalResult moveInputs(Editor &editor, Move move, View &first, View &second) {
  Permission permission{.only = OpSet()};
  addReaders(first, *permission.only);
  addReaders(second, *permission.only);
  if (failed(moveUses(editor, move, first.inputs, second.inputs, permission)))
    return failure();
  Values previous = second.inputs;
  listInputs(second, first.inputs);
  if (move == Move::Swap)
    listInputs(first, previous);
  return success();
}

LogicalResult moveOutputs(Editor &editor, Move move, const View &first,
                          const View &second) {
  Permission permission;
  permission.except.insert_range(first.ops);
  permission.except.insert_range(second.ops);
  return moveUses(editor, move, first.outputs, second.outputs, permission);
}

/// Runs an edit on copies of views, which replace them if it succeeds.
template <typename Edit, typename... Views>
static auto transactOn(Editor &editor, Edit edit, Views &...views) {
  std::tuple copies(views...);
  auto result = editor.transact([&] { return std::apply(edit, copies); });
  if (succeeded(result))
    std::tie(views...) = std::move(copies);
  return result;
}

LogicalResult movePorts(Editor &editor, Move move, View &first, View &second) {
  auto edit = [&](View &lhs, View &rhs) {
    return failure(failed(moveOutputs(editor, move, lhs, rhs)) ||
                   failed(moveInputs(editor, move, lhs, rhs)));
  };
  return transactOn(editor, edit, first, second);
}

static LogicalResult feed(Editor &editor, const Values &tensors, View &view) {
  Permission permission{.only = OpSet()};
  addReaders(view, *permission.only);
  if (failed(moveUses(editor, Move::Reroute, tensors, view.inputs, permission)))
    return failure();
  listInputs(view, tensors);
  return success();
}

LogicalResult connect(Editor &editor, const View &source, View &target,
                      bool detachesSource) {
  auto edit = [&](View &fed) {
    // The target may itself be among the consumers that are cut off.
    Permission others;
    addReaders(fed, others.except);
    View detached = source;
    llvm::append_range(detached.ops, others.except);
    if (detachesSource && failed(detachOutputs(editor, detached)))
      return failure();
    return feed(editor, source.outputs, fed);
  };
  return transactOn(editor, edit, target);
}

//===----------------------------------------------------------------------===//
// Detaching
//===----------------------------------------------------------------------===//

std::string getPlaceholderName(Value tensor, StringRef prefix) {
  std::string whole = getName(tensor);
  auto [op, index] = StringRef(whole).rsplit(':');
  StringRef last = op.substr(op.rfind('/') + 1);
  std::string start = (prefix + "__").str();
  return last.starts_with(start)
             ? last.str()
             : (start + last + "_" + (index.empty() ? "0" : index)).str();
}

std::string getScopedPlaceholderName(Value tensor, StringRef prefix) {
  std::string name = getName(tensor);
  return name.substr(0, name.rfind('/') + 1) +
         getPlaceholderName(tensor, prefix);
}

static FailureOr<Values> createPlaceholders(Editor &editor, ValueRange tensors,
                                            bool keepsShapes) {
  Values placeholders;
  for (Value tensor : tensors) {
    FailureOr<Value> placeholder = createPlaceholder(
        editor, tensor.getParentBlock(), getScopedPlaceholderName(tensor),
        getFedType(editor, tensor, keepsShapes));
    if (failed(placeholder))
      return failure();
    placeholders.push_back(*placeholder);
  }
  return placeholders;
}

FailureOr<Values> detachInputs(Editor &editor, View &view, bool keepsShapes) {
  auto edit = [&](View &fed) -> FailureOr<Values> {
    auto placeholders = createPlaceholders(editor, fed.inputs, keepsShapes);
    if (failed(placeholders) || failed(feed(editor, *placeholders, fed)))
      return failure();
    return placeholders;
  };
  return transactOn(editor, edit, view);
}

FailureOr<Values> detachOutputs(Editor &editor, View &view) {
  Permission permission{.except = OpSet(view.ops.begin(), view.ops.end())};
  SetVector<Value, Values> used;
  for (Value output : view.outputs)
    if (llvm::any_of(output.getUsers(), [&](Operation *user) {
          return !isWithin(user, permission.except);
        }))
      used.insert(output);
  auto edit = [&](View &cut) -> FailureOr<Values> {
    cut.outputs = used.takeVector();
    auto placeholders =
        createPlaceholders(editor, cut.outputs, /*keepsShapes=*/true);
    if (failed(placeholders) ||
        failed(moveUses(editor, Move::Reroute, *placeholders, cut.outputs,
                        permission)))
      return failure();
    return placeholders;
  };
  return transactOn(editor, edit, view);
}

FailureOr<Values> bypass(Editor &editor, View &view) {
  bool isAtTop = llvm::all_of(view.ops, [&](Operation *op) {
    return isa<tg::GraphOp>(op->getParentOp()) && !editor.getFrame(op);
  });
  auto edit = [&](View &skipped) -> FailureOr<Values> {
    // Consumers move first, so that no placeholder's unknown shape reaches
    // them.
    if (failed(
            moveUses(editor, Move::Reroute, skipped.inputs, skipped.outputs)))
      return failure();
    if (!isAtTop)
      return Values();
    // The consumers of a passthrough have its input already.
    skipped.passthroughs.clear();
    return detachInputs(editor, skipped, /*keepsShapes=*/false);
  };
  return transactOn(editor, edit, view);
}

//===----------------------------------------------------------------------===//
// Control edges
//===----------------------------------------------------------------------===//

static LogicalResult setControlInputs(Editor &editor, Operation *op,
                                      ArrayRef<Operation *> sources) {
  return editor.transact([&] {
    editor.setEdges(op, getInputs(op), sources);
    return success();
  });
}

LogicalResult addControlInputs(Editor &editor, Operation *op,
                               ArrayRef<Operation *> sources) {
  if (!isGraph(op->getBlock()) || isArgument(op))
    return emitError(op->getLoc())
           << "only a graph's nodes have control edges; typed ops run in order";
  Ops all = getControlInputs(op);
  for (Operation *source : sources) {
    if (llvm::is_contained(all, source))
      return emitError(op->getLoc())
             << "'" << getName(source) << "' is a control input already";
    all.push_back(source);
  }
  return setControlInputs(editor, op, all);
}

LogicalResult removeControlInputs(Editor &editor, Operation *op,
                                  ArrayRef<Operation *> sources) {
  Ops all = getControlInputs(op);
  for (Operation *source : sources)
    if (!llvm::is_contained(all, source))
      return emitError(op->getLoc())
             << "'" << getName(source) << "' is not a control input";
  if (sources.empty())
    return success();
  for (Operation *source : sources)
    llvm::erase(all, source);
  return setControlInputs(editor, op, all);
}

/// Removes the control inputs of `users` that are among `members`, or else
/// those that are not.
static LogicalResult removeEdges(Editor &editor, const OpSet &users,
                                 const OpSet &members, bool fromMembers) {
  return editor.transact([&] {
    return success(llvm::all_of(users, [&](Operation *user) {
      Ops sources = getControlInputs(user);
      llvm::erase_if(sources, [&](Operation *source) {
        return members.contains(source) != fromMembers;
      });
      return succeeded(removeControlInputs(editor, user, sources));
    }));
  });
}

LogicalResult detachControlInputs(Editor &editor, ArrayRef<Operation *> ops) {
  OpSet members(ops.begin(), ops.end());
  return removeEdges(editor, members, members, /*fromMembers=*/false);
}

LogicalResult detachControlOutputs(Editor &editor, ArrayRef<Operation *> ops) {
  OpSet members(ops.begin(), ops.end());
  OpSet users;
  for (Operation *op : ops)
    users.insert_range(op->getUsers());
  users.set_subtract(members);
  return removeEdges(editor, users, members, /*fromMembers=*/true);
}

} // namespace mlir::graft::edit
