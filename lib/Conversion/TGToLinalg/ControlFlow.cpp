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

/// Forgets the sizes that `tensors` do not share. Returns whether any was.
bool keepShared(KnownSizes &known, ArrayRef<Tensor> tensors) {
  bool changed = false;
  for (auto [sizes, tensor] : llvm::zip_equal(known, tensors)) {
    for (auto [size, other] : llvm::zip_equal(sizes, tensor.sizes)) {
      if (size && !isSameSize(size, other)) {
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

/// Lowers `source` at the insertion point, ending in a yield of what it yields.
FailureOr<SmallVector<Tensor>> lowerYielding(Lowering &b, Block &source) {
  if (failed(b.lowerBlock(source)))
    return failure();
  SmallVector<Tensor> yielded = conformAll(
      b, source.getTerminator()->getOperands(), source.getParentOp());
  scf::YieldOp::create(b, getValues(yielded));
  return yielded;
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
    if (!keepShared(known, *next))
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

LogicalResult lowerIf(tg::IfOp op, Lowering &b) {
  if (failed(checkCondition(op.getCondition(), op)))
    return failure();
  auto branch = scf::IfOp::create(b, getResultTypes(op),
                                  b.read(b.get(op.getCondition()), {}),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  b.setInsertionPointToEnd(branch.thenBlock());
  auto onTrue = lowerYielding(b, op.getThenRegion().front());
  if (failed(onTrue))
    return failure();
  b.setInsertionPointToEnd(branch.elseBlock());
  auto onFalse = lowerYielding(b, op.getElseRegion().front());
  if (failed(onFalse))
    return failure();

  KnownSizes known = getSizes(*onTrue);
  keepShared(known, *onFalse);
  b.setInsertionPointAfter(branch);
  bind(b, op.getResults(), branch.getResults(), known);
  return success();
}

void lowerAssert(tg::AssertOp op, Lowering &b) {
  Values values;
  for (Value value : op.getValues())
    values.push_back(b.read(b.get(value), {}));
  b.check(b.read(b.get(op.getCondition()), {}), op.getMessage(), values);
}

} // namespace

void addControlFlowLowerings(Lowering &lowering) {
  lowering.add(lowerAssert);
  lowering.add(lowerIf);
  lowering.add(lowerWhile);
}

} // namespace mlir::graft
