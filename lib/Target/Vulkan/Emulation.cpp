#include "Emulation.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::graft::vulkan {

Emulation::Emulation(Type emulated, IntegerType part)
    : emulated(emulated), part(part),
      b(UnknownLoc::get(part.getContext()), part.getContext()) {}

unsigned Emulation::countParts(Type type) const {
  return type == emulated
             ? llvm::divideCeil(type.getIntOrFloatBitWidth(), part.getWidth())
             : 1;
}

SmallVector<Type> Emulation::getPartTypes(TypeRange types) const {
  SmallVector<Type> partTypes;
  for (Type type : types)
    partTypes.append(countParts(type), type == emulated ? Type(part) : type);
  return partTypes;
}

Values Emulation::getParts(ValueRange values) const {
  Values all;
  for (Value value : values)
    all.append(value.getType() == emulated ? parts.at(value) : Values{value});
  return all;
}

void Emulation::replace(ValueRange values, ValueRange replacements) {
  for (Value value : values) {
    unsigned count = countParts(value.getType());
    if (value.getType() == emulated)
      parts[value] = replacements.take_front(count);
    else
      value.replaceAllUsesWith(replacements.front());
    replacements = replacements.drop_front(count);
  }
}

LogicalResult Emulation::refuse(Operation *op) {
  return emitError(op->getLoc())
         << "internal error: cannot emulate " << op->getName();
}

Values Emulation::load(Value buffer, Int offset) {
  int64_t count = countParts(emulated);
  Values element;
  for (int64_t i = 0; i < count; ++i)
    element.push_back(
        memref::LoadOp::create(b, buffer, Value(offset * count + i)));
  return element;
}

void Emulation::store(ValueRange element, Value buffer, Int offset) {
  int64_t count = countParts(emulated);
  for (int64_t i = 0; i < count; ++i)
    memref::StoreOp::create(b, element[i], buffer, Value(offset * count + i));
}

/// The ops within the regions move to the new op, and are rewritten later.
Values Emulation::rebuildControlFlow(Operation *op) {
  OperationState state(op->getLoc(), op->getName(), getParts(op->getOperands()),
                       getPartTypes(op->getResultTypes()));
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      Values old(block.getArguments());
      for (Type type : getPartTypes(ValueRange(old).getTypes()))
        block.addArgument(type, op->getLoc());
      replace(old, block.getArguments().drop_front(old.size()));
      oldArguments.emplace_back(&block, old.size());
    }
    state.addRegion()->takeBody(region);
  }
  return b.create(state)->getResults();
}

FailureOr<Values> Emulation::rewrite(Operation *op) {
  if (isa<scf::ConditionOp, scf::IfOp, scf::WhileOp, scf::YieldOp>(op))
    return rebuildControlFlow(op);
  if (auto read = dyn_cast<memref::LoadOp>(op))
    return load(read.getOperand(0), b(read.getIndices().front()));
  if (auto write = dyn_cast<memref::StoreOp>(op)) {
    store(getParts(write.getOperand(0)), write.getOperand(1),
          b(write.getIndices().front()));
    return Values();
  }

  Values results;
  if (auto select = dyn_cast<arith::SelectOp>(op)) {
    for (auto [onTrue, onFalse] : llvm::zip_equal(
             getParts(select.getTrueValue()), getParts(select.getFalseValue())))
      results.push_back(b.select(select.getCondition(), onTrue, onFalse));
    return results;
  }
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto real = dyn_cast<FloatAttr>(constant.getValue());
    APInt bits = real ? real.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(constant.getValue()).getValue();
    unsigned width = part.getWidth();
    for (unsigned low = 0; low < bits.getBitWidth(); low += width)
      results.push_back(
          b.integer(part, bits.lshr(low).zextOrTrunc(width).getSExtValue()));
    return results;
  }
  return compute(op);
}

LogicalResult Emulation::run(gpu::GPUFuncOp shader) {
  for (BlockArgument buffer : shader.getArguments()) {
    auto type = cast<MemRefType>(buffer.getType());
    if (type.getElementType() == emulated)
      buffer.setType(type.clone(part));
    if (llvm::any_of(buffer.getUsers(), llvm::IsaPred<memref::StoreOp>))
      written.insert(buffer);
  }
  shader.setFunctionType(
      b.getFunctionType(shader.front().getArgumentTypes(), {}));

  SmallVector<Operation *> ops;
  shader.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::is_contained(op->getOperandTypes(), emulated) ||
        llvm::is_contained(op->getResultTypes(), emulated))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    FailureOr<Values> results = rewrite(op);
    if (failed(results))
      return failure();
    replace(op->getResults(), *results);
  }
  for (Operation *op : llvm::reverse(ops))
    op->erase();
  for (auto [block, count] : oldArguments)
    block->eraseArguments(0, count);
  return success();
}

} // namespace mlir::graft::vulkan
