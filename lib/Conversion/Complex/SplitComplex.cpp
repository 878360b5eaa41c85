#include "Parts.h"
#include "graft/Conversion/Passes.h"
#include "graft/Kernels/IR/EntryAttrs.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

#include <complex>
#include <variant>

namespace mlir::graft {

#define GEN_PASS_DEF_SPLITCOMPLEXPASS
#include "graft/Conversion/Passes.h.inc"

namespace {

bool holdsComplex(Type type) {
  return type.walk([](ComplexType) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

bool isComplex(Value value) { return holdsComplex(value.getType()); }

bool touchesComplex(Operation *op) {
  return llvm::any_of(op->getOperands(), isComplex) ||
         llvm::any_of(op->getResults(), isComplex);
}

Type getPartType(Type type) {
  return type.replace(
      [](ComplexType complex) { return complex.getElementType(); });
}

RankedTensorType getPairsType(Type type) {
  auto part = cast<RankedTensorType>(getPartType(type));
  tg::Shape shape(part.getShape());
  shape.push_back(2);
  return part.clone(shape);
}

/// Whether `op` does to each part what it does to a real tensor.
bool keepsPartsApart(Operation *op) {
  using namespace tg;
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduce.getKind() == Reduction::sum;
  if (auto scan = dyn_cast<ScanOp>(op))
    return scan.getKind() == Reduction::sum;
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scatter.getKind() != Reduction::prod;
  return isa<AddOp, BroadcastToOp, ConcatOp, DimOp, EnsureShapeOp, GatherOp,
             NegOp, PadOp, ReshapeOp, SelectOp, SliceOp, SubOp, TransposeOp>(
      op);
}

using Function = Parts (*)(Parts);

/// Null unless `op` is a function of one complex number.
Function getFunction(Operation *op) {
  using namespace tg;
  return TypeSwitch<Operation *, Function>(op)
      .Case([](AcosOp) -> Function { return acos; })
      .Case([](AcoshOp) -> Function { return acosh; })
      .Case([](AsinOp) -> Function { return asin; })
      .Case([](AsinhOp) -> Function { return asinh; })
      .Case([](AtanOp) -> Function { return atan; })
      .Case([](AtanhOp) -> Function { return atanh; })
      .Case([](CosOp) -> Function { return cos; })
      .Case([](CoshOp) -> Function { return cosh; })
      .Case([](ExpOp) -> Function { return exp; })
      .Case([](Expm1Op) -> Function { return expm1; })
      .Case([](LogOp) -> Function { return log; })
      .Case([](Log1pOp) -> Function { return log1p; })
      .Case([](RsqrtOp) -> Function { return rsqrt; })
      .Case([](SigmoidOp) -> Function { return sigmoid; })
      .Case([](SinOp) -> Function { return sin; })
      .Case([](SinhOp) -> Function { return sinh; })
      .Case([](SqrtOp) -> Function { return sqrt; })
      .Case([](TanOp) -> Function { return tan; })
      .Case([](TanhOp) -> Function { return tanh; })
      .Default([](Operation *) { return nullptr; });
}

/// Keeps the pairs where they are, so that large weights are not copied.
Parts splitConstant(ExprBuilder &b, ElementsAttr value) {
  if (auto splat = dyn_cast<SplatElementsAttr>(value)) {
    auto type = cast<ShapedType>(getPartType(value.getType()));
    auto number = splat.getSplatValue<std::complex<APFloat>>();
    auto fill = [&](const APFloat &part) {
      return b.create<tg::ConstantOp>(DenseElementsAttr::get(type, part));
    };
    return {fill(number.real()), fill(number.imag())};
  }
  RankedTensorType type = getPairsType(value.getType());
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    value = DenseElementsAttr::getFromRawBuffer(type, dense.getRawData());
  else
    value = DenseResourceElementsAttr::get(
        type, cast<DenseResourceElementsAttr>(value).getRawHandle());
  return Parts::fromPairs(b.create<tg::ConstantOp>(value));
}

/// Writes the real ops beside the complex ones, which it erases at the end.
class Splitter {
public:
  LogicalResult split(func::FuncOp function) {
    Block &entry = function.front();
    ExprBuilder b(&entry.front());
    for (BlockArgument argument : getComplexArguments(entry)) {
      Value pairs = entry.insertArgument(argument.getArgNumber(),
                                         getPairsType(argument.getType()),
                                         argument.getLoc());
      set(argument, Parts::fromPairs(b.wrap(pairs)));
    }
    if (failed(splitBlock(entry)))
      return failure();

    for (Operation *op : llvm::reverse(replacedOps))
      op->erase();
    for (BlockArgument argument : replacedArguments)
      argument.getOwner()->eraseArgument(argument.getArgNumber());
    function->setAttr(signatureAttrName, function.getFunctionTypeAttr());
    function.setType(b.ops.getFunctionType(
        entry.getArgumentTypes(), entry.getTerminator()->getOperandTypes()));
    return success();
  }

private:
  Parts get(ExprBuilder &b, Value whole) const {
    auto [re, im] = parts.at(whole);
    return {b.wrap(re), b.wrap(im)};
  }

  void set(Value whole, Parts z) { parts[whole] = {z.re, z.im}; }

  /// For parts that cross a region's edge, and so each have sizes of their own.
  /// Shared sizes tell later phases that nothing broadcasts.
  void receive(ExprBuilder &b, Value whole, Value re, Value im) {
    if (isa<RankedTensorType>(re.getType()))
      im = b.wrap(im).reshape(b.wrap(re).sizes());
    parts[whole] = {re, im};
  }

  /// The caller must give each of them parts.
  SmallVector<BlockArgument> getComplexArguments(Block &block) {
    auto arguments = llvm::filter_to_vector(block.getArguments(), isComplex);
    llvm::append_range(replacedArguments, arguments);
    return arguments;
  }

  /// `values`, with both parts in the place of each complex one.
  SmallVector<Value> flatten(ValueRange values) const {
    SmallVector<Value> flat;
    for (Value value : values) {
      if (isComplex(value))
        llvm::append_range(flat, parts.at(value));
      else
        flat.push_back(value);
    }
    return flat;
  }

  LogicalResult splitBlock(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (op.getNumRegions() > 0) {
        if (failed(splitControlFlow(&op)))
          return failure();
      } else if (isa<func::ReturnOp>(op)) {
        ExprBuilder b(&op);
        for (OpOperand &result : op.getOpOperands())
          if (isComplex(result.get()))
            result.set(get(b, result.get()).toPairs());
      } else if (op.hasTrait<OpTrait::IsTerminator>()) {
        op.setOperands(flatten(op.getOperands()));
      } else if (touchesComplex(&op)) {
        replacedOps.push_back(&op);
        if (keepsPartsApart(&op))
          duplicate(&op);
        else if (isa<tg::CholeskyOp, tg::LUOp, tg::TriangularSolveOp>(op))
          usePairs(&op);
        else if (failed(compute(&op)))
          return failure();
      }
    }
    return success();
  }

  LogicalResult splitControlFlow(Operation *op) {
    OperationState state(op->getLoc(), op->getName(),
                         flatten(op->getOperands()), {}, op->getAttrs());
    for (Type type : op->getResultTypes())
      state.types.append(holdsComplex(type) ? 2 : 1, getPartType(type));
    for (Region &region : op->getRegions())
      state.addRegion()->takeBody(region);
    ExprBuilder b(op);
    Operation *successor = b.ops.OpBuilder::create(state);
    replacedOps.push_back(op);

    auto next = successor->result_begin();
    for (Value result : op->getResults()) {
      Value first = *next++;
      if (isComplex(result))
        receive(b, result, first, *next++);
      else
        result.replaceAllUsesWith(first);
    }

    for (Region &region : successor->getRegions()) {
      Block &block = region.front();
      b.ops.setInsertionPointToStart(&block);
      for (BlockArgument whole : getComplexArguments(block)) {
        auto add = [&] {
          return block.insertArgument(whole.getArgNumber(),
                                      getPartType(whole.getType()),
                                      whole.getLoc());
        };
        Value re = add();
        receive(b, whole, re, add());
      }
      if (failed(splitBlock(block)))
        return failure();
    }
    return success();
  }

  void duplicate(Operation *op) {
    OpBuilder b(op);
    for (unsigned part : {1, 0}) {
      Operation *copy = b.clone(*op);
      for (OpOperand &operand : copy->getOpOperands())
        if (isComplex(operand.get()))
          operand.set(parts.at(operand.get())[part]);
      for (auto [whole, result] :
           llvm::zip_equal(op->getResults(), copy->getResults())) {
        result.setType(getPartType(result.getType()));
        if (isComplex(whole))
          parts[whole][part] = result;
        else if (part == 0)
          whole.replaceAllUsesWith(result);
      }
    }
  }

  /// For an op that takes complex numbers as they lie in memory.
  void usePairs(Operation *op) {
    ExprBuilder b(op);
    SmallVector<Value> operands;
    for (Value operand : op->getOperands())
      operands.push_back(get(b, operand).toPairs());
    Operation *copy = b.ops.clone(*op);
    copy->setOperands(operands);
    copy->setAttr("pairs", b.ops.getUnitAttr());
    for (auto [whole, result] :
         llvm::zip_equal(op->getResults(), copy->getResults())) {
      if (!isComplex(whole)) {
        whole.replaceAllUsesWith(result);
        continue;
      }
      result.setType(getPairsType(whole.getType()));
      set(whole, Parts::fromPairs(b.wrap(result)));
    }
  }

  /// What an op that mixes the parts gives: one real tensor, or two parts.
  using Outcome = std::variant<std::monostate, Expr, Parts>;

  Outcome convert(ExprBuilder &b, tg::CastOp op) const {
    Type element = getElementTypeOrSelf(getPartType(op.getType()));
    auto cast = [&](Expr part) { return part.cast(element); };
    if (!isComplex(op.getInput())) {
      Expr re = cast(b.wrap(op.getInput()));
      return Parts{re, imag(re)};
    }
    Parts z = get(b, op.getInput());
    return isComplex(op) ? Outcome(z.map(cast)) : cast(z.re);
  }

  Outcome evaluate(ExprBuilder &b, Operation *op) const {
    using namespace tg;
    auto z = [&](unsigned operand) { return get(b, op->getOperand(operand)); };
    if (Function function = getFunction(op))
      return function(z(0));
    return TypeSwitch<Operation *, Outcome>(op)
        .Case([&](CastOp cast) { return convert(b, cast); })
        .Case([&](CompareOp compare) {
          Expr same = equal(z(0).re, z(1).re) & equal(z(0).im, z(1).im);
          return compare.getPredicate() == Predicate::eq ? same : !same;
        })
        .Case([&](ComplexOp join) {
          Parts given = {b.wrap(join.getReal()), b.wrap(join.getImag())};
          Exprs sizes = (given.re + given.im).sizes();
          return given.map([&](Expr part) { return part.broadcastTo(sizes); });
        })
        .Case([&](ConstantOp constant) -> Outcome {
          if (!isa<DenseElementsAttr, DenseResourceElementsAttr>(
                  constant.getValue()))
            return {};
          return splitConstant(b, constant.getValue());
        })
        .Case([&](DivOp) { return z(0) / z(1); })
        .Case([&](ImagOp) { return z(0).im; })
        .Case([&](MatMulOp) { return multiplyMatrices(z(0), z(1)); })
        .Case([&](MulOp) { return z(0) * z(1); })
        .Case([&](PowOp) { return pow(z(0), z(1)); })
        .Case([&](RealOp) { return z(0).re; })
        .Case([&](ReduceOp product) {
          return multiplyAlong(z(0), product.getAxes());
        })
        .Case([&](ScanOp product) {
          return multiplyCumulatively(z(0), product.getAxis());
        })
        .Case([&](ScatterOp product) {
          return multiplyRows(z(0), b.wrap(product.getIndices()), z(2),
                              product.getDrop());
        })
        .Default([](Operation *) { return Outcome(); });
  }

  LogicalResult compute(Operation *op) {
    ExprBuilder b(op);
    Outcome outcome = evaluate(b, op);
    if (std::holds_alternative<std::monostate>(outcome))
      return b.refuse() << "'" << op->getName()
                        << "' is not supported on complex numbers";
    Value result = op->getResult(0);
    auto conform = [&](Expr value) {
      return b.create<tg::EnsureShapeOp>(getPartType(result.getType()), value);
    };
    if (auto *z = std::get_if<Parts>(&outcome))
      set(result, z->map(conform));
    else
      result.replaceAllUsesWith(conform(std::get<Expr>(outcome)));
    return failure(b.hasFailed());
  }

  DenseMap<Value, std::array<Value, 2>> parts;
  SmallVector<Operation *> replacedOps;
  SmallVector<BlockArgument> replacedArguments;
};

bool hasComplexValues(func::FuncOp function) {
  return holdsComplex(function.getFunctionType()) ||
         function
             .walk([](Operation *op) {
               return touchesComplex(op) ? WalkResult::interrupt()
                                         : WalkResult::advance();
             })
             .wasInterrupted();
}

/// Whether `function` is one that TGToLinalg will not refuse for its form.
bool isWellFormed(func::FuncOp function) {
  FunctionType type = function.getFunctionType();
  return function.getBody().hasOneBlock() &&
         llvm::all_of(
             llvm::concat<const Type>(type.getInputs(), type.getResults()),
             llvm::IsaPred<RankedTensorType>);
}

struct SplitComplex : impl::SplitComplexPassBase<SplitComplex> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isWellFormed(function) || !hasComplexValues(function))
      return markAllAnalysesPreserved();
    // Formulas repeat terms, and give parts that nothing needs.
    OpPassManager cleanUp(func::FuncOp::getOperationName());
    cleanUp.addPass(createCanonicalizerPass());
    cleanUp.addPass(createCSEPass());
    if (failed(Splitter().split(function)) ||
        failed(runPipeline(cleanUp, function)))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft
