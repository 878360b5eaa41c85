#include "Words.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::graft::vulkan {

static Type getBitsType(Builder &b, Type type) {
  return isa<FloatType>(type) ? b.getIntegerType(type.getIntOrFloatBitWidth())
                              : type;
}

Values toWords(ScalarBuilder &b, Value scalar) {
  Type word = b.getI32Type(), bitsType = getBitsType(b, scalar.getType());
  Value bits = bitsType == scalar.getType()
                   ? scalar
                   : arith::BitcastOp::create(b, bitsType, scalar);
  Values words{b.convert(bits, word)};
  if (bitsType.isInteger(64))
    words.push_back(b.convert(
        arith::ShRUIOp::create(b, bits, b.integer(bitsType, 32)), word));
  return words;
}

Value fromWords(ScalarBuilder &b, Type type, function_ref<Value()> next) {
  Type bitsType = getBitsType(b, type);
  Value bits = next();
  if (bitsType.isInteger(64)) {
    Value low = arith::ExtUIOp::create(b, bitsType, bits);
    Value high = arith::ExtUIOp::create(b, bitsType, next());
    bits = b(arith::ShLIOp::create(b, high, b.integer(bitsType, 32))) | low;
  } else {
    bits = b.convert(bits, bitsType);
  }
  return bitsType == type ? bits : arith::BitcastOp::create(b, type, bits);
}

} // namespace mlir::graft::vulkan
