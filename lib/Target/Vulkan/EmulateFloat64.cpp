#include "Emulation.h"

#include "graft/Dialect/TG/Transforms/DeviceTypes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::graft::vulkan {
namespace {

// Bit patterns of float32.
constexpr int64_t singleSign = INT32_MIN;
constexpr int64_t singleSmallestNormal = 0x00800000;
constexpr int64_t singleInfinity = 0x7f800000;
constexpr int64_t singleNaN = 0x7fc00000;

// Bit patterns of float64.
constexpr int64_t doubleInfinity = int64_t{0x7ff} << 52;
constexpr int64_t doubleNaN = int64_t{0xfff} << 51;

/// The bits of a float64's fraction that a float32 lacks.
constexpr int64_t extraBits = 29;
/// The difference of the two types' exponent biases, in float32's place.
constexpr int64_t rebias = int64_t{1023 - 127} << 23;

/// Conversions flush float32's subnormals to zero, as TensorFlow's do.
class Float64Emulation : public Emulation {
public:
  explicit Float64Emulation(Type type)
      : Emulation(type, IntegerType::get(type.getContext(), 64)) {}

private:
  Value extend(Value real) {
    Int bits =
        b.convert(arith::BitcastOp::create(b, b.getI32Type(), real), part);
    Int magnitude = bits & ~singleSign;
    Value special = b.select(magnitude > singleInfinity,
                             (magnitude << extraBits) | doubleNaN,
                             bits.like(doubleInfinity));
    Value finite = b.select(magnitude < singleSmallestNormal, bits.like(0),
                            (magnitude + rebias) << extraBits);
    return (bits & INT64_MIN) |
           b.select(magnitude >= singleInfinity, special, finite);
  }

  /// Rounds half to even.
  Value round(Int bits) {
    Int magnitude = bits & INT64_MAX, kept = magnitude >> extraBits;
    Int belowHalf = bits.like((int64_t{1} << (extraBits - 1)) - 1);
    Int rounded = ((magnitude + belowHalf + (kept & 1)) >> extraBits) - rebias;
    Value number = b.select(rounded < singleSmallestNormal, bits.like(0),
                            rounded.min(singleInfinity));
    Int result =
        ((bits >> 32) & singleSign) |
        b.select(magnitude > doubleInfinity,
                 (kept & (singleSmallestNormal - 1)) | singleNaN, number);
    return arith::BitcastOp::create(b, b.getF32Type(),
                                    b.convert(result, b.getI32Type()));
  }

  FailureOr<Values> compute(Operation *op) override {
    Values operands = getParts(op->getOperands());
    if (isa<arith::BitcastOp>(op))
      return operands;
    if (isa<arith::ExtFOp>(op) && operands.front().getType().isF32())
      return Values{extend(operands.front())};
    if (isa<arith::TruncFOp>(op) && op->getResult(0).getType().isF32())
      return Values{round(b(operands.front()))};
    return tg::refuseFloat64(op->getLoc());
  }
};

} // namespace

LogicalResult emulateFloat64(gpu::GPUFuncOp shader, Type type) {
  return Float64Emulation(type).run(shader);
}

} // namespace mlir::graft::vulkan
