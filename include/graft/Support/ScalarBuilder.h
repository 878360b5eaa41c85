// Lets the code that emits sizes, indices and loops read like the code it
// emits.

#ifndef GRAFT_SUPPORT_SCALARBUILDER_H
#define GRAFT_SUPPORT_SCALARBUILDER_H

#include "mlir/IR/Builders.h"

#include <optional>

namespace mlir::graft {

class ScalarBuilder;

/// An integer or index value whose operators emit folded `arith` ops at the
/// builder's insertion point. Comparisons and `>>` are signed. `/` and `%` are
/// for operands that are not negative.
class Int {
public:
  Int(ScalarBuilder &builder, Value value) : builder(&builder), value(value) {}
  operator Value() const { return value; }

  /// A constant of the same type.
  Int like(int64_t constant) const;

#define GRAFT_INT_METHOD(name)                                                 \
  Int name(Value rhs) const;                                                   \
  Int name(int64_t rhs) const { return name(like(rhs)); }
  GRAFT_INT_METHOD(operator+)
  GRAFT_INT_METHOD(operator-)
  GRAFT_INT_METHOD(operator*)
  GRAFT_INT_METHOD(operator/)
  GRAFT_INT_METHOD(operator%)
  GRAFT_INT_METHOD(operator&)
  GRAFT_INT_METHOD(operator|)
  GRAFT_INT_METHOD(operator^)
  GRAFT_INT_METHOD(operator<<)
  GRAFT_INT_METHOD(operator>>)
  GRAFT_INT_METHOD(operator<)
  GRAFT_INT_METHOD(operator<=)
  GRAFT_INT_METHOD(operator>)
  GRAFT_INT_METHOD(operator>=)
  GRAFT_INT_METHOD(equals)
  GRAFT_INT_METHOD(differs)
  GRAFT_INT_METHOD(min)
  GRAFT_INT_METHOD(max)
  GRAFT_INT_METHOD(ceilDiv)
#undef GRAFT_INT_METHOD

private:
  ScalarBuilder *builder;
  Value value;
};

using Values = SmallVector<Value>;

class ScalarBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `op`, at its location.
  explicit ScalarBuilder(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Int operator()(Value value) { return {*this, value}; }
  Int index(int64_t value) { return integer(getIndexType(), value); }
  Int integer(Type type, int64_t value);
  Int boolean(bool value) { return integer(getI1Type(), value ? 1 : 0); }
  Value real(Type type, double value);
  Value zero(Type type);

  /// Converts between index and integer types, keeping the sign.
  Int convert(Value value, Type type);
  Int toIndex(Value value) { return convert(value, getIndexType()); }
  Int toI64(Value value) { return convert(value, getI64Type()); }

  Value select(Value condition, Value onTrue, Value onFalse);
  Int product(ValueRange sizes);
  /// The row-major offset of `indices` within `sizes`, and the reverse.
  Int linearize(ValueRange indices, ValueRange sizes);
  Values delinearize(Value offset, ValueRange sizes);

  /// Emits `scf.for`. `body` maps the index and the state to the next state.
  Values loop(Value begin, Value end, Value step, ValueRange state,
              function_ref<Values(Int, ValueRange)> body);
  void loop(Value begin, Value end, Value step, function_ref<void(Int)> body);
  /// Emits one loop from zero for each of `extents`.
  Values loopNest(ValueRange extents, ValueRange state,
                  function_ref<Values(ValueRange, ValueRange)> body);

  /// Emits `scf.while`.
  Values loopWhile(ValueRange state, function_ref<Value(ValueRange)> condition,
                   function_ref<Values(ValueRange)> body);

  /// Emits `scf.if`, or just one side if the condition is a constant.
  Values branch(Value condition, function_ref<Values()> onTrue,
                function_ref<Values()> onFalse);
  void when(Value condition, function_ref<void()> body);
};

/// The value of an integer constant.
std::optional<int64_t> getConstant(Value value);

/// The product of `sizes` if all are constants that are not negative.
std::optional<int64_t> getConstantProduct(ValueRange sizes);

/// Whether two sizes are known to be equal.
bool isSameSize(Value lhs, Value rhs);

} // namespace mlir::graft

#endif // GRAFT_SUPPORT_SCALARBUILDER_H
