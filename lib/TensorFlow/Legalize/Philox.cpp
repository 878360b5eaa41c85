#include "Philox.h"

#include <numbers>

namespace mlir::graft::tf {

static Expr toUnsigned(Expr x, unsigned width) {
  return x.cast(x.builder().ops.getIntegerType(width, /*isSigned=*/false));
}

/// The 64-bit words at `positions`.
static Expr read(const Philox &philox, Expr positions) {
  return positions.builder().create<tg::PhiloxOp>(
      Value(philox.key), Value(philox.low), Value(philox.high),
      Value(toUnsigned(positions, 64)));
}

/// Takes the fraction of a number in [1, 2) from the low bits of `words`. An
/// f64 takes its upper half from the lower half of the word.
static Expr toUnitInterval(Expr words, FloatType dtype) {
  if (dtype.isF64())
    words = words << 32 | words >> 32;
  Expr one = words.builder().scalar(FloatAttr::get(dtype, 1.0));
  int64_t fraction = (int64_t{1} << (dtype.getFPMantissaWidth() - 1)) - 1;
  Expr bits = toUnsigned(words, dtype.getWidth()) & fraction;
  return (bits | one.bits()).bitcast(dtype) - 1;
}

/// Box and Muller's transform makes two normal numbers of two uniform ones.
/// This gives those of the pairs at `positions`, in f32 for a narrow `dtype`.
static std::array<Expr, 2> readNormalPairs(const Philox &philox, Expr positions,
                                           FloatType dtype) {
  Expr first, second;
  if (dtype.isF64()) {
    first = read(philox, 2 * positions);
    second = read(philox, 2 * positions + 1);
  } else {
    dtype = Float32Type::get(dtype.getContext());
    first = read(philox, positions);
    second = first >> 32;
  }
  Expr radius = sqrt(-2 * log(max(toUnitInterval(first, dtype), 1e-7)));
  Expr angle = 2 * std::numbers::pi * toUnitInterval(second, dtype);
  return {radius * sin(angle), radius * cos(angle)};
}

Philox Philox::fromSeed(Expr first, Expr second) {
  ExprBuilder &b = first.builder();
  Philox mixer = {toUnsigned(b.index(0x02461e293ec8f720), 64),
                  toUnsigned(first, 64), toUnsigned(second, 64)};
  return {read(mixer, b.index(0)), mixer.key.like(0), read(mixer, b.index(1))};
}

static Expr readBits(const Philox &philox, Expr positions, unsigned width) {
  if (width == 64)
    return read(philox, positions);
  positions = toUnsigned(positions, 64);
  return toUnsigned(read(philox, positions >> 1) >> ((positions & 1) << 5), 32);
}

Expr Philox::readUniform(Expr positions, FloatType dtype) const {
  return toUnitInterval(readBits(*this, positions, dtype.isF64() ? 64 : 32),
                        dtype);
}

Expr Philox::readNormal(Expr positions, FloatType dtype) const {
  positions = toUnsigned(positions, 64);
  auto [even, odd] = readNormalPairs(*this, positions >> 1, dtype);
  return select(equal(positions & 1, 0), even, odd).cast(dtype);
}

Expr Philox::drawBits(Expr count, unsigned width) const {
  return readBits(*this, count.builder().iota(count), width);
}

Expr Philox::drawUniform(Expr count, FloatType dtype) const {
  return readUniform(count.builder().iota(count), dtype);
}

Expr Philox::drawNormal(Expr count, FloatType dtype) const {
  return readNormal(count.builder().iota(count), dtype);
}

/// Each group of results has blocks of its own, and takes the first numbers
/// there that are in range.
Expr Philox::drawTruncatedNormal(Expr count, FloatType dtype) const {
  ExprBuilder &b = count.builder();
  int64_t groupSize = dtype.isF64() ? 2 : 4;
  // A group is as many numbers as one block gives.
  int64_t pairsPerGroup = groupSize * kBlocksPerNumber / 4 * (groupSize / 2);
  Expr groups = (count + (groupSize - 1)) / groupSize;
  Type i32 = b.ops.getI32Type();
  Expr slots = b.iota(b.index(groupSize)).cast(i32).expand(1);

  auto tryNextPair = [&](ArrayRef<Expr> state) {
    Expr values = state[0], filled = state[1], pair = state[2];
    for (Expr x :
         readNormalPairs(*this, b.iota(groups) * pairsPerGroup + pair, dtype)) {
      // A number that is out of range is overwritten by the next.
      values = select(equal(slots, filled), x.cast(dtype), values);
      filled = filled + (abs(x) < 2).cast(i32);
    }
    return Exprs{values, filled, pair + 1};
  };
  Expr zero = b.index(0);
  Exprs last = b.loop(
      {zero.cast(dtype).broadcastTo({b.index(groupSize), groups}),
       zero.cast(i32).broadcastTo(groups), zero},
      [&](ArrayRef<Expr> state) {
        return state[1].reduceAll(tg::Reduction::min) < groupSize;
      },
      tryNextPair);
  return last[0].transpose({1, 0}).flatten(0, 2).sliceAlong(0, zero, count);
}

} // namespace mlir::graft::tf
