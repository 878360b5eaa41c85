#include "Emulation.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::graft::vulkan {
namespace {

using namespace arith;

bool readsSigned(Operation *op) {
  if (auto compare = dyn_cast<CmpIOp>(op))
    return llvm::is_contained({CmpIPredicate::slt, CmpIPredicate::sle,
                               CmpIPredicate::sgt, CmpIPredicate::sge},
                              compare.getPredicate());
  return isa<DivSIOp, ExtSIOp, IndexCastOp, MaxSIOp, MinSIOp, MulSIExtendedOp,
             RemSIOp, ShRSIOp, SIToFPOp>(op);
}

/// The bits of a word above its value are zeros.
class SmallIntegerEmulation : public Emulation {
public:
  explicit SmallIntegerEmulation(Type type)
      : Emulation(type, IntegerType::get(type.getContext(), 32)),
        width(type.getIntOrFloatBitWidth()), mask((int64_t{1} << width) - 1) {}

private:
  struct Field {
    Value word;
    Int shift;
  };

  Field locate(Int offset) {
    int64_t perWord = 32 / width;
    return {offset / perWord, b.convert(offset % perWord, part) * width};
  }

  /// Other invocations write the rest of the word, so all access to a buffer
  /// that is written is atomic.
  Value update(AtomicRMWKind kind, Value operand, Value buffer, Value word) {
    return memref::AtomicRMWOp::create(b, kind, operand, buffer, word);
  }

  Values load(Value buffer, Int offset) override {
    auto [word, shift] = locate(offset);
    Value bits = isWritten(buffer)
                     ? update(AtomicRMWKind::ori, b.zero(part), buffer, word)
                     : memref::LoadOp::create(b, buffer, word).getResult();
    return {(b(bits) >> shift) & mask};
  }

  void store(ValueRange element, Value buffer, Int offset) override {
    auto [word, shift] = locate(offset);
    update(AtomicRMWKind::andi, (shift.like(mask) << shift) ^ -1, buffer, word);
    update(AtomicRMWKind::ori, b(element.front()) << shift, buffer, word);
  }

  /// A driver would take a pair of shifts for the extension that lavapipe gets
  /// wrong.
  Value extendSign(Int bits) {
    int64_t sign = int64_t{1} << (width - 1);
    return (bits ^ sign) - sign;
  }

  Value resize(Value value, Type type, bool isSigned) {
    Type from = value.getType();
    if (isSigned || from.isIndex() || type.isIndex() ||
        from.getIntOrFloatBitWidth() >= type.getIntOrFloatBitWidth())
      return b.convert(value, type);
    return ExtUIOp::create(b, type, value);
  }

  FailureOr<Values> compute(Operation *op) override {
    bool isSigned = readsSigned(op);
    Values operands = getParts(op->getOperands());
    if (isSigned && op->getOperand(0).getType() == emulated)
      for (Value &operand : operands)
        operand = extendSign(b(operand));
    if (isa<MulSIExtendedOp, MulUIExtendedOp>(op)) {
      Int product = b(operands[0]) * operands[1];
      return Values{product & mask, (product >> width) & mask};
    }

    bool givesSmall = op->getResult(0).getType() == emulated;
    Type type = givesSmall ? part : op->getResult(0).getType();
    Value result;
    if (isa<BitcastOp, ExtSIOp, ExtUIOp, IndexCastOp, IndexCastUIOp, TruncIOp>(
            op)) {
      result = resize(operands.front(), type, isSigned);
    } else if (auto compare = dyn_cast<CmpIOp>(op)) {
      result =
          CmpIOp::create(b, compare.getPredicate(), operands[0], operands[1]);
    } else if (isa<AddIOp, AndIOp, DivSIOp, DivUIOp, FPToSIOp, FPToUIOp,
                   MaxSIOp, MaxUIOp, MinSIOp, MinUIOp, MulIOp, OrIOp, RemSIOp,
                   RemUIOp, ShLIOp, ShRSIOp, ShRUIOp, SIToFPOp, SubIOp,
                   UIToFPOp, XOrIOp>(op)) {
      result =
          b.create(OperationState(op->getLoc(), op->getName(), operands, type))
              ->getResult(0);
    } else {
      return refuse(op);
    }
    return Values{givesSmall ? b(result) & mask : b(result)};
  }

  int64_t width, mask;
};

} // namespace

LogicalResult emulateSmallInteger(gpu::GPUFuncOp shader, Type type) {
  return SmallIntegerEmulation(type).run(shader);
}

} // namespace mlir::graft::vulkan
