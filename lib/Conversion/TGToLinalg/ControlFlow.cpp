#include "Lowering.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft {
namespace {

Values getValues(ArrayRef<Tensor> tensors) {
  return llvm::map_to_vector(tensors, [](const Tensor &t) { return t.value; });
}

SmallVector<Type> getResultTypes(Operation *op) {
  return llvm::map_to_vector(op->getResultTypes(), [](Type type) -> Type {
    return getSignlessType(type);
  });
}

/// The lowered `sources`, fitted to the result types of `op`.
SmallVector<Tensor> conformAll(Lowering &b, ValueRange sources, Operation *op) {
  SmallVector<Tensor> tensors;
  for (auto [source, type] : llvm::zip_equal(sources, op->getResultTypes()))
    tensors.push_back(b.conform(b.get(source), type));
  return tensors;
}

LogicalResult checkCondition(Value condition, Operation *op) {
  if (condition.getType() ==
      RankedTensorType::get({}, IntegerType::get(op->getContext(), 1)))
    return success();
  return emitError(op->getLoc())
         << "a condition must be a tensor<i1>, but this one is a "
         << condition.getType();
}

/// For each variable of a loop or result of a branch, the sizes that are known
/// from outside it. The others are null.
using KnownSizes = SmallVector<Values>;

KnownSizes getSizes(ArrayRef<Tensor> tensors) {
  return llvm::map_to_vector(tensors, [](const Tensor &t) { return t.sizes; });
}

/// Forgets the sizes that `others` do not share. Returns whether any was.
bool keepShared(KnownSizes &known, const KnownSizes &others) {
  bool changed = false;
  for (auto [sizes, otherSizes] : llvm::zip_equal(known, others)) {
    for (auto [size, other] : llvm::zip_equal(sizes, otherSizes)) {
      if (size && !(other && isSameSize(size, other))) {
        size = {};
        changed = true;
      }
    }
  }
  return changed;
}

void bind(Lowering &b, ValueRange sources, ValueRange values,
          const KnownSizes &known) {
  for (auto [source, value, sizes] : llvm::zip_equal(sources, values, known)) {
    Tensor tensor = b.measure(value);
    for (auto [size, shared] : llvm::zip_equal(tensor.sizes, sizes)) {
      if (!shared)
        continue;
      // A constant from within a region does not dominate what follows it.
      std::optional<int64_t> constant = getConstant(shared);
      size = constant ? Value(b.index(*constant)) : shared;
    }
    b.set(source, tensor);
  }
}

/// Lowers `source` at the insertion point, and gives what it yields.
FailureOr<SmallVector<Tensor>> lowerYielding(Lowering &b, Block &source) {
  if (failed(b.lowerBlock(source)))
    return failure();
  return conformAll(b, source.getTerminator()->getOperands(),
                    source.getParentOp());
}

/// Guesses that no size changes from trip to trip, and lowers the loop again
/// for as long as the guess proves wrong about some size.
LogicalResult lowerWhile(tg::WhileOp op, Lowering &b) {
  Block &condition = op.getCond().front(), &body = op.getBody().front();
  Value predicate = condition.getTerminator()->getOperand(0);
  if (failed(checkCondition(predicate, op)))
    return failure();
  SmallVector<Tensor> inits = conformAll(b, op.getInits(), op);
  SmallVector<Type> types = getResultTypes(op);
  SmallVector<Location> locations(types.size(), op.getLoc());
  KnownSizes known = getSizes(inits);
  auto forEachSize =
      [&](function_ref<void(std::pair<Value, size_t>, Value &)> visit) {
        for (auto [result, sizes] : llvm::zip_equal(op.getResults(), known))
          for (auto [axis, size] : llvm::enumerate(sizes))
            visit({result, axis}, size);
      };
  forEachSize([&](std::pair<Value, size_t> which, Value &size) {
    if (b.changingSizes.contains(which))
      size = {};
  });

  auto loop = scf::WhileOp::create(b, types, getValues(inits));
  while (true) {
    Block *after = b.createBlock(&loop.getAfter(), {}, types, locations);
    bind(b, body.getArguments(), after->getArguments(), known);
    FailureOr<SmallVector<Tensor>> next = lowerYielding(b, body);
    if (failed(next))
      return failure();
    scf::YieldOp::create(b, getValues(*next));
    if (!keepShared(known, getSizes(*next)))
      break;
    b.forgetSizesWithin(loop);
    after->erase();
  }
  forEachSize([&](std::pair<Value, size_t> which, Value &size) {
    if (!size)
      b.changingSizes.insert(which);
  });

  Block *before = b.createBlock(&loop.getBefore(), {}, types, locations);
  bind(b, condition.getArguments(), before->getArguments(), known);
  if (failed(b.lowerBlock(condition)))
    return failure();
  scf::ConditionOp::create(b, b.read(b.get(predicate), {}),
                           before->getArguments());
  b.setInsertionPointAfter(loop);
  bind(b, op.getResults(), loop.getResults(), known);
  return success();
}

/// What a choice among branches gives.
struct Outcome {
  Values values;
  KnownSizes known;
};

/// Lowers a choice among `branches` by halves. `isBelow` says whether the
/// chosen one comes before the branch with a given number.
FailureOr<Outcome> lowerChoice(Lowering &b, MutableArrayRef<Region> branches,
                               function_ref<Value(int64_t)> isBelow) {
  if (branches.size() == 1) {
    auto yielded = lowerYielding(b, branches.front().front());
    if (failed(yielded))
      return failure();
    return Outcome{getValues(*yielded), getSizes(*yielded)};
  }

  size_t half = branches.size() / 2;
  auto choice =
      scf::IfOp::create(b, getResultTypes(branches.front().getParentOp()),
                        isBelow(branches[half].getRegionNumber()),
                        /*addThenBlock=*/true, /*addElseBlock=*/true);
  SmallVector<KnownSizes, 2> known;
  for (auto [block, part] :
       {std::pair(choice.thenBlock(), branches.take_front(half)),
        std::pair(choice.elseBlock(), branches.drop_front(half))}) {
    b.setInsertionPointToEnd(block);
    FailureOr<Outcome> outcome = lowerChoice(b, part, isBelow);
    if (failed(outcome))
      return failure();
    scf::YieldOp::create(b, outcome->values);
    known.push_back(outcome->known);
  }
  keepShared(known.front(), known.back());
  b.setInsertionPointAfter(choice);
  return Outcome{choice.getResults(), known.front()};
}

LogicalResult lowerBranches(Operation *op, Lowering &b,
                            function_ref<Value(int64_t)> isBelow) {
  FailureOr<Outcome> outcome = lowerChoice(b, op->getRegions(), isBelow);
  if (failed(outcome))
    return failure();
  bind(b, op->getResults(), outcome->values, outcome->known);
  return success();
}

LogicalResult lowerIf(tg::IfOp op, Lowering &b) {
  if (failed(checkCondition(op.getCondition(), op)))
    return failure();
  return lowerBranches(
      op, b, [&](int64_t) { return b.read(b.get(op.getCondition()), {}); });
}

LogicalResult lowerCase(tg::CaseOp op, Lowering &b) {
  Int index = b(b.read(b.get(op.getIndex()), {}));
  return lowerBranches(op, b, [&](int64_t number) -> Value {
    return (index >= 0) & (index < number);
  });
}

} // namespace

void addControlFlowLowerings(Lowering &lowering) {
  lowering.add(lowerCase);
  lowering.add(lowerIf);
  lowering.add(lowerWhile);
}

} // namespace mlir::graft
