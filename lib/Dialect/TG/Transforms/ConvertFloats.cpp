#include "FloatNeeds.h"
#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "graft/Support/Storage.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

namespace mlir::graft::tg {

#define GEN_PASS_DEF_CONVERTFLOATSPASS
#include "graft/Dialect/TG/Transforms/Passes.h.inc"

namespace {

/// Smaller constants stay, and each of their casts folds, so that wide users
/// get all their digits.
constexpr int64_t maxFoldedElements = 4096;

ElementsAttr convertElements(ElementsAttr constant, FloatType target) {
  size_t width = getStorageBytes(target);
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
      constant.getNumElements() * width, alignof(uint64_t));
  char *next = blob.getMutableData().data();
  forEachFloat(constant, [&](APFloat number) {
    bool isInexact = false;
    number.convert(target.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &isInexact);
    uint64_t bits = number.bitcastToAPInt().getZExtValue();
    std::memcpy(next, &bits, width);
    next += width;
  });
  return DenseResourceElementsAttr::get(constant.getShapedType().clone(target),
                                        "converted", std::move(blob));
}

class Conversion {
public:
  Conversion(func::FuncOp function, FloatType target, const llvm::Regex *exempt)
      : function(function), target(target), exempt(exempt),
        needs(function, target, [&](Operation *op) { return whyPinned(op); }) {}

  void run(Findings &findings) {
    function.walk([&](Operation *op) { record(op, findings); });
    SmallVector<ConstantOp> weights;
    retype(
        function,
        [&](Value result) -> Type {
          auto constant = result.getDefiningOp<ConstantOp>();
          if (!holdsFloats(result) ||
              !whyPinned(result.getDefiningOp()).empty() ||
              (constant && !isWeight(constant)))
            return {};
          if (constant)
            weights.push_back(constant);
          return getType(result, needs.get(result).width);
        },
        [&](OpOperand &operand) -> Type {
          Operation *op = operand.getOwner();
          if (!holdsFloats(operand.get()) || !whyPinned(op).empty())
            return {};
          return getType(operand.get(), getNeed(op).width);
        });
    for (ConstantOp weight : weights)
      weight.setValueAttr(convertElements(weight.getValue(), target));
  }

private:
  StringRef whyPinned(Operation *op) const {
    if (exempt && exempt->match(getNodeName(op->getLoc())))
      return "its name is exempt";
    if (op->getNumRegions() > 0 || isa<YieldOp>(op))
      return "";
    if (isa<BitcastOp, SuppressOp>(op))
      return "it depends on exact bits";
    if (isa<func::ReturnOp, AssertOp>(op))
      return "users see it";
    for (Type type : llvm::concat<Type>(TypeRange(op->getOperandTypes()),
                                        TypeRange(op->getResultTypes()))) {
      if (!isa<TensorType>(type))
        return "lists keep their element type";
      if (isa<ComplexType>(getElementTypeOrSelf(type)))
        return "complex numbers keep their type";
    }
    return "";
  }

  bool isWeight(ConstantOp op) const {
    return needs.get(op).width == Width::Any && !op.getValue().isSplat() &&
           op.getValue().getElementType() != target &&
           op.getValue().getNumElements() > maxFoldedElements &&
           llvm::all_of(op->getUsers(), [&](Operation *user) {
             return whyPinned(user).empty();
           });
  }

  /// That of its first result, or else of its neediest operand.
  Need getNeed(Operation *op) const {
    if (op->getNumResults() > 0 && holdsFloats(op->getResult(0)))
      return needs.get(op->getResult(0));
    Need most;
    for (Value operand : op->getOperands())
      if (needs.get(operand).width > most.width)
        most = needs.get(operand);
    return most;
  }

  FloatType getType(Value value, Width width) const {
    FloatType wide =
        isNarrowFloat(target) ? Float32Type::get(target.getContext()) : target;
    if (width == Width::Any || width == Width::Wide)
      return width == Width::Any ? target : wide;
    auto own = cast<FloatType>(getElementTypeOrSelf(value));
    return own.getWidth() > wide.getWidth() ? own : wide;
  }

  void record(Operation *op, Findings &findings) const {
    if (op->getNumResults() == 0 || !holdsFloats(op->getResult(0)) ||
        op->getNumRegions() > 0)
      return;
    Value result = op->getResult(0);
    Need need = needs.get(result);
    if (getElementTypeOrSelf(result) == target)
      return;
    if (whyPinned(op).empty() && getType(result, need.width) == target)
      findings.converted();
    else
      findings.left(op, need.reason);
  }

  func::FuncOp function;
  FloatType target;
  const llvm::Regex *exempt;
  FloatNeeds needs;
};

struct ConvertFloats : impl::ConvertFloatsPassBase<ConvertFloats> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    Builder b(&getContext());
    auto target = llvm::StringSwitch<FloatType>(type.getValue())
                      .Case("float16", b.getF16Type())
                      .Case("bfloat16", b.getBF16Type())
                      .Case("float32", b.getF32Type())
                      .Case("float64", b.getF64Type())
                      .Default({});
    if (!target) {
      emitError(function.getLoc())
          << "'" << type << "' is not float16, bfloat16, float32 or float64";
      return signalPassFailure();
    }
    llvm::Regex pattern(exempt.getValue());
    if (std::string problem; !exempt.empty() && !pattern.isValid(problem)) {
      emitError(function.getLoc())
          << "'" << exempt << "' is not a regular expression: " << problem;
      return signalPassFailure();
    }
    Findings findings;
    Conversion(function, target, exempt.empty() ? nullptr : &pattern)
        .run(findings);
    if (report)
      findings.report(function, "now use " + type);
  }
};

} // namespace
} // namespace mlir::graft::tg
