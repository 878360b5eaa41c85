#include "Node.h"

namespace mlir::graft::tf {

/// The type itself, unless it is complex.
static Type getPartType(Type type) {
  auto complex = dyn_cast<ComplexType>(type);
  return complex ? complex.getElementType() : type;
}

static int64_t getWidth(Type type) {
  return getPartType(type).getIntOrFloatBitWidth() *
         (isa<ComplexType>(type) ? int64_t{2} : 1);
}

//===----------------------------------------------------------------------===//
// Cast
//===----------------------------------------------------------------------===//

/// The low bits of the fraction that Truncate=true clears before it rounds.
/// TensorFlow ignores it on the way to bfloat16 from anything but float32.
static int64_t countTruncatedBits(Type from, Type to) {
  auto source = dyn_cast<FloatType>(getPartType(from));
  auto target = dyn_cast<FloatType>(getPartType(to));
  if (!source || !target || (to.isBF16() && !from.isF32()))
    return 0;
  return int64_t{source.getFPMantissaWidth()} - target.getFPMantissaWidth();
}

static Outputs convert(Node &node) {
  Expr x = node[0];
  int64_t count = countTruncatedBits(x.dtype(), node.resultType());
  if (node.boolAttr("Truncate") && count > 0) {
    auto clear = [&](Expr part) {
      Expr cleared = (part.bits() >> count << count).bitcast(part.dtype());
      return select(isNan(part), part, cleared);
    };
    x = x.isComplex() ? complex(clear(real(x)), clear(imag(x))) : clear(x);
  }
  return x.cast(node.resultType());
}

//===----------------------------------------------------------------------===//
// Bitcast
//===----------------------------------------------------------------------===//

/// Cuts or joins the words along the last axis of `words`, which are unsigned
/// and little-endian, into words of `width`.
static Expr regroup(Expr words, int64_t width) {
  ExprBuilder &b = words.builder();
  int64_t given = getWidth(words.dtype()), last = words.rank() - 1;
  if (given == width)
    return words;
  Type type = b.ops.getIntegerType(width, /*isSigned=*/false);
  int64_t narrow = std::min(given, width);
  Expr ratio = b.index(std::max(given, width) / narrow);
  Expr shifts = b.iota(ratio) * narrow;
  if (given > width)
    return (words.expand(last + 1) >> shifts.cast(words.dtype()))
        .cast(type)
        .flatten(last, 2);
  Expr groups = words.reshapeAxes(last, 1, {words.size(last) / ratio, ratio});
  return (groups.cast(type) << shifts.cast(type))
      .reduce(tg::Reduction::sum, last + 1);
}

/// A wider type takes up the input's last axis, and a narrower one adds an
/// axis.
static Outputs bitcast(Node &node) {
  Expr x = node[0];
  Type to = node.resultType();
  if (x.dtype().isInteger(1) || to.isInteger(1))
    return node.refuse() << "Bitcast takes no bools; use Cast";
  int64_t given = getWidth(x.dtype()), wanted = getWidth(to);
  Exprs sizes = x.sizes();
  if (given < wanted) {
    x = node.rankedAtLeast(0, 1);
    sizes = x.sizes();
    Expr count = sizes.pop_back_val(), needed = node.index(wanted / given);
    node.check(equal(count, needed),
               "Bitcast needs {} elements on the last axis but got {}",
               {needed, count});
    if (node.hasFailed())
      return {};
  }

  // One row of words for each element of the wider type.
  int64_t last = std::ssize(sizes);
  auto toRows = [&](Expr words, int64_t length) {
    return words.reshapeAxes(last, words.rank() - last, node.index(length));
  };
  int64_t rowWidth = std::max(given, wanted);
  if (x.isComplex())
    x = node.concat({real(x).expand(x.rank()), imag(x).expand(x.rank())},
                    x.rank());
  Type part = getPartType(to);
  Expr rows = toRows(x.bits(), rowWidth / getWidth(x.dtype()));
  rows = regroup(rows, getWidth(part)).bitcast(part);
  if (isa<ComplexType>(to)) {
    auto everyOther = [&](int64_t first) {
      return rows.sliceAlong(last, node.index(first), rows.size(last) / 2, 2);
    };
    rows = complex(everyOther(0), everyOther(1));
  }
  return given > wanted ? rows : rows.reshape(sizes);
}

void addCastRules(RuleTable &table) {
  table.add("Bitcast", bitcast);
  table.add("Cast", convert);
}

} // namespace mlir::graft::tf
