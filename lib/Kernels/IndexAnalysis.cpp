#include "graft/Kernels/IndexAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::graft::kernel {

SmallVector<Value, 4> IndexAnalysis::getIndices(Value value) {
  if (!kernel.getRegion().isAncestor(value.getParentRegion()))
    return {};
  Operation *op = value.getDefiningOp();
  if (!op)
    return {value};
  if (auto known = cache.find(value); known != cache.end())
    return known->second;

  llvm::SmallSetVector<Value, 4> indices;
  for (Value operand : op->getOperands())
    indices.insert_range(getIndices(operand));
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (Value yielded : block.getTerminator()->getOperands())
        indices.insert_range(getIndices(yielded));
      for (Value own : block.getArguments())
        indices.remove(own);
    }
  }
  return cache[value] = indices.takeVector();
}

Step IndexAnalysis::getStep(Value value, Value index) {
  if (value == index)
    return Step::One;
  if (!dependsOn(value, index))
    return Step::None;
  auto shifted = [&](Value moving, Value fixed) {
    return dependsOn(fixed, index) ? Step::Irregular : getStep(moving, index);
  };
  return TypeSwitch<Operation *, Step>(value.getDefiningOp())
      .Case([&](arith::AddIOp op) {
        return std::min(shifted(op.getLhs(), op.getRhs()),
                        shifted(op.getRhs(), op.getLhs()));
      })
      .Case([&](arith::SubIOp op) { return shifted(op.getLhs(), op.getRhs()); })
      .Case([&](arith::SelectOp op) {
        return std::max(shifted(op.getTrueValue(), op.getCondition()),
                        shifted(op.getFalseValue(), op.getCondition()));
      })
      .Default([](Operation *) { return Step::Irregular; });
}

Step IndexAnalysis::getAddressStep(LoadOp load, Value index) {
  ValueRange indices = load.getIndices();
  if (indices.empty())
    return Step::None;
  for (Value outer : indices.drop_back())
    if (dependsOn(outer, index))
      return Step::Irregular;
  return getStep(indices.back(), index);
}

int64_t IndexAnalysis::estimateCostAlong(Operation *op, Value index) {
  int64_t cost = 0;
  op->walk([&](Operation *nested) {
    if (nested->getNumResults() > 0 && dependsOn(nested->getResult(0), index))
      cost += estimateCost(nested);
  });
  return cost;
}

bool IndexAnalysis::isPerRow(ReduceOp reduce) {
  return !kernel.getIndices().empty() &&
         !dependsOn(reduce, kernel.getIndices().back());
}

SmallVector<LoadOp> getLoads(Operation *op) {
  SmallVector<LoadOp> loads;
  op->walk([&](LoadOp load) { loads.push_back(load); });
  return loads;
}

int64_t estimateCost(Operation *op) {
  auto isAddress = [](Value value) {
    return value.getType().isIndex() || isArray(value);
  };
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      isa<arith::ConstantOp, GenerateOp>(op))
    return 0;
  if (isa<arith::DivFOp, arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
          arith::RemUIOp, math::SqrtOp, scf::IfOp>(op))
    return 6;
  if (isa<math::ExpOp, math::ExpM1Op, math::LogOp, math::Log1pOp, math::TanhOp,
          math::ErfOp>(op))
    return 20;
  if (isa<math::SinOp, math::CosOp, math::TanOp, math::AsinOp, math::AcosOp,
          math::AtanOp, math::SinhOp, math::CoshOp, math::AsinhOp,
          math::AcoshOp, math::AtanhOp, arith::RemFOp>(op))
    return 50;
  if (isa<math::PowFOp, math::ErfcOp>(op))
    return 150;
  return op->getNumResults() == 1 && isAddress(op->getResult(0)) ? 0 : 1;
}

int64_t estimateTotalCost(Operation *op) {
  int64_t cost = 0;
  op->walk([&](Operation *nested) { cost += estimateCost(nested); });
  return cost;
}

} // namespace mlir::graft::kernel
