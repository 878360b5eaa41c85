#include "graft/Dialect/TG/Transforms/Expr.h"

#include "graft/Dialect/TG/IR/Sizes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::graft {

static SmallVector<OpFoldResult> toMixed(ArrayRef<Expr> list) {
  return llvm::map_to_vector(list, [](Expr entry) -> OpFoldResult {
    std::optional<int64_t> constant = entry.constant();
    if (constant && ShapedType::isStatic(*constant))
      return entry.builder().ops.getI64IntegerAttr(*constant);
    return Value(entry);
  });
}

//===----------------------------------------------------------------------===//
// Expr
//===----------------------------------------------------------------------===//

std::optional<int64_t> Expr::constant() const {
  APInt bits;
  if (!matchPattern(value, m_ConstantInt(&bits)))
    return std::nullopt;
  return tg::isSigned(dtype()) ? bits.getSExtValue()
                               : static_cast<int64_t>(bits.getZExtValue());
}

Expr Expr::size(int64_t axis) const {
  return owner->create<tg::DimOp>(value, axis);
}

Exprs Expr::sizes() const {
  Exprs sizes;
  for (int64_t axis : llvm::seq(rank()))
    sizes.push_back(size(axis));
  return sizes;
}

Expr Expr::numElements() const { return owner->product(sizes()); }

Exprs Expr::elements() const {
  Exprs elements;
  for (int64_t offset : llvm::seq(tg::getTensorType(value).getNumElements()))
    elements.push_back(owner->wrap(
        tg::extractElement(owner->ops, owner->ops.getLoc(), value, offset)));
  return elements;
}

Expr Expr::like(double number) const {
  if (isFloat())
    return owner->scalar(FloatAttr::get(dtype(), number));
  if (auto type = dyn_cast<ComplexType>(dtype()))
    return owner->scalar(FloatAttr::get(type.getElementType(), number))
        .cast(type);
  owner->refuse() << "expected floats but got elements of type " << dtype();
  return likeInteger(0);
}

Expr Expr::likeInteger(int64_t number) const {
  if (isFloat() || isComplex())
    return like(static_cast<double>(number));
  APInt bits(dtype().getIntOrFloatBitWidth(), number, /*isSigned=*/true,
             /*implicitTrunc=*/true);
  return owner->scalar(IntegerAttr::get(dtype(), bits));
}

Expr Expr::cast(Type to) const { return owner->create<tg::CastOp>(value, to); }

Expr Expr::bitcast(Type to) const {
  return owner->create<tg::BitcastOp>(value, to);
}

Expr Expr::bits() const {
  unsigned width = real(*this).dtype().getIntOrFloatBitWidth();
  return bitcast(owner->ops.getIntegerType(width, /*isSigned=*/false));
}

Expr Expr::widen() const {
  bool isNarrow = dtype().isF16() || dtype().isBF16();
  return isNarrow ? cast(owner->ops.getF32Type()) : *this;
}

Expr Expr::reshape(ArrayRef<Expr> sizes) const {
  return owner->create<tg::ReshapeOp>(value, toMixed(sizes));
}

Expr Expr::broadcastTo(ArrayRef<Expr> sizes) const {
  return owner->create<tg::BroadcastToOp>(value, toMixed(sizes));
}

Expr Expr::loosen(ArrayRef<int64_t> axes) const {
  tg::Shape loose(shape());
  for (int64_t axis : axes)
    loose[axis] = ShapedType::kDynamic;
  return owner->create<tg::EnsureShapeOp>(RankedTensorType::get(loose, dtype()),
                                          value);
}

Expr Expr::transpose(ArrayRef<int64_t> permutation) const {
  return owner->create<tg::TransposeOp>(value, permutation);
}

Expr Expr::expand(ArrayRef<int64_t> axes) const {
  Exprs expanded = sizes();
  for (int64_t axis : axes)
    expanded.insert(expanded.begin() + axis, owner->index(1));
  return reshape(expanded);
}

Expr Expr::squeeze(ArrayRef<int64_t> axes) const {
  Exprs kept;
  for (int64_t axis : llvm::seq(rank()))
    if (!llvm::is_contained(axes, axis))
      kept.push_back(size(axis));
  return reshape(kept);
}

Expr Expr::reshapeAxes(int64_t first, int64_t count,
                       ArrayRef<Expr> replacement) const {
  Exprs all = sizes();
  all.insert(all.erase(all.begin() + first, all.begin() + first + count),
             replacement.begin(), replacement.end());
  return reshape(all);
}

Expr Expr::flatten(int64_t first, int64_t count) const {
  return reshapeAxes(first, count,
                     owner->product(ArrayRef(sizes()).slice(first, count)));
}

Expr Expr::alignTo(int64_t axis, int64_t rank) const {
  return expand(llvm::to_vector(llvm::seq<int64_t>(1, rank - axis)));
}

Expr Expr::slice(ArrayRef<Expr> starts, ArrayRef<Expr> sizes,
                 ArrayRef<Expr> strides) const {
  return owner->create<tg::SliceOp>(value, toMixed(starts), toMixed(sizes),
                                    toMixed(strides));
}

Expr Expr::sliceAlong(int64_t axis, Expr start, Expr size,
                      int64_t stride) const {
  Exprs starts(rank(), owner->index(0)), strides(rank(), owner->index(1));
  Exprs kept = sizes();
  starts[axis] = start;
  kept[axis] = size;
  strides[axis] = owner->index(stride);
  return slice(starts, kept, strides);
}

Expr Expr::pad(Expr padding, ArrayRef<Expr> low, ArrayRef<Expr> high) const {
  return owner->create<tg::PadOp>(value, Value(padding), toMixed(low),
                                  toMixed(high));
}

Expr Expr::padAlong(int64_t axis, Expr padding, Expr low, Expr high) const {
  Exprs lows(rank(), owner->index(0)), highs = lows;
  lows[axis] = low;
  highs[axis] = high;
  return pad(padding, lows, highs);
}

Expr Expr::reverse(int64_t axis) const {
  return sliceAlong(axis, size(axis) - 1, size(axis), /*stride=*/-1);
}

Expr Expr::gather(Expr indices, int64_t axis, int64_t batchDims) const {
  if (indices.dtype().isInteger(16))
    indices = indices.cast(owner->ops.getI32Type());
  return owner->create<tg::GatherOp>(value, Value(indices), axis, batchDims);
}

Expr Expr::gatherOr(Expr indices, int64_t axis, Expr isValid,
                    Expr otherwise) const {
  return padAlong(axis, otherwise, owner->index(0), owner->index(1))
      .gather(select(isValid, indices, size(axis)), axis);
}

Expr Expr::reduce(tg::Reduction kind, ArrayRef<int64_t> axes) const {
  return owner->create<tg::ReduceOp>(kind, value, axes);
}

Expr Expr::reduceAll(tg::Reduction kind) const {
  return reduce(kind, llvm::to_vector(llvm::seq(rank())));
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

Expr hypot(Expr x, Expr y) {
  // In this order, a tie sends the two gradients to different operands.
  Expr larger = max(abs(x), abs(y)), ratio = min(abs(y), abs(x)) / larger;
  return select(isInf(x) | isInf(y), std::numeric_limits<double>::infinity(),
                select(equal(larger, 0), 0, larger * sqrt(1 + ratio * ratio)));
}

Expr copySign(Expr magnitude, Expr sign) {
  return (abs(magnitude).bits() | (sign.bits() & sign.like(-0.0).bits()))
      .bitcast(magnitude.dtype());
}

Expr imag(Expr z) {
  return z.isComplex() ? apply<tg::ImagOp>(z)
                       : z.like(0).broadcastTo(z.sizes());
}

Expr conj(Expr z) { return z.isComplex() ? complex(real(z), -imag(z)) : z; }

//===----------------------------------------------------------------------===//
// ExprBuilder
//===----------------------------------------------------------------------===//

Expr ExprBuilder::finish(Operation *op) {
  isFailed = isFailed || failed(verify(op));
  SmallVector<Value> folded;
  if (isFailed || failed(ops.tryFold(op, folded)) || folded.empty())
    return wrap(op->getResult(0));
  op->erase();
  return wrap(folded.front());
}

Expr ExprBuilder::scalar(TypedAttr value) {
  auto type = RankedTensorType::get({}, value.getType());
  return wrap(tg::ConstantOp::create(
      ops, DenseElementsAttr::get(type, Attribute(value))));
}

Expr ExprBuilder::iota(Expr size) { return create<tg::IotaOp>(toMixed(size)); }

Expr ExprBuilder::concat(ArrayRef<Expr> parts, int64_t axis) {
  return create<tg::ConcatOp>(SmallVector<Value>(parts), axis);
}

Expr ExprBuilder::stack(ArrayRef<Expr> scalars, Type dtype) {
  if (scalars.empty())
    return index(0).cast(dtype).broadcastTo(index(0));
  Exprs parts;
  for (Expr scalar : scalars)
    parts.push_back(scalar.cast(dtype).expand(0));
  return concat(parts, 0);
}

Expr ExprBuilder::product(ArrayRef<Expr> sizes) {
  Expr known = index(1), unknown = known;
  for (Expr size : sizes) {
    Expr &factor = size.constant() ? known : unknown;
    factor = factor * size;
  }
  return known.constant() == 0 ? known : unknown * known;
}

Exprs ExprBuilder::loop(ArrayRef<Expr> variables,
                        function_ref<Expr(ArrayRef<Expr>)> condition,
                        function_ref<Exprs(ArrayRef<Expr>)> body) {
  auto wrapAll = [&](ValueRange values) {
    return llvm::map_to_vector<4>(values, [&](Value v) { return wrap(v); });
  };
  SmallVector<Value> inits(variables);
  auto op = tg::WhileOp::create(ops, TypeRange(inits), inits);
  OpBuilder::InsertionGuard guard(ops);
  llvm::SaveAndRestore nested(alwaysRuns, false);
  ops.setInsertionPointToEnd(op.getCondBlock());
  tg::ConditionOp::create(ops, condition(wrapAll(op.getCond().getArguments())));
  ops.setInsertionPointToEnd(op.getBodyBlock());
  Exprs next = body(wrapAll(op.getBody().getArguments()));
  tg::YieldOp::create(ops, SmallVector<Value>(ArrayRef(next)));
  return wrapAll(op.getResults());
}

Expr ExprBuilder::branch(Expr condition, function_ref<Expr()> onTrue,
                         function_ref<Expr()> onFalse) {
  if (std::optional<int64_t> holds = condition.constant())
    return *holds ? onTrue() : onFalse();
  // The result's type is known only once both sides are built.
  auto op = tg::IfOp::create(ops, ops.getNoneType(), condition);
  OpBuilder::InsertionGuard guard(ops);
  llvm::SaveAndRestore nested(alwaysRuns, false);
  auto build = [&](Block *block, function_ref<Expr()> formula) {
    ops.setInsertionPointToEnd(block);
    Value result = formula();
    tg::YieldOp::create(ops, result);
    return result.getType();
  };
  Type first = build(op.getThenBlock(), onTrue);
  op.getResult(0).setType(
      tg::joinTypes(first, build(op.getElseBlock(), onFalse)));
  return wrap(op.getResult(0));
}

/// `message` with its values filled in, as far as they are known.
static std::string fillIn(StringRef message, ArrayRef<Expr> values) {
  std::string text;
  for (Expr value : values) {
    auto [before, after] = message.split("{}");
    text += before;
    text += value.constant() ? std::to_string(*value.constant()) : "?";
    message = after;
  }
  return text + message.str();
}

void ExprBuilder::check(Expr condition, const Twine &message,
                        ArrayRef<Expr> values) {
  if (isFailed || condition.constant() == 1)
    return;
  if (alwaysRuns && condition.constant() == 0) {
    refuse() << fillIn(message.str(), values);
    return;
  }
  SmallVector<Value> integers;
  for (Expr value : values)
    integers.push_back(value.cast(ops.getI64Type()));
  tg::AssertOp::create(ops, condition, message.str(), integers);
}

void ExprBuilder::checkRange(Expr values, Expr limit, const Twine &what) {
  Expr least = values.reduceAll(tg::Reduction::min).cast(limit.dtype());
  Expr greatest = values.reduceAll(tg::Reduction::max).cast(limit.dtype());
  check(((least >= 0) & (greatest < limit)) | (least > greatest),
        what + " {} is not in [0, {})",
        {select(least < 0, least, greatest), limit});
}

InFlightDiagnostic ExprBuilder::refuse() {
  InFlightDiagnostic error = emitError(ops.getLoc());
  if (std::exchange(isFailed, true))
    error.abandon();
  return error;
}

} // namespace mlir::graft
