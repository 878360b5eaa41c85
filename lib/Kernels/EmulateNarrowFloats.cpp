#include "graft/Kernels/IR/KernelOps.h"
#include "graft/Kernels/Passes.h"
#include "graft/Support/ScalarBuilder.h"
#include "graft/Support/Storage.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace mlir::graft::kernel {

#define GEN_PASS_DEF_EMULATENARROWFLOATSPASS
#include "graft/Kernels/Passes.h.inc"

namespace {

// Bit patterns of float32.
constexpr int64_t magnitudeMask = 0x7fffffff;
constexpr int64_t infinity = 0x7f800000;
/// The bits of a float32 that a float16's fraction lacks.
constexpr int64_t halfShift = 13;
/// The difference of the two types' exponent biases, in float32's place.
constexpr int64_t halfRebias = int64_t{127 - 15} << 23;

// Bit patterns of float16.
constexpr int64_t halfSign = 0x8000;
constexpr int64_t halfSmallestNormal = 0x400;
constexpr int64_t halfInfinity = 0x7c00;
constexpr int64_t halfNaN = 0x7e00;
/// The value of float16's smallest subnormal.
constexpr double halfUnit = 0x1p-24;

Int shiftLeft(ScalarBuilder &b, Int bits, int64_t count) {
  return b(arith::ShLIOp::create(b, bits, bits.like(count)));
}

Int shiftRight(ScalarBuilder &b, Int bits, int64_t count) {
  return b(arith::ShRUIOp::create(b, bits, bits.like(count)));
}

/// Drops the low `count` bits, rounding half to even.
Int roundRight(ScalarBuilder &b, Int bits, int64_t count) {
  Int odd = shiftRight(b, bits, count) & 1;
  return shiftRight(b, bits + ((int64_t{1} << (count - 1)) - 1) + odd, count);
}

Int toBits(ScalarBuilder &b, Value real) {
  return b(arith::BitcastOp::create(b, b.getI32Type(), real));
}

Value fromBits(ScalarBuilder &b, Value bits) {
  return arith::BitcastOp::create(b, b.getF32Type(), bits);
}

Value scale(ScalarBuilder &b, Value real, double factor) {
  return arith::MulFOp::create(b, real, b.real(real.getType(), factor));
}

/// No step is a float32 subnormal, which would be flushed.
Int extendHalf(ScalarBuilder &b, Int bits) {
  Int magnitude = bits & (halfSign - 1),
      moved = shiftLeft(b, magnitude, halfShift);
  Value subnormal =
      toBits(b, scale(b, arith::SIToFPOp::create(b, b.getF32Type(), magnitude),
                      halfUnit));
  Value other =
      b.select(magnitude >= halfInfinity, moved | infinity, moved + halfRebias);
  return shiftLeft(b, bits & halfSign, 16) |
         b.select(magnitude < halfSmallestNormal, subnormal, other);
}

Int roundToHalf(ScalarBuilder &b, Int bits) {
  Int magnitude = bits & magnitudeMask;
  Value subnormal = arith::FPToSIOp::create(
      b, b.getI32Type(),
      math::RoundEvenOp::create(
          b, scale(b, fromBits(b, magnitude), 1 / halfUnit)));
  Value normal =
      roundRight(b, magnitude - halfRebias, halfShift).min(halfInfinity);
  Value number =
      b.select(magnitude < (halfSmallestNormal << halfShift) + halfRebias,
               subnormal, normal);
  return (shiftRight(b, bits, 16) & halfSign) |
         b.select(magnitude > infinity, bits.like(halfNaN), number);
}

Int roundToBFloat(ScalarBuilder &b, Int bits) {
  // Rounding a NaN could carry into its exponent, or leave an infinity.
  constexpr int64_t quietBit = 0x40;
  return b(b.select((bits & magnitudeMask) > infinity,
                    shiftRight(b, bits, 16) | quietBit,
                    roundRight(b, bits, 16)));
}

/// The value that takes the place of the result of `op`, if that changes. Its
/// narrow operands may still have their float type.
Value emulate(Operation *op) {
  ScalarBuilder b(op);
  Type stored = b.getI16Type();
  if (auto extend = dyn_cast<arith::ExtFOp>(op);
      extend && isNarrowFloat(extend.getIn().getType())) {
    Value narrow = arith::BitcastOp::create(b, stored, extend.getIn());
    Int bits = b(arith::ExtUIOp::create(b, b.getI32Type(), narrow));
    return fromBits(b, extend.getIn().getType().isF16()
                           ? extendHalf(b, bits)
                           : shiftLeft(b, bits, 16));
  }
  if (op->getNumResults() != 1 || !isNarrowFloat(op->getResult(0).getType()))
    return {};
  Type type = op->getResult(0).getType();
  Value narrow;
  if (isa<arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(op)) {
    // Upstream merges a conversion from an integer with the rounding after it.
    Value wide = op->getOperand(0);
    if (!isa<arith::TruncFOp>(op)) {
      wide = b.clone(*op)->getResult(0);
      wide.setType(b.getF32Type());
    }
    Int bits = toBits(b, wide);
    narrow = b.convert(
        type.isF16() ? roundToHalf(b, bits) : roundToBFloat(b, bits), stored);
  } else if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    narrow = b.integer(stored, cast<FloatAttr>(constant.getValue())
                                   .getValue()
                                   .bitcastToAPInt()
                                   .getSExtValue());
  }
  return narrow ? arith::BitcastOp::create(b, type, narrow) : Value();
}

struct EmulateNarrowFloats
    : impl::EmulateNarrowFloatsPassBase<EmulateNarrowFloats> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    Type stored = IntegerType::get(&getContext(), 16);
    function.walk([&](Operation *op) {
      if (Value replacement = emulate(op)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      } else if (auto constant = dyn_cast<ConstantOp>(op)) {
        auto dense = dyn_cast<DenseElementsAttr>(constant.getValue());
        if (dense && isNarrowFloat(dense.getElementType()))
          constant.setValueAttr(dense.bitcast(stored));
      }
    });

    // What is left only moves narrow floats, and the bitcasts become no-ops.
    AttrTypeReplacer retype;
    retype.addReplacement([&](FloatType type) -> Type {
      return isNarrowFloat(type) ? stored : type;
    });
    function.setType(retype.replace(function.getFunctionType()));
    retype.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  }
};

} // namespace
} // namespace mlir::graft::kernel
