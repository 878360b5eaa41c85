#include "Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::graft::vulkan {

using namespace arith;

Lanes Lanes::buildRun(ScalarBuilder &b, Value first) {
  Lanes run;
  for (int64_t lane = 0; lane < quad; ++lane)
    run.values.push_back(b(first) + lane);
  run.isRun = true;
  return run;
}

/// The host's arithmetic on sizes can be long, and shares its operands.
static bool isAligned(Value index, int depth) {
  if (std::optional<int64_t> constant = getConstant(index))
    return *constant % quad == 0;
  Operation *op = index.getDefiningOp();
  if (!op || depth == 0)
    return false;
  auto aligned = [&](Value operand) { return isAligned(operand, depth - 1); };
  if (isa<MulIOp>(op))
    return llvm::any_of(llvm::reverse(op->getOperands()), aligned);
  return isa<AddIOp, MaxSIOp, MinSIOp, SelectOp, SubIOp>(op) &&
         llvm::all_of(op->getOperands().take_back(2), aligned);
}

bool isAligned(Value index) { return isAligned(index, /*depth=*/6); }

static Values locate(ScalarBuilder &b, ValueRange extents, Value offset,
                     int64_t width) {
  return b.delinearize(b(offset).min(b.product(extents) - width), extents);
}

void Evaluator::bindPoint(ValueRange indices, ValueRange extents,
                          Value offset) {
  for (auto [index, at] : llvm::zip(indices, locate(b, extents, offset, 1)))
    bind(index, at);
}

void Evaluator::bindQuad(ValueRange indices, ValueRange extents, Value offset) {
  if (dividesIntoQuads(extents)) {
    Values first = locate(b, extents, offset, quad);
    for (auto [index, at] : llvm::zip(indices, first))
      bind(index, at);
    return bind(indices.back(), Lanes::buildRun(b, first.back()));
  }
  SmallVector<Lanes> axes(indices.size());
  for (int64_t lane = 0; lane < quad; ++lane)
    for (auto [axis, at] :
         llvm::zip(axes, locate(b, extents, b(offset) + lane, 1)))
      axis.values.push_back(at);
  for (auto [index, axis] : llvm::zip(indices, axes))
    bind(index, axis);
}

Lanes Evaluator::evaluate(Value value) {
  if (!kernel.getRegion().isAncestor(value.getParentRegion()))
    return value;
  if (!known.contains(value))
    emit(value.getDefiningOp());
  return known.at(value);
}

Values Evaluator::evaluateInputs(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  for (Value input : inputs)
    evaluate(input);
  return Values(inputs.getArrayRef());
}

Operation *Evaluator::emitLane(Operation *op, ValueRange inputs, size_t lane) {
  IRMapping mapping;
  for (Value input : inputs)
    mapping.map(input, evaluate(input)[lane]);
  return b.clone(*op, mapping);
}

void Evaluator::emit(Operation *op) {
  assert(!isa<kernel::ReduceOp>(op) && "schedules bind reductions");
  Values inputs = evaluateInputs(op);
  bool isUniform = llvm::all_of(
      inputs, [&](Value input) { return evaluate(input).isUniform(); });
  if (!isUniform) {
    auto load = dyn_cast<kernel::LoadOp>(op);
    if (std::optional<Lanes> whole = load ? loadRun(load) : followRun(op))
      return bind(op->getResult(0), *whole);
    auto branch = dyn_cast<scf::IfOp>(op);
    if (branch && evaluate(branch.getCondition()).isUniform())
      return emitSharedBranch(branch);
  }
  for (int64_t lane = 0; lane < (isUniform ? 1 : quad); ++lane)
    for (auto [result, copy] :
         llvm::zip(op->getResults(), emitLane(op, inputs, lane)->getResults()))
      known[result].values.push_back(copy);
}

/// A run never straddles a multiple of a quad. So against such a multiple it
/// stays a run, or its lanes agree.
std::optional<Lanes> Evaluator::followRun(Operation *op) {
  if (op->getNumOperands() < 2 || op->getNumRegions() > 0)
    return std::nullopt;
  Lanes lhs = evaluate(op->getOperands().take_back(2).front());
  Lanes rhs = evaluate(op->getOperands().back());
  auto first = [&] { return emitLane(op, op->getOperands(), 0)->getResult(0); };
  if (auto select = dyn_cast<SelectOp>(op)) {
    if (lhs.isRun && rhs.isRun && evaluate(select.getCondition()).isUniform())
      return Lanes::buildRun(b, first());
    return std::nullopt;
  }
  if (isa<AddIOp>(op) && rhs.isRun)
    std::swap(lhs, rhs);
  if (!lhs.isRun || !rhs.isUniform() || !isAligned(rhs[0]))
    return std::nullopt;
  if (isa<AddIOp, RemUIOp, SubIOp>(op))
    return Lanes::buildRun(b, first());
  auto compare = dyn_cast<CmpIOp>(op);
  using enum CmpIPredicate;
  if (isa<DivUIOp>(op) ||
      (compare &&
       llvm::is_contained({slt, sge, ult, uge}, compare.getPredicate())))
    return first();
  return std::nullopt;
}

std::optional<Lanes> Evaluator::loadRun(kernel::LoadOp load) {
  ValueRange indices = load.getIndices(), sizes = load.getSizes();
  while (!sizes.empty() && getConstant(sizes.back()) == 1) {
    indices = indices.drop_back();
    sizes = sizes.drop_back();
  }
  if (indices.empty() || !evaluate(indices.back()).isRun ||
      (indices.size() > 1 && !isAligned(sizes.back())) ||
      !shader.movesQuads(load.getType()) ||
      !llvm::all_of(indices.drop_back(),
                    [&](Value index) { return evaluate(index).isUniform(); }))
    return std::nullopt;
  auto firstLanes = [&](ValueRange values) {
    return llvm::map_to_vector(values, [&](Value v) { return evaluate(v)[0]; });
  };
  return Lanes(shader.loadQuad(
      load.getArray(), b.linearize(firstLanes(indices), firstLanes(sizes))));
}

void Evaluator::emitSharedBranch(scf::IfOp branch) {
  auto emitSide = [&](scf::YieldOp yield) {
    Values all;
    for (Value value : yield.getOperands())
      all.append(evaluate(value).spread());
    return all;
  };
  Values all = b.branch(
      evaluate(branch.getCondition())[0],
      [&] { return emitSide(branch.thenYield()); },
      [&] { return emitSide(branch.elseYield()); });
  for (OpResult result : branch.getResults())
    bind(result, Lanes(Values(ArrayRef(all).slice(
                     quad * result.getResultNumber(), quad))));
}

} // namespace mlir::graft::vulkan
