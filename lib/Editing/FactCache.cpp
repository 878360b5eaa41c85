#include "FactCache.h"

#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"

namespace mlir::graft::edit {

/// A change that shows in more nodes than this is left for the next query.
static constexpr size_t kMaxRefreshed = 64;

bool mayCallFunctions(tg::NodeOp node) {
  const tf::OpSignature *signature = tf::OpSignature::find(node.getOpType());
  return !signature || StringRef(signature->attributes).contains("func");
}

static tg::NodeOp getSource(Value tensor) {
  auto node = tensor.getDefiningOp<tg::NodeOp>();
  return node && isGraph(node->getBlock()) ? node : nullptr;
}

static tf::TensorFacts getStatedFacts(Value tensor) {
  return {dyn_cast<TensorType>(tensor.getType()), {}, {}};
}

static void sharpen(tf::TensorFacts &facts, Type declared) {
  if (tg::areCompatible(facts.type, declared))
    facts.type = cast<TensorType>(tg::meetTypes(facts.type, declared));
}

FactCache::Facts FactCache::lookUpInputs(tg::NodeOp node) {
  Facts inputs;
  for (OpOperand &use :
       node->getOpOperands().take_front(node.getInputs().size())) {
    Value input = use.get();
    auto source = known.find(input.getDefiningOp());
    if (isBackEdge(use))
      inputs.push_back(carried.lookup(input));
    else if (source != known.end())
      inputs.push_back(source->second[cast<OpResult>(input).getResultNumber()]);
    else
      inputs.push_back(getStatedFacts(input));
  }
  return inputs;
}

FactCache::Facts FactCache::infer(tg::NodeOp node) {
  Facts inputs = lookUpInputs(node);
  Question key{node.getOpTypeAttr().getAsOpaquePointer(),
               node.getNodeAttrs().getAsOpaquePointer()};
  for (const tf::TensorFacts &input : inputs)
    key.append({input.type.getAsOpaquePointer(),
                input.value.getAsOpaquePointer(),
                input.contents.getAsOpaquePointer()});
  for (Type type : node.getResultTypes())
    key.push_back(type.getAsOpaquePointer());
  if (auto answer = answers.find(key); answer != answers.end())
    return answer->second;

  Facts outputs = inferrer.infer(node, inputs).outputs;
  auto shapes = node.getNodeAttrs().getAs<ArrayAttr>(kOutputShapesAttr);
  for (auto [index, output] : llvm::enumerate(outputs)) {
    sharpen(output, node->getResult(index).getType());
    if (shapes && shapes.size() == outputs.size())
      if (auto shape = dyn_cast<tg::ShapeAttr>(shapes[index]))
        sharpen(output, shape.withElementType(output.type.getElementType()));
  }
  if (mayCallFunctions(node))
    callers.insert(node);
  else if (!inputs.empty())
    answers.emplace(std::move(key), outputs);
  return outputs;
}

/// Depth first. A node is on the stack twice: to enter it, and to leave it.
void FactCache::fill(Operation *root, OpSet &loopHeads) {
  DenseSet<Operation *> entered;
  SmallVector<std::pair<tg::NodeOp, bool>> stack{
      {cast<tg::NodeOp>(root), false}};
  while (!stack.empty()) {
    auto [node, isLeaving] = stack.pop_back_val();
    if (isLeaving) {
      Facts outputs = infer(node);
      known[node] = std::move(outputs);
      continue;
    }
    if (known.contains(node) || !entered.insert(node).second)
      continue;
    stack.emplace_back(node, true);
    for (OpOperand &use :
         node->getOpOperands().take_front(node.getInputs().size())) {
      if (isBackEdge(use))
        loopHeads.insert(node);
      else if (tg::NodeOp source = getSource(use.get()))
        stack.emplace_back(source, false);
    }
  }
}

/// A loop's variables start with the shapes that they enter with, which widen
/// until no trip changes them.
void FactCache::settle(tg::NodeOp root) {
  while (!known.contains(root)) {
    OpSet heads;
    fill(root, heads);
    for (size_t i = 0; i < heads.size(); ++i) {
      for (OpOperand &use : heads[i]->getOpOperands()) {
        if (!isBackEdge(use) || isa<tg::ControlType>(use.get().getType()))
          continue;
        fill(use.get().getDefiningOp(), heads);
        tf::TensorFacts next = get(use.get());
        tf::TensorFacts &all = carried[use.get()];
        all = all.type ? tf::joinFacts(all, next) : next;
      }
    }
    for (Operation *head : heads)
      if (known.contains(head) && infer(cast<tg::NodeOp>(head)) != known[head])
        forget(head);
  }
  carried.clear();
}

tf::TensorFacts FactCache::get(Value tensor) {
  tg::NodeOp node = getSource(tensor);
  if (!node)
    return getStatedFacts(tensor);
  if (!known.contains(node))
    settle(node);
  return known[node][cast<OpResult>(tensor).getResultNumber()];
}

std::string FactCache::findMisfit(tg::NodeOp node) {
  Facts inputs;
  for (Value input : node.getInputs())
    inputs.push_back(get(input));
  return inferrer.infer(node, inputs).error;
}

static void appendDataUsers(Operation *op, Ops &users) {
  for (Value output : getOutputs(op))
    llvm::append_range(users, output.getUsers());
}

void FactCache::forget(Operation *op) {
  Ops pending{op};
  while (!pending.empty())
    if (Operation *next = pending.pop_back_val(); known.erase(next))
      appendDataUsers(next, pending);
}

void FactCache::refresh(Operation *op) {
  if (isa<tg::FunctionOp>(op->getParentOp()))
    for (Operation *caller : callers.takeVector())
      forget(caller);

  Ops pending{op};
  for (size_t i = 0; i < pending.size(); ++i) {
    if (!known.contains(pending[i]))
      continue;
    auto node = cast<tg::NodeOp>(pending[i]);
    bool isReady = llvm::all_of(node.getInputs(), [&](Value input) {
      return !getSource(input) || known.contains(input.getDefiningOp());
    });
    // Narrower shapes may hold all round a loop, which must then start afresh.
    if (!isReady || i >= kMaxRefreshed || tf::isNode(node, "Merge")) {
      forget(node);
    } else if (Facts outputs = infer(node); outputs != known[node]) {
      known[node] = std::move(outputs);
      appendDataUsers(node, pending);
    }
  }
}

} // namespace mlir::graft::edit
