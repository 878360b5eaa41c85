// Builds typed ops from formulas: `select(x > 0, x, x * alpha)`.

#ifndef GRAFT_DIALECT_TG_TRANSFORMS_EXPR_H
#define GRAFT_DIALECT_TG_TRANSFORMS_EXPR_H

#include "graft/Dialect/TG/IR/TGOps.h"

#include <concepts>

namespace mlir::graft {

class Expr;
class ExprBuilder;
using Exprs = SmallVector<Expr, 4>;

/// A ranked tensor. Sizes and offsets are i64 scalars, constant where known.
class Expr {
public:
  Expr() = default;
  Expr(ExprBuilder &builder, Value value) : owner(&builder), value(value) {}

  ExprBuilder &builder() const { return *owner; }
  operator Value() const { return value; }

  Type dtype() const { return getElementTypeOrSelf(value); }
  bool isFloat() const { return isa<FloatType>(dtype()); }
  bool isComplex() const { return isa<ComplexType>(dtype()); }
  int64_t rank() const { return tg::getRank(value); }
  ArrayRef<int64_t> shape() const { return tg::getShape(value); }
  std::string formatShape() const { return tg::formatShape(shape()); }
  /// The value of every element, if that is one known integer.
  std::optional<int64_t> constant() const;

  Expr size(int64_t axis) const;
  Exprs sizes() const;
  Expr numElements() const;
  /// The elements of a tensor with a static shape, in row-major order.
  Exprs elements() const;

  /// A scalar of this tensor's element type.
  Expr like(double number) const;
  Expr like(std::integral auto number) const { return likeInteger(number); }
  Expr like(Expr other) const { return other; }

  Expr cast(Type dtype) const;
  Expr bitcast(Type dtype) const;
  /// The bits of real numbers, as unsigned integers.
  Expr bits() const;
  /// In f32 if this is a narrower float, for a formula that would round often.
  Expr widen() const;
  Expr reshape(ArrayRef<Expr> sizes) const;
  Expr broadcastTo(ArrayRef<Expr> sizes) const;
  /// With the sizes of `axes` unknown, for a loop that changes them.
  Expr loosen(ArrayRef<int64_t> axes) const;
  Expr transpose(ArrayRef<int64_t> permutation) const;
  /// Adds axes of size 1, which are the ascending `axes` of the result.
  Expr expand(ArrayRef<int64_t> axes) const;
  /// Drops `axes`, which have size 1.
  Expr squeeze(ArrayRef<int64_t> axes) const;
  /// Replaces `count` axes, from `first` on, by axes of `sizes`.
  Expr reshapeAxes(int64_t first, int64_t count, ArrayRef<Expr> sizes) const;
  /// Merges `count` axes, from `first` on, into one.
  Expr flatten(int64_t first, int64_t count) const;
  /// A vector as a tensor of `rank` that varies along `axis`.
  Expr alignTo(int64_t axis, int64_t rank) const;
  Expr slice(ArrayRef<Expr> starts, ArrayRef<Expr> sizes,
             ArrayRef<Expr> strides) const;
  Expr sliceAlong(int64_t axis, Expr start, Expr size,
                  int64_t stride = 1) const;
  Expr pad(Expr padding, ArrayRef<Expr> low, ArrayRef<Expr> high) const;
  Expr padAlong(int64_t axis, Expr padding, Expr low, Expr high) const;
  Expr reverse(int64_t axis) const;
  Expr gather(Expr indices, int64_t axis, int64_t batchDims = 0) const;
  /// Gathers where `isValid` holds, and gives the scalar `otherwise` elsewhere.
  Expr gatherOr(Expr indices, int64_t axis, Expr isValid, Expr otherwise) const;
  Expr reduce(tg::Reduction kind, ArrayRef<int64_t> axes) const;
  Expr reduceAll(tg::Reduction kind) const;

private:
  Expr likeInteger(int64_t number) const;

  ExprBuilder *owner = nullptr;
  Value value;
};

/// Verifies and folds each op that it builds. After an error it goes on giving
/// ranked values and reports nothing more, so formulas need not check each
/// step.
class ExprBuilder {
public:
  /// Inserts before `anchor`, with its location.
  explicit ExprBuilder(Operation *anchor)
      : ops(anchor->getLoc(), anchor),
        alwaysRuns(
            !isa<tg::CaseOp, tg::IfOp, tg::WhileOp>(anchor->getParentOp())) {}

  template <typename Op, typename... Arguments>
  Expr create(Arguments &&...arguments) {
    return finish(Op::create(ops, std::forward<Arguments>(arguments)...));
  }

  Expr wrap(Value value) { return {*this, value}; }
  Expr scalar(TypedAttr value);
  Expr index(int64_t value) { return scalar(ops.getI64IntegerAttr(value)); }
  Expr boolean(bool value) { return scalar(ops.getBoolAttr(value)); }
  Expr iota(Expr size);
  /// A vector of `scalars`, cast to `dtype`.
  Expr stack(ArrayRef<Expr> scalars, Type dtype);
  Expr concat(ArrayRef<Expr> parts, int64_t axis);
  Expr product(ArrayRef<Expr> sizes);

  /// Applies `body` to the variables for as long as `condition` holds. Their
  /// first types are their shape invariants.
  Exprs loop(ArrayRef<Expr> variables,
             function_ref<Expr(ArrayRef<Expr>)> condition,
             function_ref<Exprs(ArrayRef<Expr>)> body);
  /// Runs just one of two formulas, which give tensors of the same rank.
  Expr branch(Expr condition, function_ref<Expr()> onTrue,
              function_ref<Expr()> onFalse);

  /// Fails the call unless `condition` holds, or the compilation if every call
  /// would fail. Each {} in `message` stands for the next integer of `values`.
  void check(Expr condition, const Twine &message, ArrayRef<Expr> values = {});

  /// Checks that all of the integers `values` are in [0, `limit`).
  void checkRange(Expr values, Expr limit, const Twine &what);

  /// Starts the error, unless there has been one.
  InFlightDiagnostic refuse();
  bool hasFailed() const { return isFailed; }

  ImplicitLocOpBuilder ops;

private:
  Expr finish(Operation *op);

  bool alwaysRuns;
  bool isFailed = false;
};

template <typename T>
concept Operand = std::same_as<T, Expr> || std::is_arithmetic_v<T>;

/// Two tensors, or a tensor and a number, which takes the tensor's type.
template <typename L, typename R>
concept Operands = Operand<L> && Operand<R> &&
                   (std::same_as<L, Expr> || std::same_as<R, Expr>);

template <typename L, typename R>
std::pair<Expr, Expr> unify(L lhs, R rhs) {
  if constexpr (std::same_as<L, Expr>)
    return {lhs, lhs.like(rhs)};
  else
    return {rhs.like(lhs), rhs};
}

template <typename Op>
Expr apply(Expr x) {
  return x.builder().create<Op>(Value(x));
}

template <typename Op, typename L, typename R>
Expr apply(L lhs, R rhs) {
  std::pair<Expr, Expr> both = unify(lhs, rhs);
  return both.first.builder().create<Op>(Value(both.first), Value(both.second));
}

template <tg::Predicate predicate, typename L, typename R>
Expr compare(L lhs, R rhs) {
  std::pair<Expr, Expr> both = unify(lhs, rhs);
  return both.first.builder().create<tg::CompareOp>(predicate, both.first,
                                                    both.second);
}

template <typename L, typename R>
Expr select(Expr condition, L onTrue, R onFalse) {
  std::pair<Expr, Expr> both = unify(onTrue, onFalse);
  return condition.builder().create<tg::SelectOp>(
      Value(condition), Value(both.first), Value(both.second));
}

inline Expr operator-(Expr x) { return apply<tg::NegOp>(x); }
inline Expr operator!(Expr x) { return apply<tg::NotOp>(x); }
inline Expr abs(Expr x) { return apply<tg::AbsOp>(x); }
inline Expr asinh(Expr x) { return apply<tg::AsinhOp>(x); }
inline Expr ceil(Expr x) { return apply<tg::CeilOp>(x); }
inline Expr cos(Expr x) { return apply<tg::CosOp>(x); }
inline Expr exp(Expr x) { return apply<tg::ExpOp>(x); }
inline Expr expm1(Expr x) { return apply<tg::Expm1Op>(x); }
inline Expr floor(Expr x) { return apply<tg::FloorOp>(x); }
inline Expr log(Expr x) { return apply<tg::LogOp>(x); }
inline Expr log1p(Expr x) { return apply<tg::Log1pOp>(x); }
inline Expr rsqrt(Expr x) { return apply<tg::RsqrtOp>(x); }
inline Expr sin(Expr x) { return apply<tg::SinOp>(x); }
inline Expr sqrt(Expr x) { return apply<tg::SqrtOp>(x); }

#define GRAFT_BINARY_FORMULA(name, function)                                   \
  template <typename L, typename R>                                            \
    requires Operands<L, R>                                                    \
  Expr name(L lhs, R rhs) {                                                    \
    return function(lhs, rhs);                                                 \
  }

GRAFT_BINARY_FORMULA(operator+, apply<tg::AddOp>)
GRAFT_BINARY_FORMULA(operator-, apply<tg::SubOp>)
GRAFT_BINARY_FORMULA(operator*, apply<tg::MulOp>)
GRAFT_BINARY_FORMULA(operator/, apply<tg::DivOp>)
GRAFT_BINARY_FORMULA(operator%, apply<tg::RemOp>)
GRAFT_BINARY_FORMULA(operator&, apply<tg::AndOp>)
GRAFT_BINARY_FORMULA(operator|, apply<tg::OrOp>)
GRAFT_BINARY_FORMULA(operator^, apply<tg::XorOp>)
GRAFT_BINARY_FORMULA(operator<<, apply<tg::ShiftLeftOp>)
GRAFT_BINARY_FORMULA(operator>>, apply<tg::ShiftRightOp>)
GRAFT_BINARY_FORMULA(atan2, apply<tg::Atan2Op>)
GRAFT_BINARY_FORMULA(floorDiv, apply<tg::FloorDivOp>)
GRAFT_BINARY_FORMULA(min, apply<tg::MinOp>)
GRAFT_BINARY_FORMULA(max, apply<tg::MaxOp>)
GRAFT_BINARY_FORMULA(equal, compare<tg::Predicate::eq>)
GRAFT_BINARY_FORMULA(notEqual, compare<tg::Predicate::ne>)
GRAFT_BINARY_FORMULA(operator<, compare<tg::Predicate::lt>)
GRAFT_BINARY_FORMULA(operator<=, compare<tg::Predicate::le>)
GRAFT_BINARY_FORMULA(operator>, compare<tg::Predicate::gt>)
GRAFT_BINARY_FORMULA(operator>=, compare<tg::Predicate::ge>)

#undef GRAFT_BINARY_FORMULA

/// The integer quotient, rounded up.
inline Expr ceilDiv(Expr x, Expr y) {
  return y.constant() == 1 ? x : -floorDiv(-x, y);
}

inline Expr isNan(Expr x) { return notEqual(x, x); }
inline Expr isInf(Expr x) {
  return equal(abs(x), std::numeric_limits<double>::infinity());
}
inline Expr isFinite(Expr x) {
  return abs(x) < std::numeric_limits<double>::infinity();
}

/// sqrt(x^2 + y^2), which overflows only if the result does.
Expr hypot(Expr x, Expr y);
/// The magnitude of a float, with the sign bit of another.
Expr copySign(Expr magnitude, Expr sign);

/// These take real numbers too.
inline Expr real(Expr z) { return z.isComplex() ? apply<tg::RealOp>(z) : z; }
Expr imag(Expr z);
Expr conj(Expr z);
inline Expr complex(Expr x, Expr y) { return apply<tg::ComplexOp>(x, y); }

} // namespace mlir::graft

#endif // GRAFT_DIALECT_TG_TRANSFORMS_EXPR_H
