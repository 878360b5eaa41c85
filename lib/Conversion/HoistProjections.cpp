#include "graft/Conversion/Passes.h"
#include "graft/Dialect/TG/Transforms/Expr.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft {

#define GEN_PASS_DEF_HOISTPROJECTIONSPASS
#include "graft/Conversion/Passes.h.inc"

namespace {

/// With more rows than this, a trip's own product already runs at full speed.
constexpr int64_t maxRows = 64;

bool isInvariant(Value value, tg::WhileOp loop) {
  if (!loop->isProperAncestor(value.getParentBlock()->getParentOp()) &&
      value.getParentBlock()->getParentOp() != loop)
    return true;
  Operation *op = value.getDefiningOp();
  return op && op->getNumRegions() == 0 && isMemoryEffectFree(op) &&
         isa<tg::CastOp, tg::ConstantOp, tg::DimOp, tg::ReshapeOp,
             tg::TransposeOp>(op) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isInvariant(operand, loop);
         });
}

/// Whether `size` is that of `axis`, or the lesser or greater of that and
/// another.
bool comesFromSize(Value size, Expr tensor, int64_t axis) {
  Operation *op = size.getDefiningOp();
  if (isa_and_present<tg::CastOp, tg::MaxOp, tg::MinOp>(op))
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return comesFromSize(operand, tensor, axis);
    });
  ExprBuilder &builder = tensor.builder();
  if (std::optional<int64_t> known = builder.wrap(size).constant())
    return *known == tensor.shape()[axis];
  auto dim = dyn_cast_if_present<tg::DimOp>(op);
  auto folded = Value(tensor.size(axis)).getDefiningOp<tg::DimOp>();
  return dim && folded && dim.getInput() == folded.getInput() &&
         dim.getAxis() == folded.getAxis();
}

/// Collects the limits in a condition that only compares counters with them.
bool findLimits(Value condition, tg::WhileOp loop, SmallVector<Value> &limits) {
  if (auto both = condition.getDefiningOp<tg::AndOp>())
    return findLimits(both.getLhs(), loop, limits) &&
           findLimits(both.getRhs(), loop, limits);
  auto less = condition.getDefiningOp<tg::CompareOp>();
  if (!less || less.getPredicate() != tg::Predicate::lt ||
      !isa<BlockArgument>(less.getLhs()) || !isInvariant(less.getRhs(), loop))
    return false;
  limits.push_back(less.getRhs());
  return true;
}

/// The slice whose rows are those of `matrix`.
tg::SliceOp findRows(Value matrix) {
  int64_t depth = tg::getShape(matrix).back();
  while (
      isa_and_present<tg::EnsureShapeOp, tg::ReshapeOp>(matrix.getDefiningOp()))
    matrix = matrix.getDefiningOp()->getOperand(0);
  auto slice = matrix.getDefiningOp<tg::SliceOp>();
  bool keepsRows = slice && tg::getRank(slice) >= 2 && depth > 0 &&
                   tg::getShape(slice).back() == depth &&
                   tg::getShape(slice.getInput()).back() == depth &&
                   isZeroInteger(slice.getMixedStarts().back()) &&
                   isOneInteger(slice.getMixedStrides().back());
  return keepsRows ? slice : nullptr;
}

/// Whether the trips of a loop with `limits` take all of the input of `slice`,
/// so that none of the larger product goes to waste.
bool isCovered(tg::SliceOp slice, Expr input, ArrayRef<Value> limits) {
  int64_t stepped = 0;
  for (auto [axis, size] : llvm::enumerate(slice.getMixedSizes())) {
    auto isSize = [&, axis = static_cast<int64_t>(axis)](Value value) {
      return comesFromSize(value, input, axis);
    };
    if (isa<Value>(size) ? isSize(cast<Value>(size))
                         : isConstantIntValue(size, input.shape()[axis]))
      continue;
    if (!isOneInteger(size) || llvm::none_of(limits, isSize))
      return false;
    ++stepped;
  }
  return stepped == 1;
}

void hoistProjection(tg::MatMulOp product, tg::WhileOp loop,
                     ArrayRef<Value> limits) {
  tg::SliceOp slice = findRows(product.getLhs());
  if (!slice || tg::getRank(product) != 2 ||
      tg::getShape(product).front() > maxRows ||
      !isInvariant(product.getRhs(), loop) ||
      !isInvariant(slice.getInput(), loop))
    return;
  ExprBuilder builder(product);
  Expr input = builder.wrap(slice.getInput());
  if (!isCovered(slice, input, limits))
    return;
  Expr all = apply<tg::MatMulOp>(input, builder.wrap(product.getRhs()));
  auto wrap = [&](ArrayRef<OpFoldResult> sizes) {
    return llvm::map_to_vector<4>(sizes, [&](OpFoldResult size) {
      std::optional<int64_t> known = getConstantIntValue(size);
      return known ? builder.index(*known) : builder.wrap(cast<Value>(size));
    });
  };
  Exprs sizes = wrap(slice.getMixedSizes());
  sizes.back() = all.size(all.rank() - 1);
  Expr rows =
      all.slice(wrap(slice.getMixedStarts()), sizes,
                wrap(slice.getMixedStrides()))
          .reshape({builder.wrap(product.getLhs()).size(0), sizes.back()});
  product.replaceAllUsesWith(
      Value(builder.create<tg::EnsureShapeOp>(product.getType(), Value(rows))));
  product.erase();
}

struct HoistProjections : impl::HoistProjectionsPassBase<HoistProjections> {
  void runOnOperation() override {
    getOperation().walk([](tg::WhileOp loop) {
      SmallVector<Value> limits;
      if (llvm::all_of(llvm::make_pointer_range(
                           loop.getCondBlock()->without_terminator()),
                       isMemoryEffectFree) &&
          findLimits(loop.getConditionOp().getCondition(), loop, limits))
        for (tg::MatMulOp product :
             llvm::to_vector(loop.getBodyBlock()->getOps<tg::MatMulOp>()))
          hoistProjection(product, loop, limits);
    });
  }
};

} // namespace
} // namespace mlir::graft
