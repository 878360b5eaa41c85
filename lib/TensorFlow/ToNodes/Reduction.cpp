#include "Emitter.h"

#include "graft/Dialect/TG/Transforms/Patches.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::tf {

static Expr reduce(tg::ReduceOp op, Emitter &b) {
  constexpr StringRef kOpTypes[] = {"Sum", "Prod", "Min", "Max"};
  Expr x = b.wrap(op.getInput()).widen();
  StringRef opType = kOpTypes[static_cast<size_t>(op.getKind())];
  if (x.dtype().isInteger(1))
    opType = op.getKind() == Reduction::min ? "All" : "Any";
  return b.node(opType, {x, b.vector(op.getAxes())}, withDTypeOf(x, op))
      .cast(op.getType().getElementType());
}

/// TensorFlow has no running minimum or maximum. Each trip doubles how far back
/// an element has looked.
static Expr scanByDoubling(Reduction kind, Expr x, int64_t axis) {
  ExprBuilder &b = x.builder();
  Expr size = x.size(axis);
  auto step = [&](ArrayRef<Expr> state) {
    Expr reach = state[0], totals = state[1];
    Expr earlier = totals.gather(max(b.iota(size) - reach, 0), axis);
    Expr best =
        kind == Reduction::min ? min(totals, earlier) : max(totals, earlier);
    return Exprs{reach * 2, best.reshape(x.sizes())};
  };
  return b.loop(
      {b.index(1), x}, [&](ArrayRef<Expr> state) { return state[0] < size; },
      step)[1];
}

static Expr runningTotals(tg::ScanOp op, Emitter &b) {
  Expr x = toNumbers(b.wrap(op.getInput())).widen();
  Reduction kind = op.getKind();
  Expr totals = kind == Reduction::min || kind == Reduction::max
                    ? scanByDoubling(kind, x, op.getAxis())
                    : b.map(kind == Reduction::sum ? "Cumsum" : "Cumprod",
                            {x, b.index(op.getAxis())});
  return totals.cast(op.getType().getElementType());
}

static Expr argReduce(tg::ArgReduceOp op, Emitter &b) {
  return b.node(op.getKind() == Reduction::min ? "ArgMin" : "ArgMax",
                {op.getInput(), b.index(op.getAxis())}, op.getType());
}

static bool isFiniteConstant(Value value) {
  APFloat number(0.0);
  return matchPattern(value, m_ConstantFloat(&number)) && number.isFinite();
}

/// Whether `value` is plainly free of NaN and of minus infinity, which MaxPool
/// would turn into the lowest finite number.
static bool isBoundedBelow(Value value) {
  if (auto pad = value.getDefiningOp<tg::PadOp>())
    return isFiniteConstant(pad.getPaddingValue()) &&
           isBoundedBelow(pad.getInput());
  auto choice = value.getDefiningOp<tg::SelectOp>();
  auto test = choice ? choice.getCondition().getDefiningOp<tg::CompareOp>()
                     : tg::CompareOp();
  return test && test.getPredicate() == tg::Predicate::gt &&
         test.getLhs() == choice.getOnTrue() &&
         isFiniteConstant(choice.getOnFalse());
}

static bool isMaxPool(tg::ReduceWindowOp op) {
  auto isSpatial = [](ArrayRef<int64_t> list) {
    return list.size() == 4 && list.front() == 1 && list.back() == 1;
  };
  return op.getKind() == Reduction::max && isSpatial(op.getWindow()) &&
         isSpatial(op.getStrides()) && isBoundedBelow(op.getInput());
}

static Expr reduceWindows(tg::ReduceWindowOp op, Emitter &b) {
  Expr x = b.wrap(op.getInput()).widen();
  Type dtype = op.getType().getElementType();
  if (isMaxPool(op))
    return b
        .node("MaxPool", {x}, withDTypeOf(x, op),
              {{"ksize", b.ops.getI64ArrayAttr(op.getWindow())},
               {"strides", b.ops.getI64ArrayAttr(op.getStrides())},
               {"padding", b.ops.getStringAttr("VALID")}})
        .cast(dtype);
  for (auto [axis, window, stride] :
       llvm::zip_equal(llvm::seq(x.rank()), op.getWindow(), op.getStrides())) {
    if (window == 1 && stride == 1)
      continue;
    Slide slide{x.size(axis),    b.index(0), b.index(0),
                b.index(window), stride,     1};
    Expr starts = b.iota(slide.count()).expand(1) * stride;
    x = x.gather(starts + b.iota(slide.taps), axis)
            .reduce(op.getKind(), axis + 1);
  }
  return x.cast(dtype);
}

void addReductionExports(ExportRules &rules) {
  rules.add(argReduce);
  rules.add(reduce);
  rules.add(reduceWindows);
  rules.add(runningTotals);
}

} // namespace mlir::graft::tf
