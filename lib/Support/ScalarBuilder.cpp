#include "graft/Support/ScalarBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::graft {

Int Int::like(int64_t constant) const {
  return builder->integer(value.getType(), constant);
}

#define GRAFT_INT_BINARY(name, Op)                                             \
  Int Int::name(Value rhs) const {                                             \
    return {*builder, builder->createOrFold<arith::Op>(value, rhs)};           \
  }
GRAFT_INT_BINARY(operator+, AddIOp)
GRAFT_INT_BINARY(operator-, SubIOp)
GRAFT_INT_BINARY(operator*, MulIOp)
GRAFT_INT_BINARY(operator/, DivUIOp)
GRAFT_INT_BINARY(operator%, RemUIOp)
GRAFT_INT_BINARY(operator&, AndIOp)
GRAFT_INT_BINARY(operator|, OrIOp)
GRAFT_INT_BINARY(operator^, XOrIOp)
GRAFT_INT_BINARY(operator<<, ShLIOp)
GRAFT_INT_BINARY(operator>>, ShRSIOp)
GRAFT_INT_BINARY(min, MinSIOp)
GRAFT_INT_BINARY(max, MaxSIOp)
#undef GRAFT_INT_BINARY

#define GRAFT_INT_COMPARISON(name, predicate)                                  \
  Int Int::name(Value rhs) const {                                             \
    return {*builder, builder->createOrFold<arith::CmpIOp>(                    \
                          arith::CmpIPredicate::predicate, value, rhs)};       \
  }
GRAFT_INT_COMPARISON(operator<, slt)
GRAFT_INT_COMPARISON(operator<=, sle)
GRAFT_INT_COMPARISON(operator>, sgt)
GRAFT_INT_COMPARISON(operator>=, sge)
GRAFT_INT_COMPARISON(equals, eq)
GRAFT_INT_COMPARISON(differs, ne)
#undef GRAFT_INT_COMPARISON

Int Int::ceilDiv(Value rhs) const {
  return (*this + ((*builder)(rhs)-1)) / rhs;
}

Int ScalarBuilder::integer(Type type, int64_t value) {
  return {*this, arith::ConstantOp::create(*this, getIntegerAttr(type, value))};
}

Value ScalarBuilder::real(Type type, double value) {
  return arith::ConstantOp::create(*this, getFloatAttr(type, value));
}

Value ScalarBuilder::zero(Type type) {
  return arith::ConstantOp::create(*this, getZeroAttr(type));
}

Int ScalarBuilder::convert(Value value, Type type) {
  Type from = value.getType();
  if (from == type)
    return {*this, value};
  if (from.isIndex() || type.isIndex())
    return {*this, createOrFold<arith::IndexCastOp>(type, value)};
  if (from.getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return {*this, createOrFold<arith::ExtSIOp>(type, value)};
  return {*this, createOrFold<arith::TruncIOp>(type, value)};
}

Value ScalarBuilder::select(Value condition, Value onTrue, Value onFalse) {
  return createOrFold<arith::SelectOp>(condition, onTrue, onFalse);
}

Int ScalarBuilder::product(ValueRange sizes) {
  Int result = index(1);
  for (Value size : sizes)
    result = result * size;
  return result;
}

Int ScalarBuilder::linearize(ValueRange indices, ValueRange sizes) {
  Int offset = index(0);
  for (auto [position, size] : llvm::zip_equal(indices, sizes))
    offset = offset * size + position;
  return offset;
}

Values ScalarBuilder::delinearize(Value offset, ValueRange sizes) {
  Values indices(sizes.size());
  Int rest(*this, offset);
  for (size_t axis = sizes.size(); axis-- > 1;) {
    indices[axis] = rest % sizes[axis];
    rest = rest / sizes[axis];
  }
  if (!indices.empty())
    indices.front() = rest;
  return indices;
}

Values ScalarBuilder::loop(Value begin, Value end, Value step, ValueRange state,
                           function_ref<Values(Int, ValueRange)> body) {
  if (isSameSize(begin, end))
    return state;
  auto op = scf::ForOp::create(*this, begin, end, step, state,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(op.getBody());
  Values next = body({*this, op.getInductionVar()}, op.getRegionIterArgs());
  scf::YieldOp::create(*this, next);
  return op.getResults();
}

void ScalarBuilder::loop(Value begin, Value end, Value step,
                         function_ref<void(Int)> body) {
  loop(begin, end, step, {}, [&](Int position, ValueRange) {
    body(position);
    return Values();
  });
}

Values
ScalarBuilder::loopNest(ValueRange extents, ValueRange state,
                        function_ref<Values(ValueRange, ValueRange)> body) {
  if (extents.empty())
    return body({}, state);
  return loop(index(0), extents.front(), index(1), state,
              [&](Int outer, ValueRange outerState) {
                return loopNest(extents.drop_front(), outerState,
                                [&](ValueRange inner, ValueRange innerState) {
                                  Values indices{outer};
                                  llvm::append_range(indices, inner);
                                  return body(indices, innerState);
                                });
              });
}

Values ScalarBuilder::loopWhile(ValueRange state,
                                function_ref<Value(ValueRange)> condition,
                                function_ref<Values(ValueRange)> body) {
  SmallVector<Type> types(state.getTypes());
  SmallVector<Location> locations(types.size(), getLoc());
  auto op = scf::WhileOp::create(*this, types, state);
  InsertionGuard guard(*this);
  ValueRange before =
      createBlock(&op.getBefore(), {}, types, locations)->getArguments();
  scf::ConditionOp::create(*this, condition(before), before);
  ValueRange after =
      createBlock(&op.getAfter(), {}, types, locations)->getArguments();
  scf::YieldOp::create(*this, body(after));
  return op.getResults();
}

Values ScalarBuilder::branch(Value condition, function_ref<Values()> onTrue,
                             function_ref<Values()> onFalse) {
  if (std::optional<int64_t> known = getConstant(condition))
    return *known ? onTrue() : onFalse();

  // The result types are known only once a side has been emitted.
  auto draft = scf::IfOp::create(*this, TypeRange(), condition,
                                 /*addThenBlock=*/true, /*addElseBlock=*/true);
  setInsertionPointToEnd(draft.thenBlock());
  scf::YieldOp::create(*this, onTrue());
  setInsertionPointToEnd(draft.elseBlock());
  scf::YieldOp::create(*this, onFalse());

  setInsertionPointAfter(draft);
  auto op =
      scf::IfOp::create(*this, draft.thenYield().getOperandTypes(), condition,
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  op.getThenRegion().takeBody(draft.getThenRegion());
  op.getElseRegion().takeBody(draft.getElseRegion());
  draft.erase();
  return op.getResults();
}

void ScalarBuilder::when(Value condition, function_ref<void()> body) {
  branch(
      condition,
      [&] {
        body();
        return Values();
      },
      [] { return Values(); });
}

std::optional<int64_t> getConstant(Value value) {
  return getConstantIntValue(value);
}

std::optional<int64_t> getConstantProduct(ValueRange sizes) {
  int64_t product = 1;
  for (Value size : sizes) {
    std::optional<int64_t> known = getConstant(size);
    if (!known || *known < 0 || llvm::MulOverflow(product, *known, product))
      return std::nullopt;
  }
  return product;
}

bool isSameSize(Value lhs, Value rhs) {
  return isEqualConstantIntOrValue(lhs, rhs);
}

} // namespace mlir::graft
