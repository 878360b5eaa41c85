#include "Emulation.h"
#include "WordPair.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::graft::vulkan {
namespace {

using namespace arith;

class Int64Emulation : public Emulation {
public:
  explicit Int64Emulation(Type type)
      : Emulation(type, IntegerType::get(type.getContext(), 32)) {}

private:
  WordPair getPair(Value value) {
    Values words = getParts(value);
    return {b, words[0], words[1]};
  }

  Value compare(CmpIPredicate predicate, const WordPair &x, const WordPair &y) {
    using enum CmpIPredicate;
    switch (predicate) {
    case eq:
      return x.equals(y);
    case slt:
    case ult:
      return x.isLess(y, predicate == slt);
    case sgt:
    case ugt:
      return y.isLess(x, predicate == sgt);
    default:
      return b.boolean(true) ^ compare(invertPredicate(predicate), x, y);
    }
  }

  std::optional<WordPair> combine(Operation *op, const WordPair &x,
                                  const WordPair &y) {
    bool isSigned = isa<MaxSIOp, MinSIOp, ShRSIOp>(op);
    return TypeSwitch<Operation *, std::optional<WordPair>>(op)
        .Case([&](AddIOp) { return x + y; })
        .Case([&](SubIOp) { return x - y; })
        .Case([&](MulIOp) { return x * y; })
        .Case([&](DivUIOp) { return x / y; })
        .Case([&](DivSIOp) { return x.divideSigned(y); })
        .Case([&](RemUIOp) { return x - x / y * y; })
        .Case([&](RemSIOp) { return x - x.divideSigned(y) * y; })
        .Case(
            [&](AndIOp) { return WordPair(b, x.low & y.low, x.high & y.high); })
        .Case(
            [&](OrIOp) { return WordPair(b, x.low | y.low, x.high | y.high); })
        .Case(
            [&](XOrIOp) { return WordPair(b, x.low ^ y.low, x.high ^ y.high); })
        .Case([&](ShLIOp) { return x.shiftLeft(y.low); })
        .Case<ShRSIOp, ShRUIOp>(
            [&](auto) { return x.shiftRight(y.low, isSigned); })
        .Case<MinSIOp, MinUIOp>(
            [&](auto) { return x.onlyIf(x.isLess(y, isSigned), y); })
        .Case<MaxSIOp, MaxUIOp>(
            [&](auto) { return y.onlyIf(x.isLess(y, isSigned), x); })
        .Default([](Operation *) { return std::nullopt; });
  }

  std::optional<WordPair> convertToPair(Operation *op, Value x) {
    if (isa<ExtSIOp, IndexCastOp, IndexCastUIOp>(op))
      return WordPair::extend(b, b.convert(x, part), !isa<IndexCastUIOp>(op));
    if (isa<ExtUIOp>(op))
      return WordPair::extend(
          b, x.getType() == part ? x : ExtUIOp::create(b, part, x), false);
    if (isa<FPToSIOp, FPToUIOp>(op))
      return WordPair::fromReal(b, x);
    if (!isa<BitcastOp>(op))
      return std::nullopt;
    Value words = spirv::BitcastOp::create(b, VectorType::get(2, part), x);
    return WordPair(b, spirv::CompositeExtractOp::create(b, words, {0}),
                    spirv::CompositeExtractOp::create(b, words, {1}));
  }

  Value convertFromPair(Operation *op, const WordPair &x) {
    Type type = op->getResult(0).getType();
    if (isa<IndexCastOp, IndexCastUIOp, TruncIOp>(op))
      return b.convert(x.low, type);
    if (isa<SIToFPOp, UIToFPOp>(op))
      return x.toReal(type, isa<SIToFPOp>(op));
    if (!isa<BitcastOp>(op))
      return {};
    Value words = spirv::CompositeConstructOp::create(
        b, VectorType::get(2, part), Values{x.low, x.high});
    return spirv::BitcastOp::create(b, type, words);
  }

  FailureOr<Values> compute(Operation *op) override {
    Value first = op->getOperand(0);
    std::optional<WordPair> result;
    if (first.getType() != emulated) {
      result = convertToPair(op, first);
    } else if (op->getNumOperands() == 1) {
      if (Value converted = convertFromPair(op, getPair(first)))
        return Values{converted};
    } else {
      WordPair x = getPair(first), y = getPair(op->getOperand(1));
      if (auto comparison = dyn_cast<CmpIOp>(op))
        return Values{compare(comparison.getPredicate(), x, y)};
      if (isa<MulUIExtendedOp>(op)) {
        WordPair lower = x * y, upper = x.multiplyHigh(y);
        return Values{lower.low, lower.high, upper.low, upper.high};
      }
      result = combine(op, x, y);
    }
    if (!result)
      return refuse(op);
    return Values{result->low, result->high};
  }
};

} // namespace

LogicalResult emulateInt64(gpu::GPUFuncOp shader, Type type) {
  return Int64Emulation(type).run(shader);
}

} // namespace mlir::graft::vulkan
