#include "graft/Editing/Finder.h"

#include "graft/TensorFlow/Transforms/GraphPorts.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "llvm/Support/Regex.h"

namespace mlir::graft::edit {

InFlightDiagnostic Finder::emitError() {
  return mlir::emitError(UnknownLoc::get(editor.getContext()));
}

FailureOr<Operation *> Finder::findOp(StringRef name) {
  if (failed(inlineCallsAround(editor, body, name)))
    return failure();
  if (Operation *op = editor.findOp(body, name); op && !name.empty())
    return op;
  return emitError() << "there is no op '" << name << "'"
                     << suggestOps(body, name);
}

FailureOr<Value> Finder::findTensor(StringRef name) {
  auto [opName, index] = tf::splitTensorName(name);
  // The arguments of a typed function, and the variables in a loop's body.
  Value argument;
  if (!isGraph(body))
    body->getParentOp()->walk([&](Block *block) {
      for (Value each : block->getArguments())
        if (tf::splitTensorName(getName(each)) == tf::splitTensorName(name))
          argument = each;
    });
  if (argument)
    return argument;
  FailureOr<Operation *> op = findOp(opName);
  if (failed(op))
    return failure();
  if (index < getOutputs(*op).size())
    return Value((*op)->getResult(index));
  return emitError() << "there is no '" << name << "': the op has "
                     << getOutputs(*op).size() << " output(s)";
}

FailureOr<Values> Finder::findTensors(Texts names) {
  Values tensors;
  for (StringRef name : names) {
    FailureOr<Value> tensor = findTensor(name);
    if (failed(tensor))
      return failure();
    tensors.push_back(*tensor);
  }
  return tensors;
}

/// Takes `*`, `@Type` or a name off the front, with any `(inputs)` after it.
FailureOr<Pattern> Finder::parsePattern(StringRef &text, unsigned depth) {
  StringRef word = text.take_until([](char c) { return strchr("(,)", c); });
  text = text.drop_front(word.size());
  Pattern pattern;
  if (word.consume_front("@"))
    pattern.test = [word](Operation *op) { return getOpType(op) == word; };
  else if (word != "*")
    pattern.test = [word](Operation *op) { return getName(op) == word; };
  if (word.empty() || depth > tf::kMaxNesting)
    return failure();
  if (!text.consume_front("("))
    return pattern;
  pattern.inputs.emplace();
  while (!text.consume_front(")")) {
    FailureOr<Pattern> input = failure();
    if (pattern.inputs->empty() || text.consume_front(","))
      input = parsePattern(text, depth + 1);
    if (failed(input))
      return failure();
    pattern.inputs->push_back(std::move(*input));
  }
  return pattern;
}

FailureOr<Ops> Finder::select(StringRef selector) {
  auto filter = [&](auto test) {
    return llvm::filter_to_vector(getOps(body), test);
  };
  if (StringRef text = selector; text.consume_front("~")) {
    llvm::Regex regex(text);
    if (std::string why; !regex.isValid(why))
      return emitError() << "cannot read '" << selector << "': " << why;
    return filter([&](Operation *op) { return regex.match(getName(op)); });
  }
  if (StringRef text = selector; text.starts_with("@") || text == "*") {
    FailureOr<Pattern> pattern = parsePattern(text, 0);
    if (failed(pattern) || !text.empty())
      return emitError() << "cannot read '" << selector
                         << "'; write a pattern like @Mul(@Relu,*)";
    return filter([&](Operation *op) { return pattern->matches(op); });
  }
  if (selector.ends_with("/")) {
    if (failed(inlineCallsAround(editor, body, selector)))
      return failure();
    return selectScope(getOps(body), selector);
  }
  if (auto [from, to] = selector.split("..");
      selector.contains("..") && !editor.findOp(body, selector)) {
    FailureOr<Values> ends = findTensors({from.str(), to.str()});
    if (failed(ends))
      return failure();
    auto reach = [](Direction direction, Value tensor) {
      return walk(direction, getSeeds(direction, tensor));
    };
    Ops between = intersect(reach(Direction::Forward, ends->front()),
                            reach(Direction::Backward, ends->back()));
    sortInGraphOrder(between);
    return between;
  }
  FailureOr<Operation *> op = findOp(selector);
  if (failed(op))
    return failure();
  if (isGraph(body))
    return Ops{*op};
  return filter([&](Operation *each) { return getName(each) == selector; });
}

FailureOr<Ops> Finder::findOps(Texts selectors) {
  OpSet all;
  for (StringRef selector : selectors) {
    FailureOr<Ops> ops = select(selector);
    if (failed(ops))
      return failure();
    if (ops->empty())
      return emitError() << "'" << selector << "' selects no ops";
    all.insert_range(*ops);
  }
  return Ops(all.getArrayRef());
}

FailureOr<View> Finder::findView(Texts selectors, Texts inputs, Texts outputs) {
  if (selectors.empty())
    return emitError() << "name the ops of the subgraph";
  FailureOr<Values> chosenInputs = findTensors(inputs);
  FailureOr<Values> chosenOutputs = findTensors(outputs);
  FailureOr<Ops> ops = findOps(selectors);
  if (failed(ops) || failed(chosenInputs) || failed(chosenOutputs))
    return failure();
  View view = View::create(*ops);
  if ((!inputs.empty() && failed(view.remapInputs(*chosenInputs))) ||
      (!outputs.empty() && failed(view.remapOutputs(*chosenOutputs))))
    return failure();
  return view;
}

FailureOr<Replacements> Finder::findReplacements(Texts entries) {
  Replacements replacements;
  for (StringRef entry : entries) {
    auto [from, to] = entry.split('=');
    if (to.empty())
      return emitError() << "cannot read '" << entry << "'; write OLD=NEW";
    FailureOr<Values> pair = findTensors({from.str(), to.str()});
    if (failed(pair))
      return failure();
    replacements[pair->front()] = pair->back();
  }
  return replacements;
}

FailureOr<Cut> Finder::findCut(Texts inputs, Texts outputs) {
  SmallVector<std::string> tensors, effects;
  for (StringRef name : outputs) {
    bool isEffect = name.consume_front("^");
    (isEffect ? effects : tensors).emplace_back(name);
  }
  FailureOr<Values> foundInputs = findTensors(inputs);
  FailureOr<Values> foundOutputs = findTensors(tensors);
  FailureOr<Ops> foundEffects = findOps(effects);
  if (failed(foundInputs) || failed(foundOutputs) || failed(foundEffects))
    return failure();
  return Cut{*foundInputs, *foundOutputs, *foundEffects};
}

} // namespace mlir::graft::edit
