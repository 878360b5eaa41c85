#include "graft/Target/Host/Memory.h"

#include "graft/Support/Storage.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft {

/// `element` alone if `model` is a scalar, or a vector of as many lanes.
static Type withLanesOf(Value model, Type element) {
  auto vector = dyn_cast<VectorType>(model.getType());
  return vector ? vector.clone(element) : element;
}

Type getPointerType(Builder &b) {
  return LLVM::LLVMPointerType::get(b.getContext());
}

Value getAddress(ScalarBuilder &b, Value data, Type element, Value offset) {
  Value wide = b.createOrFold<arith::IndexCastOp>(
      withLanesOf(offset, b.getI64Type()), offset);
  return LLVM::GEPOp::create(b, withLanesOf(offset, getPointerType(b)),
                             getStorageType(element), data, wide);
}

Value toStorage(ScalarBuilder &b, Value value) {
  Type element = getElementTypeOrSelf(value), stored = getStorageType(element);
  if (stored == element)
    return value;
  return arith::ExtUIOp::create(b, withLanesOf(value, stored), value);
}

Value fromStorage(ScalarBuilder &b, Value stored, Type element) {
  if (getStorageType(element) == element)
    return stored;
  return arith::CmpIOp::create(b, arith::CmpIPredicate::ne, stored,
                               b.zero(stored.getType()));
}

Value loadElement(ScalarBuilder &b, Value data, Type element, Value offset) {
  Value address = getAddress(b, data, element, offset);
  return fromStorage(
      b, LLVM::LoadOp::create(b, getStorageType(element), address), element);
}

void storeElement(ScalarBuilder &b, Value value, Value data, Value offset) {
  Value address = getAddress(b, data, value.getType(), offset);
  LLVM::StoreOp::create(b, toStorage(b, value), address);
}

Value allocateInFrame(ScalarBuilder &b, Type type, int64_t count) {
  OpBuilder::InsertionGuard guard(b);
  Region *body = b.getInsertionBlock()->getParent();
  while (!isa<func::FuncOp>(body->getParentOp()))
    body = body->getParentRegion();
  b.setInsertionPointToStart(&body->front());
  constexpr unsigned cacheLineBytes = 64;
  return LLVM::AllocaOp::create(b, getPointerType(b), type,
                                b.integer(b.getI64Type(), count),
                                count > 1 ? cacheLineBytes : 0);
}

} // namespace mlir::graft
