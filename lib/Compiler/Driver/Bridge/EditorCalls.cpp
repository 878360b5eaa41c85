#include "Calls.h"
#include "graft/Editing/Finder.h"
#include "graft/Editing/Nodes.h"
#include "graft/Editing/Rewire.h"

namespace mlir::graft::bridge {

using namespace edit;

/// Calls back into Python, and decodes what that returns.
template <typename Result, typename... Arguments>
static FailureOr<Result> ask(const Callback &callback,
                             const Arguments &...arguments) {
  std::optional<Datum> answer = callback({encode(arguments)...});
  Result result{};
  if (!answer || failed(decode(*answer, result)))
    return failure();
  return result;
}

/// What the callback raises is raised when the call ends.
static std::function<bool(Operation *)>
makeFilter(const std::optional<Callback> &callback) {
  if (!callback)
    return nullptr;
  return [callback](Operation *op) {
    return ask<bool>(*callback, op).value_or(false);
  };
}

static std::optional<OpSet> makeSet(const std::optional<Ops> &ops) {
  return ops ? std::optional(OpSet(llvm::from_range, *ops)) : std::nullopt;
}

static Move getMove(bool swaps) { return swaps ? Move::Swap : Move::Reroute; }

//===----------------------------------------------------------------------===//
// Selecting
//===----------------------------------------------------------------------===//

static Ops walkFrom(bool isForward, Ops ops, const Values &tensors,
                    bool includesSeeds, bool followsControlEdges,
                    const std::optional<Ops> &within,
                    const std::optional<Callback> &filter, Values stopAt) {
  Direction direction = isForward ? Direction::Forward : Direction::Backward;
  llvm::append_range(ops, getSeeds(direction, tensors));
  return walk(direction, ops,
              {includesSeeds, followsControlEdges, makeSet(within),
               makeFilter(filter), DenseSet<Value>(llvm::from_range, stopAt)});
}

static LogicalResult decodePatterns(const Datum *datum,
                                    std::optional<Pattern::List> &patterns);

/// A test, and the patterns for inputs, control inputs and outputs.
static LogicalResult decodePattern(const Datum &datum, Pattern &pattern) {
  std::optional<Callback> test;
  const Datum *inputs = nullptr;
  const Datum *controlInputs = nullptr;
  std::optional<SmallVector<const Datum *>> outputs;
  if (failed(decodeAll(expect<List>(datum), test, inputs, controlInputs,
                       outputs)) ||
      failed(decodePatterns(inputs, pattern.inputs)) ||
      failed(decodePatterns(controlInputs, pattern.controlInputs)))
    return failure();
  pattern.test = makeFilter(test);
  if (!outputs)
    return success();
  pattern.outputs.emplace();
  return success(llvm::all_of(*outputs, [&](const Datum *consumers) {
    return succeeded(
        decodePatterns(consumers, pattern.outputs->emplace_back()));
  }));
}

static LogicalResult decodePatterns(const Datum *datum,
                                    std::optional<Pattern::List> &patterns) {
  const auto *items = std::get_if<List>(&datum->value);
  if (!items)
    return success();
  patterns.emplace();
  return success(llvm::all_of(*items, [&](const Datum &item) {
    return succeeded(decodePattern(item, patterns->emplace_back()));
  }));
}

static void addSelecting(Calls &calls) {
  calls.add("scope_ops", [](const Ops &ops, StringRef scope) {
    return selectScope(ops, scope);
  });
  calls.add("tensors", [](const Ops &ops) { return getTensors(ops); });
  calls.add("consuming_ops",
            [](const Values &tensors) { return getConsumers(tensors); });
  calls.add("neighbours", [](const Ops &ops, bool inputs, bool outputs) {
    return getNeighbours(ops, {inputs, outputs});
  });
  calls.add("boundary", [](const Ops &ops) {
    Boundary boundary = computeBoundary(ops);
    return encodeAll(boundary.inputs, boundary.outputs, boundary.inside);
  });
  calls.add("flood_fill", [](const Ops &ops, const Ops &seeds, Ops boundary,
                             bool inputs, bool outputs) {
    OpSet reached =
        floodFill(seeds, OpSet(llvm::from_range, boundary), {inputs, outputs});
    return intersect(ops, reached.getArrayRef());
  });
  calls.add("walk", walkFrom);
  calls.add("match", [](const Datum *given, Operation *op) -> FailureOr<bool> {
    Pattern pattern;
    if (failed(decodePattern(*given, pattern)))
      return failure();
    return pattern.matches(op);
  });
}

static void addViews(Calls &calls) {
  calls.add("view", [](const Ops &ops, const Values &tensors) {
    return View::create(ops, tensors);
  });
  calls.add("repeat_outputs", [](View view) {
    view.repeatOutputsForConsumers();
    return view;
  });
  calls.add("remove_unused_ops", [](View view, bool followsControlEdges) {
    view.removeUnusedOps(followsControlEdges);
    return view;
  });
  calls.add("view_consumers",
            [](const View &view) { return view.getConsumers(); });
}

//===----------------------------------------------------------------------===//
// Rewiring. The views that an edit changes come back, ahead of any result.
//===----------------------------------------------------------------------===//

template <auto moveViews>
static FailureOr<Datum> moveBetween(Editor *editor, bool swaps, View &first,
                                    View &second) {
  if (failed(moveViews(*editor, getMove(swaps), first, second)))
    return failure();
  return encodeAll(first, second);
}

static FailureOr<Datum> withPlaceholders(FailureOr<Values> placeholders,
                                         const View &view) {
  if (failed(placeholders))
    return failure();
  return encodeAll(view, *placeholders);
}

static void addRewiring(Calls &calls) {
  calls.add("move_uses", [](Editor *editor, bool swaps, const Values &first,
                            const Values &second,
                            const std::optional<Ops> &only, Ops except) {
    return moveUses(*editor, getMove(swaps), first, second,
                    {makeSet(only), OpSet(llvm::from_range, except)});
  });
  calls.add("move_inputs", moveBetween<moveInputs>);
  calls.add("move_outputs", moveBetween<moveOutputs>);
  calls.add("move_ports", moveBetween<movePorts>);
  calls.add("connect",
            [](Editor *editor, const View &source, View target,
               bool detachesSource) -> FailureOr<View> {
              if (failed(connect(*editor, source, target, detachesSource)))
                return failure();
              return target;
            });
  calls.add("detach_inputs", [](Editor *editor, View view) {
    return withPlaceholders(detachInputs(*editor, view, false), view);
  });
  calls.add("detach_outputs", [](Editor *editor, View view) {
    return withPlaceholders(detachOutputs(*editor, view), view);
  });
  calls.add("bypass", [](Editor *editor, View view) {
    return withPlaceholders(bypass(*editor, view), view);
  });
  calls.add("add_control_inputs",
            [](Editor *editor, Operation *op, const Ops &ops) {
              return addControlInputs(*editor, op, ops);
            });
  calls.add("remove_control_inputs",
            [](Editor *editor, Operation *op, const Ops &ops) {
              return removeControlInputs(*editor, op, ops);
            });
  calls.add("detach_control_inputs", [](Editor *editor, const Ops &ops) {
    return detachControlInputs(*editor, ops);
  });
  calls.add("detach_control_outputs", [](Editor *editor, const Ops &ops) {
    return detachControlOutputs(*editor, ops);
  });
  calls.add("placeholder_name",
            [](Value tensor, StringRef prefix, bool isScoped) {
              return isScoped ? getScopedPlaceholderName(tensor, prefix)
                              : getPlaceholderName(tensor, prefix);
            });
  calls.add("placeholder_like", [](Editor *editor, Block *graph, StringRef name,
                                   Editor *source, Value tensor) {
    return createPlaceholder(*editor, graph, name, getFedType(*source, tensor));
  });
}

//===----------------------------------------------------------------------===//
// Copying and cutting
//===----------------------------------------------------------------------===//

/// Gives the copy's view, and the replaced tensors that it uses.
static FailureOr<Datum> copyView(Editor *source, const View &view,
                                 Editor *editor, Block *graph, StringRef scope,
                                 StringRef sourceScope, Values replaced,
                                 Values replacements, Callback copyOp,
                                 Callback mapInput, Callback mapHiddenInput,
                                 Callback mapControlInput) {
  CopyHandlers handlers;
  handlers.copyOp = [&](Operation *op,
                        ValueRange inputs) -> FailureOr<CopiedOp> {
    std::optional<Datum> answer = copyOp({encode(op), encode(inputs)});
    CopiedOp copied{};
    if (!answer ||
        failed(decodeAll(expect<List>(*answer), copied.op, copied.outputs)))
      return failure();
    return copied;
  };
  handlers.mapInput = [&](Value tensor) {
    return ask<Value>(mapInput, tensor);
  };
  handlers.mapHiddenInput = [&](Value tensor) {
    return ask<Value>(mapHiddenInput, tensor);
  };
  handlers.mapControlInput = [&](Operation *op,
                                 Operation *) -> FailureOr<Operation *> {
    auto mapped = ask<std::optional<Operation *>>(mapControlInput, op);
    if (failed(mapped))
      return failure();
    return mapped->value_or(nullptr);
  };
  for (auto [from, to] : llvm::zip(replaced, replacements))
    handlers.replacements[from] = to;
  FailureOr<Copy> copied =
      copy(*source, view, {*editor, graph, scope.str(), sourceScope.str()},
           handlers);
  if (failed(copied))
    return failure();
  llvm::erase_if(replaced,
                 [&](Value each) { return !copied->tensors.contains(each); });
  return encodeAll(copied->view, replaced);
}

static LogicalResult extractNamed(Editor *editor, Block *graph,
                                  SmallVector<StringRef> inputs,
                                  SmallVector<StringRef> outputs) {
  if (failed(checkMayDelete()))
    return failure();
  return editor->transact([&] {
    FailureOr<Cut> cut = Finder(*editor, graph)
                             .findCut(llvm::to_vector_of<std::string>(inputs),
                                      llvm::to_vector_of<std::string>(outputs));
    return failure(failed(cut) || failed(extract(*editor, graph, *cut)));
  });
}

static void addCopying(Calls &calls) {
  calls.add("copy_view", copyView);
  calls.add("copy_op",
            [](Editor *source, Operation *op, Editor *editor, Block *graph,
               const Values &inputs, StringRef name) -> FailureOr<Operation *> {
              auto copied =
                  Destination{*editor, graph}.copyOp(*source, op, inputs, name);
              if (failed(copied))
                return failure();
              return copied->op;
            });
  calls.add("rename", [](Editor *editor, StringRef scope, StringRef sourceScope,
                         StringRef name) {
    return Destination{*editor, nullptr, scope.str(), sourceScope.str()}.rename(
        name);
  });
  calls.add("dependent_ops",
            [](Editor *editor, const Values &keys, const Values &targets) {
              return findDependentOps(*editor, keys, targets);
            });
  calls.add("inline_calls", [](Editor *editor, Block *graph) {
    return failure(failed(checkMayDelete()) ||
                   failed(inlineCalls(*editor, graph)));
  });
  calls.add("extract", extractNamed);
}

void addEditorCalls(Calls &calls) {
  addSelecting(calls);
  addViews(calls);
  addRewiring(calls);
  addCopying(calls);
}

} // namespace mlir::graft::bridge
