#include "Lowering.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::graft {

/// The 32-bit words are held in 64 bits, where their products fit. Only those
/// that are about to be multiplied need clean upper halves.
Value buildPhilox(ScalarBuilder &b, ValueRange operands) {
  constexpr int rounds = 10;
  constexpr int64_t mask = 0xffffffff;
  constexpr std::array<int64_t, 2> multipliers = {0xD2511F53, 0xCD9E8D57};
  constexpr std::array<int64_t, 2> keySteps = {0x9E3779B9, 0xBB67AE85};

  Int key = b(operands[0]), position = b(operands[3]);
  Int low = b(operands[1]) + ((position >> 1) & INT64_MAX);
  Value carries = b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, low,
                                                operands[1]);
  Int high = b(operands[2]) + b.select(carries, low.like(1), low.like(0));

  std::array keys = {key, key >> 32};
  std::array words = {low, low >> 32, high, high >> 32};
  for (int round = 0; round < rounds; ++round) {
    Int first = (words[0] & mask) * multipliers[0];
    Int second = (words[2] & mask) * multipliers[1];
    words = {(second >> 32) ^ words[1] ^ keys[0], second,
             (first >> 32) ^ words[3] ^ keys[1], first};
    keys = {keys[0] + keySteps[0], keys[1] + keySteps[1]};
  }
  Int isEven = (position & 1).equals(0);
  return (b(b.select(isEven, words[0], words[2])) & mask) |
         (b(b.select(isEven, words[1], words[3])) << 32);
}

static void lowerDraw(tg::DrawOp op, Lowering &b) {
  auto draw = kernel::DrawOp::create(b, b.getI64Type(), b.getI64Type(),
                                     b.read(b.get(op.getCount()), {}),
                                     op.getStreamAttr());
  for (auto [source, scalar] :
       llvm::zip_equal(op.getResults(), draw.getResults()))
    b.set(source,
          {tensor::FromElementsOp::create(b, source.getType(), scalar), {}});
}

void addRandomLowerings(Lowering &lowering) { lowering.add(lowerDraw); }

} // namespace mlir::graft
