#include "Emitter.h"

namespace mlir::graft::tf {

/// TensorFlow's own ops give only a run of words from the start of a sequence,
/// so the rounds are spelled out, on 32-bit words that are held in 64 bits.
static Expr philox(tg::PhiloxOp op, Emitter &b) {
  constexpr int kRounds = 10;
  constexpr int64_t kMask = 0xffffffff;
  Expr key = b.wrap(op.getKey()), position = b.wrap(op.getPosition());
  Expr low = b.wrap(op.getLow()) + (position >> 1);
  Expr high =
      b.wrap(op.getHigh()) + (low < b.wrap(op.getLow())).cast(low.dtype());
  std::array words = {low, low >> 32, high, high >> 32};
  for (int64_t round : llvm::seq(kRounds)) {
    Expr first = (words[0] & kMask) * int64_t{0xD2511F53};
    Expr second = (words[2] & kMask) * int64_t{0xCD9E8D57};
    words = {(second >> 32) ^ words[1] ^ (key + round * 0x9E3779B9), second,
             (first >> 32) ^ words[3] ^ ((key >> 32) + round * 0xBB67AE85),
             first};
  }
  Expr isEven = equal(position & 1, 0);
  return (select(isEven, words[0], words[2]) & kMask) |
         (select(isEven, words[1], words[3]) << 32);
}

/// A new seed each time takes the place of new counters. A draw that has a seed
/// of its own has become a variable by now.
static Exprs drawSeed(tg::DrawOp op, Emitter &b) {
  return {b.index(0), b.node("RandomUniformInt",
                             {b.vector(ArrayRef<int64_t>()), b.index(0),
                              b.index(std::numeric_limits<int64_t>::max())},
                             op.getSeed().getType())};
}

void addRandomExports(ExportRules &rules) {
  rules.add(drawSeed);
  rules.add(philox);
}

} // namespace mlir::graft::tf
