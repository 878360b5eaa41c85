#include "IntegerRanges.h"
#include "graft/Dialect/TG/Transforms/Expr.h"
#include "graft/Dialect/TG/Transforms/Passes.h"

namespace mlir::graft::tg {

#define GEN_PASS_DEF_NARROWINT64PASS
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

namespace {

void checkInput(Value input, StringRef name) {
  ExprBuilder b(&input.getParentBlock()->front());
  b.ops.setLoc(input.getLoc());
  Expr x = b.wrap(input);
  Expr least = x.reduceAll(Reduction::min),
       greatest = x.reduceAll(Reduction::max);
  // After the last value, any braces in the name are just text.
  b.check((least >= INT32_MIN) & (greatest <= INT32_MAX),
          "{} does not fit in 32 bits, as --narrow-int64 needs of input '" +
              name + "'",
          select(least < INT32_MIN, least, greatest));
}

void checkSizes(Operation *op) {
  ExprBuilder b(op->getNextNode());
  b.ops.setLoc(op->getLoc());
  for (Expr size : b.wrap(getMeasured(op)).sizes())
    b.check(size <= INT32_MAX, "the size {} is too large for --narrow-int64",
            size);
}

class Narrowing {
public:
  Narrowing(func::FuncOp function, ArrayRef<Value> inputs)
      : function(function), ranges(function, inputs),
        int32(IntegerType::get(function.getContext(), 32)) {}

  void run(Findings &findings) {
    function.walk([&](Operation *op) { choose(op, findings); });
    SetVector<Operation *> measurements = findMeasurements();
    function.walk([&](Operation *op) { saturateBound(op); });
    retype(
        function,
        [&](Value result) {
          return holdsInt64(result) && narrowed.contains(result) ? int32
                                                                 : Type();
        },
        [&](OpOperand &operand) -> Type {
          Operation *op = operand.getOwner();
          if (!holdsInt64(operand.get()))
            return {};
          if (isData(operand))
            return op->getNumResults() == 1 &&
                           narrowed.contains(op->getResult(0))
                       ? int32
                       : Type();
          bool isIndex = isa<GatherOp, ScatterOp>(op);
          return isIndex && narrowed.contains(getVariable(operand.get()))
                     ? int32
                     : Type();
        });
    llvm::for_each(measurements, checkSizes);
  }

private:
  /// A constant bound of `min` or `max` may be as far off as it likes.
  static bool isBound(OpOperand &operand) {
    auto constant = operand.get().getDefiningOp<ConstantOp>();
    return isa<MaxOp, MinOp>(operand.getOwner()) && constant &&
           isa<DenseElementsAttr>(constant.getValue());
  }

  /// Why `result` must stay wide, or "".
  StringRef whyWide(OpResult result) const {
    Operation *op = result.getOwner();
    if (holdsInt64(result) && !ranges.fitsInt32(result))
      return "its result may not fit in 32 bits";
    if (op->getNumRegions() > 0 || isa<CastOp>(op))
      return "";
    if (!onlyMoves(op) &&
        !isa<AbsOp, AddOp, CompareOp, DivOp, FloorDivOp, FloorModOp, MaxOp,
             MinOp, MulOp, NegOp, ReduceOp, RemOp, SelectOp, SignOp, SubOp>(op))
      return "it has no 32-bit form";
    for (OpOperand &operand : op->getOpOperands())
      if (isData(operand) && !ranges.fitsInt32(operand.get()) &&
          !isBound(operand))
        return "an operand may not fit in 32 bits";
    return "";
  }

  /// Scalars are sizes and counters in the host's registers, and stay.
  void choose(Operation *op, Findings &findings) {
    for (OpResult result : op->getResults()) {
      bool comparesInt64 = isa<CompareOp>(op) && holdsInt64(op->getOperand(0));
      auto type = dyn_cast<RankedTensorType>(result.getType());
      if (!(holdsInt64(result) || comparesInt64) || isa<ConstantOp>(op) ||
          !type || type.getRank() == 0)
        continue;
      if (StringRef reason = whyWide(result); !reason.empty()) {
        findings.left(op, reason);
        continue;
      }
      narrowed.insert(result);
      findings.converted();
    }
  }

  /// The sizes and positions that some narrowed value is computed from.
  SetVector<Operation *> findMeasurements() const {
    SetVector<Operation *> measurements;
    SetVector<Value> sources(narrowed.begin(), narrowed.end());
    for (size_t next = 0; next < sources.size(); ++next) {
      auto result = dyn_cast<OpResult>(getVariable(sources[next]));
      if (!result)
        continue;
      Operation *op = result.getOwner();
      if (getMeasured(op)) {
        measurements.insert(op);
        continue;
      }
      for (OpOperand *sender : getSenders(result))
        sources.insert(sender->get());
      for (OpOperand &operand : op->getOpOperands())
        if (isData(operand) && holdsInt64(operand.get()))
          sources.insert(operand.get());
    }
    return measurements;
  }

  void saturateBound(Operation *op) const {
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isBound(operand) || !narrowed.contains(op->getResult(0)))
        continue;
      auto bound = cast<DenseElementsAttr>(
          operand.get().getDefiningOp<ConstantOp>().getValue());
      ImplicitLocOpBuilder b(op->getLoc(), op);
      operand.set(ConstantOp::create(
          b, bound.mapValues(bound.getElementType(), [](const APInt &element) {
            return element.truncSSat(32).sext(64);
          })));
    }
  }

  func::FuncOp function;
  IntegerRanges ranges;
  Type int32;
  SetVector<Value> narrowed;
};

struct NarrowInt64 : impl::NarrowInt64PassBase<NarrowInt64> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    // A variable holds what the graph computed, which no caller can answer for.
    SmallVector<Value> inputs;
    for (BlockArgument argument : function.getArguments())
      if (holdsInt64(argument) && isa<RankedTensorType>(argument.getType()) &&
          !function.getArgAttr(argument.getArgNumber(), "tg.variable"))
        inputs.push_back(argument);
    Findings findings;
    Narrowing(function, inputs).run(findings);
    for (Value input : llvm::reverse(inputs)) {
      unsigned number = cast<BlockArgument>(input).getArgNumber();
      auto name = function.getArgAttrOfType<StringAttr>(number, "tg.name");
      checkInput(input, name ? name.str() : "input" + std::to_string(number));
    }
    if (report)
      findings.report(function, "now use int32");
  }
};

} // namespace
} // namespace mlir::graft::tg
