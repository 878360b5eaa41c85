#include "Invariants.h"

#include "graft/Dialect/TG/IR/NodeName.h"
#include "graft/Dialect/TG/Transforms/Expr.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::tg {

bool haveDifferentRanks(Type lhs, Type rhs) {
  auto left = dyn_cast<RankedTensorType>(lhs);
  auto right = dyn_cast<RankedTensorType>(rhs);
  return left && right && left.getRank() != right.getRank();
}

Type forgetSizes(Type type) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  return ranked ? ranked.clone(Shape(ranked.getRank(), ShapedType::kDynamic))
                : type;
}

//===----------------------------------------------------------------------===//
// Errors at compile time
//===----------------------------------------------------------------------===//

std::string describe(StringRef noun, Operation *op) {
  StringRef name = getNodeName(op->getLoc());
  return (name.empty() ? "the " + noun : noun + " '" + name + "'").str();
}

/// A variable goes by its own name if it has one, and else by its number.
static std::string describeVariable(WhileOp loop, unsigned variable) {
  StringRef name = getNodeName(loop.getCond().getArgument(variable).getLoc());
  bool isOwn = !name.empty() && name != getNodeName(loop.getLoc());
  return "variable " +
         (isOwn ? "'" + name.str() + "'" : std::to_string(variable)) + " of " +
         describe("loop", loop);
}

static InFlightDiagnostic emitEntersWith(WhileOp loop, unsigned variable) {
  return emitError(loop.getLoc())
         << describeVariable(loop, variable) << " enters with the shape "
         << formatShape(loop.getInits()[variable].getType());
}

static std::string describeMisfit(Type invariant) {
  return ", which does not fit its shape invariant " + formatShape(invariant);
}

static std::string suggest(Type invariant) {
  return isa<RankedTensorType>(invariant)
             ? "; the invariant " + formatShape(invariant) + " would fit"
             : "; only an invariant of unknown rank would fit";
}

LogicalResult verifyInitialShapes(WhileOp loop) {
  for (auto [index, init, invariant] :
       llvm::enumerate(loop.getInits(), loop.getResultTypes())) {
    if (areCompatible(init.getType(), invariant))
      continue;
    InFlightDiagnostic error = emitEntersWith(loop, index)
                               << describeMisfit(invariant)
                               << suggest(joinTypes(init.getType(), invariant));
    error.attachNote(init.getLoc()) << "the initial value comes from here";
    return error;
  }
  return success();
}

/// The first op of a trip to give the shape that `next` has.
static Location findChange(Value next) {
  while (Operation *op = next.getDefiningOp()) {
    auto source = llvm::find_if(op->getOperands(), [&](Value operand) {
      return operand.getParentBlock() == op->getBlock() &&
             formatShape(operand.getType()) == formatShape(next.getType());
    });
    if (source == op->operand_end())
      break;
    next = *source;
  }
  return next.getLoc();
}

LogicalResult reportBrokenInvariant(WhileOp loop, unsigned variable, Value next,
                                    Type fitting) {
  InFlightDiagnostic error =
      emitEntersWith(loop, variable)
      << " but a trip gives it " << formatShape(next.getType())
      << describeMisfit(loop.getResultTypes()[variable]) << suggest(fitting);
  error.attachNote(findChange(next)) << "the shape changes here";
  return error;
}

LogicalResult reportChangingRank(WhileOp loop, unsigned variable, Value next,
                                 const Twine &obstacle) {
  InFlightDiagnostic error =
      emitEntersWith(loop, variable)
      << " but a trip gives it " << formatShape(next.getType()) << ", and "
      << obstacle << "; give it the same rank on every trip";
  error.attachNote(findChange(next)) << "the rank changes here";
  return error;
}

//===----------------------------------------------------------------------===//
// Checks at run time
//===----------------------------------------------------------------------===//

/// The message is made now, while the variables have the user's numbers.
static void checkShapes(WhileOp loop, Operation *sender, StringRef verb) {
  for (auto [index, sent, invariant] :
       llvm::enumerate(sender->getOpOperands(), loop.getResultTypes())) {
    Type type = sent.get().getType(), checked = meetTypes(type, invariant);
    if (checked == type)
      continue;
    ExprBuilder b(sender);
    b.ops.setLoc(loop.getLoc());
    if (isa<RankedTensorType>(type)) {
      Exprs sizes = b.wrap(sent.get()).sizes();
      Expr fits = b.boolean(true);
      for (auto [size, wanted] :
           llvm::zip_equal(sizes, cast<ShapedType>(invariant).getShape()))
        if (ShapedType::isStatic(wanted))
          fits = fits & equal(size, wanted);
      b.check(fits,
              describeVariable(loop, index) + " " + verb + " the shape [" +
                  llvm::join(SmallVector<StringRef>(sizes.size(), "{}"), ", ") +
                  "]" + describeMisfit(invariant),
              sizes);
    }
    sent.set(b.create<EnsureShapeOp>(checked, sent.get()));
  }
}

void checkInitialShapes(WhileOp loop) {
  checkShapes(loop, loop, "enters with");
}

void checkYieldedShapes(WhileOp loop) {
  checkShapes(loop, loop.getYieldOp(), "ends a trip with");
}

//===----------------------------------------------------------------------===//
// Dropping an invariant
//===----------------------------------------------------------------------===//

void dropInvariant(WhileOp loop, unsigned variable) {
  auto invariant = dyn_cast<TensorType>(loop.getResultTypes()[variable]);
  if (!invariant)
    return;
  loop.setInvariant(variable,
                    UnrankedTensorType::get(invariant.getElementType()));
  SmallVector<Value> pending{loop.getResult(variable),
                             loop.getCond().getArgument(variable),
                             loop.getBody().getArgument(variable)};
  auto forget = [&](Value value) {
    if (auto type = dyn_cast<RankedTensorType>(value.getType())) {
      value.setType(UnrankedTensorType::get(type.getElementType()));
      pending.push_back(value);
    }
  };
  while (!pending.empty()) {
    for (OpOperand &use : pending.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      if (isa<YieldOp>(user) && isConditional(user->getParentOp()))
        forget(user->getParentOp()->getResult(use.getOperandNumber()));
      else if (hasInferredType(user))
        llvm::for_each(user->getResults(), forget);
    }
  }
}

} // namespace mlir::graft::tg
