#include "Retyping.h"

#include "graft/Dialect/TG/IR/NodeName.h"

namespace mlir::graft::tg {

Value getVariable(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument)
    return value;
  auto loop = dyn_cast<WhileOp>(argument.getOwner()->getParentOp());
  return loop ? loop.getResult(argument.getArgNumber()) : value;
}

Value getReceiver(OpOperand &operand) {
  Operation *op = operand.getOwner();
  if (!isa<WhileOp, YieldOp>(op))
    return {};
  return (isa<YieldOp>(op) ? op->getParentOp() : op)
      ->getResult(operand.getOperandNumber());
}

SmallVector<OpOperand *> getSenders(OpResult variable) {
  Operation *op = variable.getOwner();
  unsigned number = variable.getResultNumber();
  SmallVector<OpOperand *> senders;
  if (isa<WhileOp>(op))
    senders.push_back(&op->getOpOperand(number));
  for (Region &region : op->getRegions())
    if (auto yield = dyn_cast<YieldOp>(region.front().getTerminator()))
      senders.push_back(&yield->getOpOperand(number));
  return senders;
}

bool onlyMoves(Operation *op) {
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return !scatter.getKind();
  return isa<BroadcastToOp, ConcatOp, EnsureShapeOp, GatherOp, PadOp, ReshapeOp,
             SliceOp, TransposeOp>(op);
}

bool isData(OpOperand &operand) {
  Operation *op = operand.getOwner();
  unsigned number = operand.getOperandNumber();
  if (isa<GatherOp, ScatterOp>(op))
    return number != 1;
  if (isa<PadOp>(op))
    return number < 2;
  return number == 0 || !isa<BroadcastToOp, ReshapeOp, SliceOp>(op);
}

static void setElementType(Value value, Type element) {
  Type type = cast<TensorType>(value.getType()).clone(element);
  if (auto loop = value.getDefiningOp<WhileOp>())
    loop.setInvariant(cast<OpResult>(value).getResultNumber(), type);
  else
    value.setType(type);
}

void retype(func::FuncOp function, function_ref<Type(Value)> ofResult,
            function_ref<Type(OpOperand &)> ofOperand) {
  SmallVector<std::pair<Value, Type>> results;
  SmallVector<std::pair<OpOperand *, Type>> operands;
  function.walk([&](Operation *op) {
    for (Value result : op->getResults())
      if (Type element =
              isa<TensorType>(result.getType()) ? ofResult(result) : Type())
        results.emplace_back(result, element);
    for (OpOperand &operand : op->getOpOperands()) {
      auto tensor = dyn_cast<TensorType>(operand.get().getType());
      if (!tensor || isa<CastOp, DimOp>(op))
        continue;
      Value receiver = getReceiver(operand);
      Type element = receiver ? ofResult(receiver) : ofOperand(operand);
      operands.emplace_back(&operand,
                            element ? element : tensor.getElementType());
    }
  });
  for (auto [result, element] : results)
    setElementType(result, element);
  for (auto [operand, element] : operands) {
    if (getElementTypeOrSelf(operand->get()) == element)
      continue;
    ImplicitLocOpBuilder b(operand->getOwner()->getLoc(), operand->getOwner());
    operand->set(CastOp::create(b, operand->get(), element));
  }
}

void Findings::left(Operation *op, StringRef reason) {
  StringRef node = getNodeName(op->getLoc());
  nodesByReason[reason].insert(node.empty() ? op->getName().getStringRef()
                                            : node);
}

void Findings::report(func::FuncOp function, const Twine &change) const {
  constexpr size_t maxNamed = 8;
  InFlightDiagnostic remark = emitRemark(function.getLoc());
  remark << "function " << function.getName() << ": " << convertedCount
         << " ops " << change;
  for (const auto &[reason, nodes] : nodesByReason) {
    remark << "\n  left, as " << reason << ": "
           << llvm::join(nodes.getArrayRef().take_front(maxNamed), ", ");
    if (nodes.size() > maxNamed)
      remark << " and " << nodes.size() - maxNamed << " more";
  }
}

} // namespace mlir::graft::tg
