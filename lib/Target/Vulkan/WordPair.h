// 64-bit integer arithmetic in 32-bit operations. None of it loops, since an
// invocation's trips are limited.

#ifndef GRAFT_LIB_TARGET_VULKAN_WORDPAIR_H
#define GRAFT_LIB_TARGET_VULKAN_WORDPAIR_H

#include "graft/Support/ScalarBuilder.h"

namespace mlir::graft::vulkan {

/// Unsigned, wherever a name does not say otherwise.
class WordPair {
public:
  WordPair(ScalarBuilder &b, Value low, Value high)
      : low(b(low)), high(b(high)), b(&b) {}
  static WordPair extend(ScalarBuilder &b, Value word, bool isSigned);
  /// Truncates a float toward zero. A negative one wraps.
  static WordPair fromReal(ScalarBuilder &b, Value real);
  /// The whole product of two words.
  static WordPair multiply(ScalarBuilder &b, Value lhs, Value rhs);

  WordPair operator+(const WordPair &rhs) const;
  WordPair operator-(const WordPair &rhs) const;
  WordPair operator*(const WordPair &rhs) const;
  WordPair operator/(const WordPair &rhs) const;
  WordPair divideSigned(const WordPair &rhs) const;
  /// The upper half of the whole product.
  WordPair multiplyHigh(const WordPair &rhs) const;

  /// `count` is a word, and less than 64.
  WordPair shiftLeft(Int count) const;
  WordPair shiftRight(Int count, bool isSigned) const;

  Int equals(const WordPair &rhs) const;
  Int isLess(const WordPair &rhs, bool isSigned) const;
  /// This if `condition` holds, and else `other`.
  WordPair onlyIf(Value condition, const WordPair &other) const;

  /// Rounds half to even.
  Value toReal(Type type, bool isSigned) const;

  Int low, high;

private:
  WordPair negateIf(Value condition) const;
  Int divideByWord(Int divisor) const;
  Value toFloat32() const;

  ScalarBuilder *b;
};

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_WORDPAIR_H
