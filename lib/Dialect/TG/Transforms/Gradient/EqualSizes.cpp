#include "EqualSizes.h"

#include "Regions.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::graft::tg {

/// Forgetting costs only a test at run time, and keeps long chains linear.
static constexpr size_t kMaxAbsorbed = 16;

EqualSizes::Size EqualSizes::getSize(Value tensor, int64_t axis) const {
  if (int64_t size = getShape(tensor)[axis]; ShapedType::isStatic(size))
    return {nullptr, size};
  auto found = known.find(tensor);
  return found == known.end() ? Size(tensor, axis) : found->second[axis];
}

EqualSizes::Sizes EqualSizes::getSizes(Value value) const {
  Sizes sizes;
  if (!isList(value.getType()))
    for (int64_t axis : llvm::seq(getRank(value)))
      sizes.push_back(getSize(value, axis));
  return sizes;
}

EqualSizes::Sizes EqualSizes::evaluate(ArrayRef<OpFoldResult> list) const {
  return llvm::map_to_vector<4>(list, [&](OpFoldResult entry) -> Size {
    if (std::optional<int64_t> constant = getConstantIntValue(entry))
      return {nullptr, *constant};
    if (auto dim = cast<Value>(entry).getDefiningOp<DimOp>())
      return getSize(dim.getInput(), dim.getAxis());
    return {cast<Value>(entry), kItself};
  });
}

/// The sizes of `result`, to which all but the last `skipped` axes of the
/// operands broadcast.
EqualSizes::Sizes EqualSizes::broadcast(ValueRange operands, Value result,
                                        int64_t skipped) {
  Sizes sizes;
  for (int64_t axis : llvm::seq(getRank(result) - skipped)) {
    Sizes given;
    for (Value operand : operands)
      if (int64_t own = axis - getRank(result) + getRank(operand);
          own >= 0 && getShape(operand)[own] != 1)
        given.push_back(getSize(operand, own));
    auto *widest = llvm::find_if(given, [&](Size size) {
      return llvm::all_of(given, [&](Size other) {
        return other == size ||
               llvm::is_contained(absorbed.lookup(size), other);
      });
    });
    if (widest != given.end()) {
      sizes.push_back(*widest);
      continue;
    }
    sizes.emplace_back(result, axis);
    for (Size size : Sizes(given))
      given.append(absorbed.lookup(size));
    given.truncate(std::min(given.size(), kMaxAbsorbed));
    absorbed[sizes.back()] = given;
  }
  return sizes;
}

/// The sizes of the first result.
EqualSizes::Sizes EqualSizes::infer(Operation *op) {
  Value result = op->getResult(0);
  if (op->hasTrait<ElementwiseTrait>())
    return broadcast(op->getOperands(), result);
  // The first operand's sizes, but for the axes that `changes`.
  auto keepUnless = [&](function_ref<bool(int64_t)> changes) {
    Sizes sizes = getSizes(op->getOperand(0));
    for (int64_t axis : llvm::seq(std::ssize(sizes)))
      if (changes(axis))
        sizes[axis] = {result, axis};
    return sizes;
  };
  return llvm::TypeSwitch<Operation *, Sizes>(op)
      .Case<BroadcastToOp, IotaOp, ReshapeOp, SliceOp>(
          [&](auto sized) { return evaluate(sized.getMixedSizes()); })
      .Case<CholeskyOp, CustomGradientOp, EnsureShapeOp, FFTOp, LUOp,
            PreventGradientOp, ScanOp, ScatterOp, StopGradientOp, WatchOp>(
          [&](auto) { return getSizes(op->getOperand(0)); })
      .Case([&](TriangularSolveOp solve) { return getSizes(solve.getRhs()); })
      .Case([&](TransposeOp transpose) {
        return Sizes(applyPermutation(getSizes(transpose.getInput()),
                                      transpose.getPermutation()));
      })
      .Case([&](ConcatOp concat) {
        return keepUnless(
            [&](int64_t axis) { return axis == concat.getAxis(); });
      })
      .Case([&](PadOp pad) {
        return keepUnless([&](int64_t axis) {
          return pad.getStaticLow()[axis] || pad.getStaticHigh()[axis];
        });
      })
      .Case([&](ConvOp) {
        return keepUnless([](int64_t axis) { return axis > 0; });
      })
      .Case([&](ReduceWindowOp pool) {
        return keepUnless([&](int64_t axis) {
          return pool.getWindow()[axis] > 1 || pool.getStrides()[axis] > 1;
        });
      })
      .Case([&](ReduceOp reduce) {
        Sizes sizes = getSizes(reduce.getInput());
        for (int64_t axis : llvm::reverse(reduce.getAxes()))
          sizes.erase(sizes.begin() + axis);
        return sizes;
      })
      .Case([&](GatherOp gather) {
        Sizes sizes = getSizes(gather.getInput());
        Sizes chosen = getSizes(gather.getIndices());
        sizes.insert(sizes.erase(sizes.begin() + gather.getAxis()),
                     chosen.begin() + gather.getBatchDims(), chosen.end());
        return sizes;
      })
      .Case([&](MatMulOp product) {
        Sizes sizes = broadcast(op->getOperands(), result, /*skipped=*/2);
        sizes.push_back(getSizes(product.getLhs()).end()[-2]);
        sizes.push_back(getSizes(product.getRhs()).back());
        return sizes;
      })
      .Default([&](Operation *) { return getSizes(result); });
}

/// Guesses that no size changes, and forgets those that prove to.
void EqualSizes::visitLoop(WhileOp loop) {
  auto bind = [&](ValueRange variables) {
    for (auto [variable, init, result] :
         llvm::zip_equal(variables, loop.getInits(), loop.getResults())) {
      Sizes sizes = getSizes(init);
      for (int64_t axis : llvm::seq(std::ssize(sizes)))
        if (changing.contains({result, axis}))
          sizes[axis] = {variable, axis};
      known[variable] = sizes;
    }
  };
  for (bool isSettled = false; !isSettled;) {
    bind(loop.getBody().getArguments());
    for (Operation &op : *loop.getBodyBlock())
      visit(&op);
    isSettled = true;
    for (auto [variable, next, result] :
         llvm::zip_equal(loop.getBody().getArguments(),
                         loop.getYieldOp().getValues(), loop.getResults()))
      for (int64_t axis : llvm::seq(std::ssize(getSizes(variable))))
        if (!areEqual(variable, axis, next, axis))
          isSettled &= !changing.insert({result, axis}).second;
  }
  bind(loop.getResults());
}

void EqualSizes::visitBranches(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation &inner : region.front())
      visit(&inner);
  SmallVector<YieldOp, 2> yields = getYields(op);
  for (OpResult result : op->getResults()) {
    unsigned index = result.getResultNumber();
    Sizes sizes = getSizes(yields.front().getOperand(index));
    for (int64_t axis : llvm::seq(std::ssize(sizes)))
      if (yields.size() == 1 || llvm::any_of(yields, [&](YieldOp yield) {
            return getSize(yield.getOperand(index), axis) != sizes[axis];
          }))
        sizes[axis] = {result, axis};
    known[result] = sizes;
  }
}

void EqualSizes::visit(Operation *op) {
  if (auto loop = dyn_cast<WhileOp>(op))
    return visitLoop(loop);
  if (isConditional(op))
    return visitBranches(op);
  if (op->getNumResults() == 0)
    return;
  auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (type && !type.hasStaticShape()) {
    Sizes sizes = infer(op);
    known[op->getResult(0)] = sizes;
  }
}

Value EqualSizes::materialize(OpBuilder &builder, Location location,
                              Size size) {
  auto [tensor, number] = size;
  if (!tensor)
    return ConstantOp::create(
        builder, location,
        DenseElementsAttr::get(RankedTensorType::get({}, builder.getI64Type()),
                               number));
  if (number == kItself)
    return tensor;
  Value &dim = measured[size];
  if (!dim) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointAfterValue(tensor);
    dim = DimOp::create(builder, location, tensor, number);
  }
  return dim;
}

void EqualSizes::measureEarliest(Operation *root) {
  SmallVector<DimOp> dims;
  root->walk([&](DimOp dim) { dims.push_back(dim); });
  for (DimOp dim : dims) {
    OpBuilder builder(dim);
    dim.replaceAllUsesWith(materialize(builder, dim.getLoc(),
                                       getSize(dim.getInput(), dim.getAxis())));
    dim.erase();
  }
}

void EqualSizes::restate(Block *owner, Block *user) {
  auto builder = OpBuilder::atBlockBegin(user);
  for (Value value : getValuesTaken(owner, user)) {
    Sizes sizes = getSizes(value);
    auto isFromOutside = [&](Size size) {
      return !size.first || size.first.getParentBlock() != owner;
    };
    if (isList(value.getType()) || getTensorType(value).hasStaticShape() ||
        !llvm::all_of(sizes, isFromOutside))
      continue;
    auto list = llvm::map_to_vector(sizes, [&](Size size) -> OpFoldResult {
      if (!size.first)
        return builder.getI64IntegerAttr(size.second);
      return materialize(builder, value.getLoc(), size);
    });
    auto reshape = ReshapeOp::create(builder, value.getLoc(), value, list);
    reshape.getResult().setType(getTensorType(value));
    replaceUsesWithin(user, value, reshape);
    reshape.getInputMutable().assign(value);
  }
}

} // namespace mlir::graft::tg
