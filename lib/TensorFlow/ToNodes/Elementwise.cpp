#include "Emitter.h"

namespace mlir::graft::tf {

/// The operands of `op`, which are broadcast first if a kernel could not.
static Exprs readOperands(Operation *op, Emitter &b) {
  Exprs operands = b.wrapAll(op->getOperands());
  int64_t rank = tg::getRank(op->getResult(0));
  if (rank <= kMaxBroadcastRank ||
      llvm::count_if(operands, std::mem_fn(&Expr::rank)) == 1)
    return operands;
  Exprs sizes(rank, b.index(1));
  for (Expr x : operands)
    for (auto [own, size] :
         llvm::zip_equal(x.sizes(), MutableArrayRef(sizes).take_back(x.rank())))
      size = select(equal(size, 1), own, size);
  for (Expr &x : operands)
    x = x.broadcastTo(sizes);
  return operands;
}

/// `op` as one node, which works in `dtype` if that is given.
static Expr emit(Operation *op, Emitter &b, StringRef opType, Type dtype = {}) {
  RankedTensorType type = tg::getTensorType(op->getResult(0));
  SmallVector<Value> inputs;
  for (Expr x : readOperands(op, b))
    inputs.push_back(dtype ? x.cast(dtype) : x);
  return b.node(opType, inputs, dtype ? type.clone(dtype) : type)
      .cast(type.getElementType());
}

static Type getDTypeOf(Operation *op) {
  return getElementTypeOrSelf(op->getOperand(0));
}

/// For a kernel that lacks the narrow floats.
static Expr emitWide(Operation *op, Emitter &b, StringRef opType) {
  Type dtype = getDTypeOf(op);
  return emit(op, b, opType, dtype.isF64() ? dtype : b.ops.getF32Type());
}

static Expr negate(tg::NegOp op, Emitter &b) {
  return getDTypeOf(op).isUnsignedInteger() ? 0 - b.wrap(op.getInput())
                                            : emit(op, b, "Neg");
}

static Expr absolute(tg::AbsOp op, Emitter &b) {
  return getDTypeOf(op).isUnsignedInteger() ? b.wrap(op.getInput())
                                            : emit(op, b, "Abs");
}

static Expr signum(tg::SignOp op, Emitter &b) {
  return getDTypeOf(op).isUnsignedInteger() ? min(b.wrap(op.getInput()), 1)
                                            : emit(op, b, "Sign");
}

static Expr divide(tg::DivOp op, Emitter &b) {
  return emit(op, b, getDTypeOf(op).isInteger() ? "TruncateDiv" : "RealDiv");
}

static Expr remainder(tg::RemOp op, Emitter &b) {
  Expr x = b.wrap(op.getLhs()), y = b.wrap(op.getRhs());
  return x.isFloat() ? emitWide(op, b, "TruncateMod") : x - x / y * y;
}

static Expr power(tg::PowOp op, Emitter &b) {
  return emit(op, b, "Pow",
              getDTypeOf(op).isUnsignedInteger() ? b.ops.getI64Type() : Type());
}

static Expr comparison(tg::CompareOp op, Emitter &b) {
  constexpr StringRef kOpTypes[] = {"Equal",     "NotEqual", "Less",
                                    "LessEqual", "Greater",  "GreaterEqual"};
  Exprs both = readOperands(op, b);
  return b.node(kOpTypes[static_cast<size_t>(op.getPredicate())],
                {toNumbers(both[0]), toNumbers(both[1])}, op.getType());
}

static Expr transform(tg::FFTOp op, Emitter &b) {
  Expr x = b.wrap(op.getInput()).cast(op.getType().getElementType());
  auto order = llvm::to_vector(llvm::seq(x.rank()));
  std::swap(order[op.getAxis()], order.back());
  return b.map("FFT", {x.transpose(order)}).transpose(order);
}

/// One node, whose type is `onBools` for bools if that is given.
template <typename Op>
static void addNode(ExportRules &rules, StringRef opType,
                    StringRef onBools = {}) {
  rules.add<Op>([=](Op op, Emitter &b) {
    bool isLogical = !onBools.empty() && getDTypeOf(op).isInteger(1);
    return emit(op, b, isLogical ? onBools : opType);
  });
}

void addElementwiseExports(ExportRules &rules) {
  rules.add(absolute);
  rules.add(comparison);
  rules.add(divide);
  rules.add(negate);
  rules.add(power);
  rules.add(remainder);
  rules.add(signum);
  rules.add(transform);
  rules.add<tg::CastOp>([](tg::CastOp op, Emitter &b) {
    return b.node("Cast", op.getInput(), op.getType());
  });
  rules.add<tg::LgammaOp>(
      [](Operation *op, Emitter &b) { return emitWide(op, b, "Lgamma"); });
  rules.add<tg::RoundOp>(
      [](Operation *op, Emitter &b) { return emitWide(op, b, "Rint"); });

  addNode<tg::AcosOp>(rules, "Acos");
  addNode<tg::AcoshOp>(rules, "Acosh");
  addNode<tg::AddOp>(rules, "AddV2");
  addNode<tg::AndOp>(rules, "BitwiseAnd", "LogicalAnd");
  addNode<tg::AsinOp>(rules, "Asin");
  addNode<tg::AsinhOp>(rules, "Asinh");
  addNode<tg::Atan2Op>(rules, "Atan2");
  addNode<tg::AtanOp>(rules, "Atan");
  addNode<tg::AtanhOp>(rules, "Atanh");
  addNode<tg::BitcastOp>(rules, "Bitcast");
  addNode<tg::CeilOp>(rules, "Ceil");
  addNode<tg::ComplexOp>(rules, "Complex");
  addNode<tg::CosOp>(rules, "Cos");
  addNode<tg::CoshOp>(rules, "Cosh");
  addNode<tg::ErfOp>(rules, "Erf");
  addNode<tg::ErfcOp>(rules, "Erfc");
  addNode<tg::ExpOp>(rules, "Exp");
  addNode<tg::Expm1Op>(rules, "Expm1");
  addNode<tg::FloorDivOp>(rules, "FloorDiv");
  addNode<tg::FloorModOp>(rules, "FloorMod");
  addNode<tg::FloorOp>(rules, "Floor");
  addNode<tg::ImagOp>(rules, "Imag");
  addNode<tg::Log1pOp>(rules, "Log1p");
  addNode<tg::LogOp>(rules, "Log");
  addNode<tg::MaxOp>(rules, "Maximum");
  addNode<tg::MinOp>(rules, "Minimum");
  addNode<tg::MulOp>(rules, "Mul");
  addNode<tg::NotOp>(rules, "Invert", "LogicalNot");
  addNode<tg::OrOp>(rules, "BitwiseOr", "LogicalOr");
  addNode<tg::RealOp>(rules, "Real");
  addNode<tg::RsqrtOp>(rules, "Rsqrt");
  addNode<tg::SelectOp>(rules, "SelectV2");
  addNode<tg::ShiftLeftOp>(rules, "LeftShift");
  addNode<tg::ShiftRightOp>(rules, "RightShift");
  addNode<tg::SigmoidOp>(rules, "Sigmoid");
  addNode<tg::SinOp>(rules, "Sin");
  addNode<tg::SinhOp>(rules, "Sinh");
  addNode<tg::SqrtOp>(rules, "Sqrt");
  addNode<tg::SubOp>(rules, "Sub");
  addNode<tg::TanOp>(rules, "Tan");
  addNode<tg::TanhOp>(rules, "Tanh");
  addNode<tg::XorOp>(rules, "BitwiseXor", "NotEqual");
}

} // namespace mlir::graft::tf
