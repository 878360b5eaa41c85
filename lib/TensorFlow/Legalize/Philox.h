// Random numbers from the same bits, and by the same arithmetic, as on
// TensorFlow's CPU.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_PHILOX_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_PHILOX_H

#include "graft/Dialect/TG/Transforms/Expr.h"

namespace mlir::graft::tf {

/// An endless sequence of bits. Any draw reads it from the start, and gives a
/// vector of `count` numbers.
struct Philox {
  /// Scalars of ui64, as for `tg.philox`.
  Expr key, low, high;

  /// The blocks that TensorFlow sets aside for each number that is asked for.
  static constexpr int64_t kBlocksPerNumber = 256;

  /// The sequence for the two integers of a stateless op's seed.
  static Philox fromSeed(Expr first, Expr second);

  /// The numbers at any `positions` of what the draws below would give.
  Expr readUniform(Expr positions, FloatType dtype) const;
  Expr readNormal(Expr positions, FloatType dtype) const;

  /// Unsigned integers of `width`, which is 32 or 64.
  Expr drawBits(Expr count, unsigned width) const;
  /// In [0, 1).
  Expr drawUniform(Expr count, FloatType dtype) const;
  Expr drawNormal(Expr count, FloatType dtype) const;
  /// Within two standard deviations.
  Expr drawTruncatedNormal(Expr count, FloatType dtype) const;
};

// Sampling.cpp

/// A matrix of `count` rows, with a column for each element of a vector of
/// f64 parameters.
Expr drawGamma(const Philox &philox, Expr count, Expr shapes);
Expr drawPoisson(const Philox &philox, Expr count, Expr rates);

/// `count` classes for each row of `logits`.
Expr drawClasses(const Philox &philox, Expr count, Expr logits);

Expr drawPermutation(const Philox &philox, Expr size);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_PHILOX_H
