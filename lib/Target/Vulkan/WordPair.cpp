#include "WordPair.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::graft::vulkan {

using namespace arith;

static Int isBelow(ScalarBuilder &b, Value lhs, Value rhs) {
  return b(b.createOrFold<CmpIOp>(CmpIPredicate::ult, lhs, rhs));
}

static Int shiftInZeros(ScalarBuilder &b, Value word, Value count) {
  return b(b.createOrFold<ShRUIOp>(word, count));
}

static Int toWord(ScalarBuilder &b, Value condition) {
  return b(b.createOrFold<ExtUIOp>(b.getI32Type(), condition));
}

static Int countLeadingZeros(ScalarBuilder &b, Value word) {
  return b(b.createOrFold<math::CountLeadingZerosOp>(word));
}

WordPair WordPair::extend(ScalarBuilder &b, Value word, bool isSigned) {
  return {b, word, isSigned ? b(word) >> 31 : b(word).like(0)};
}

WordPair WordPair::multiply(ScalarBuilder &b, Value lhs, Value rhs) {
  auto product = MulUIExtendedOp::create(b, lhs, rhs);
  return {b, product.getLow(), product.getHigh()};
}

WordPair WordPair::onlyIf(Value condition, const WordPair &other) const {
  return {*b, b->select(condition, low, other.low),
          b->select(condition, high, other.high)};
}

WordPair WordPair::negateIf(Value condition) const {
  return (extend(*b, low.like(0), false) - *this).onlyIf(condition, *this);
}

Int WordPair::equals(const WordPair &rhs) const {
  return low.equals(rhs.low) & high.equals(rhs.high);
}

Int WordPair::isLess(const WordPair &rhs, bool isSigned) const {
  return (isSigned ? high < rhs.high : isBelow(*b, high, rhs.high)) |
         (high.equals(rhs.high) & isBelow(*b, low, rhs.low));
}

WordPair WordPair::operator+(const WordPair &rhs) const {
  Int sum = low + rhs.low;
  return {*b, sum, high + rhs.high + toWord(*b, isBelow(*b, sum, low))};
}

WordPair WordPair::operator-(const WordPair &rhs) const {
  return {*b, low - rhs.low,
          high - rhs.high - toWord(*b, isBelow(*b, low, rhs.low))};
}

WordPair WordPair::operator*(const WordPair &rhs) const {
  WordPair product = multiply(*b, low, rhs.low);
  return {*b, product.low, product.high + low * rhs.high + high * rhs.low};
}

WordPair WordPair::multiplyHigh(const WordPair &rhs) const {
  auto widen = [&](Value word) { return extend(*b, word, false); };
  WordPair first =
      multiply(*b, high, rhs.low) + widen(multiply(*b, low, rhs.low).high);
  WordPair second = multiply(*b, low, rhs.high) + widen(first.low);
  return multiply(*b, high, rhs.high) + widen(first.high) + widen(second.high);
}

// The bits that cross between the words move in two steps, because a shift by
// 32 is undefined.
WordPair WordPair::shiftLeft(Int count) const {
  Int within = count & 31, moved = low << within;
  Int crossing =
      shiftInZeros(*b, shiftInZeros(*b, low, low.like(1)), within ^ 31);
  return WordPair(*b, moved, (high << within) | crossing)
      .onlyIf(count < 32, {*b, low.like(0), moved});
}

WordPair WordPair::shiftRight(Int count, bool isSigned) const {
  Int within = count & 31, crossing = (high << 1) << (within ^ 31);
  Int moved = isSigned ? high >> within : shiftInZeros(*b, high, within);
  return WordPair(*b, shiftInZeros(*b, low, within) | crossing, moved)
      .onlyIf(count < 32, extend(*b, moved, isSigned));
}

/// Long division in 16-bit digits, for a quotient that fits a word. Once the
/// divisor's top bit is set, a guess from its first digit is at most 2 too
/// high.
Int WordPair::divideByWord(Int divisor) const {
  Int scale = countLeadingZeros(*b, divisor) & 31, sixteen = low.like(16);
  WordPair dividend = shiftLeft(scale),
           scaled = extend(*b, divisor << scale, false);
  Int quotient = low.like(0), rest = dividend.high;
  for (Int next :
       {shiftInZeros(*b, dividend.low, sixteen), dividend.low & 0xffff}) {
    Int digit = (rest / shiftInZeros(*b, scaled.low, sixteen)).min(0xffff);
    WordPair left =
        WordPair(*b, (rest << 16) | next, shiftInZeros(*b, rest, sixteen)) -
        multiply(*b, digit, scaled.low);
    for (int correction = 0; correction < 2; ++correction) {
      Int tooHigh = left.high < 0;
      digit = digit - toWord(*b, tooHigh);
      left = (left + scaled).onlyIf(tooHigh, left);
    }
    quotient = (quotient << 16) | digit;
    rest = left.low;
  }
  return quotient;
}

WordPair WordPair::operator/(const WordPair &rhs) const {
  auto byOneWord = [&] {
    return Values{WordPair(*b, low, high % rhs.low).divideByWord(rhs.low),
                  high / rhs.low};
  };
  // The divisor's first 32 bits give a quotient that is at most 1 too high.
  auto byTwoWords = [&] {
    Int scale = countLeadingZeros(*b, rhs.high) & 31;
    Int scaled =
        shiftRight(low.like(1), false).divideByWord(rhs.shiftLeft(scale).high);
    Int guess = shiftInZeros(*b, scaled, scale ^ 31);
    Int least = guess - toWord(*b, guess.differs(0));
    WordPair rest = *this - extend(*b, least, false) * rhs;
    return Values{b->select(rest.isLess(rhs, false), least, least + 1),
                  low.like(0)};
  };
  Values quotient = b->branch(rhs.high.equals(0), byOneWord, byTwoWords);
  return {*b, quotient[0], quotient[1]};
}

WordPair WordPair::divideSigned(const WordPair &rhs) const {
  return (negateIf(high < 0) / rhs.negateIf(rhs.high < 0))
      .negateIf((high ^ rhs.high) < 0);
}

/// Every step before the conversions is exact.
WordPair WordPair::fromReal(ScalarBuilder &b, Value real) {
  Type type = real.getType(), word = b.getI32Type();
  Value magnitude = math::AbsFOp::create(b, real);
  Value upper = math::FloorOp::create(
      b, MulFOp::create(b, magnitude, b.real(type, 0x1p-32)));
  Value lower = SubFOp::create(b, magnitude,
                               MulFOp::create(b, upper, b.real(type, 0x1p32)));
  return WordPair(b, FPToUIOp::create(b, word, lower),
                  FPToUIOp::create(b, word, upper))
      .negateIf(CmpFOp::create(b, CmpFPredicate::OLT, real, b.zero(type)));
}

/// Converts the first 32 bits, of which the last also tells whether any that
/// follow are set. So there is one rounding, and it sees the true ties alone.
Value WordPair::toFloat32() const {
  Type type = b->getF32Type();
  Int zeros = countLeadingZeros(*b, high);
  WordPair scaled = shiftLeft(zeros);
  Value first = scaled.high | toWord(*b, scaled.low.differs(0));
  Value power = BitcastOp::create(*b, type, (low.like(127 + 32) - zeros) << 23);
  return MulFOp::create(*b, UIToFPOp::create(*b, type, first), power);
}

Value WordPair::toReal(Type type, bool isSigned) const {
  if (isSigned) {
    Value magnitude = negateIf(high < 0).toReal(type, false);
    return b->select(high < 0, NegFOp::create(*b, magnitude), magnitude);
  }
  if (type.isF32())
    return toFloat32();
  Value upper = MulFOp::create(*b, UIToFPOp::create(*b, type, high),
                               b->real(type, 0x1p32));
  return AddFOp::create(*b, upper, UIToFPOp::create(*b, type, low));
}

} // namespace mlir::graft::vulkan
