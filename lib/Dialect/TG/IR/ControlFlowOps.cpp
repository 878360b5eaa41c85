#include "graft/Dialect/TG/IR/TGOps.h"

namespace mlir::graft::tg {

template <typename Terminator>
static LogicalResult verifyEndsIn(Region &region, StringRef name) {
  if (!region.front().empty() && isa<Terminator>(region.front().back()))
    return success();
  return region.getParentOp()->emitOpError()
         << "needs its " << name << " to end in "
         << Terminator::getOperationName();
}

static bool haveSameElements(Type lhs, Type rhs) {
  return getElementTypeOrSelf(lhs) == getElementTypeOrSelf(rhs) &&
         isList(lhs) == isList(rhs);
}

/// Checks that `values` can become the results of `op`.
static LogicalResult verifyFitResults(Operation *op, ValueRange values,
                                      StringRef name,
                                      bool (*fits)(Type, Type)) {
  if (values.size() != op->getNumResults())
    return op->emitOpError() << "has " << op->getNumResults() << " results but "
                             << values.size() << " " << name << "s";
  for (auto [index, value, type] :
       llvm::enumerate(values, op->getResultTypes()))
    if (!fits(value.getType(), type))
      return op->emitOpError()
             << name << " " << index << " is " << value.getType()
             << ", which does not fit " << type;
  return success();
}

//===----------------------------------------------------------------------===//
// WhileOp
//===----------------------------------------------------------------------===//

void WhileOp::build(OpBuilder &, OperationState &state, TypeRange invariants,
                    ValueRange inits) {
  state.addOperands(inits);
  state.addTypes(invariants);
  SmallVector<Location> locations(invariants.size(), state.location);
  for (Region *region : {state.addRegion(), state.addRegion()})
    region->emplaceBlock().addArguments(invariants, locations);
}

ConditionOp WhileOp::getConditionOp() {
  return cast<ConditionOp>(getCondBlock()->back());
}

YieldOp WhileOp::getYieldOp() { return cast<YieldOp>(getBodyBlock()->back()); }

void WhileOp::setInvariant(unsigned variable, Type type) {
  getResult(variable).setType(type);
  getCond().getArgument(variable).setType(type);
  getBody().getArgument(variable).setType(type);
}

LogicalResult WhileOp::verify() {
  if (failed(verifyEndsIn<ConditionOp>(getCond(), "condition")) ||
      failed(verifyEndsIn<YieldOp>(getBody(), "body")))
    return failure();
  for (Region *region : getRegions())
    if (!llvm::equal(region->getArgumentTypes(), getResultTypes()))
      return emitOpError("needs region arguments of its results' types");
  if (failed(verifyFitResults(*this, getInits(), "initial value",
                              haveSameElements)))
    return failure();
  return verifyFitResults(*this, getYieldOp().getValues(), "yielded value",
                          haveSameElements);
}

ParseResult WhileOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> variables;
  auto parseVariable = [&]() -> ParseResult {
    OpAsmParser::Argument &variable = variables.emplace_back();
    OpAsmParser::UnresolvedOperand init;
    if (parser.parseArgument(variable) || parser.parseEqual() ||
        parser.parseOperand(init) || parser.parseColonType(variable.type) ||
        parser.resolveOperand(init, variable.type, state.operands))
      return failure();
    if (succeeded(parser.parseOptionalKeyword("as")) &&
        parser.parseType(variable.type))
      return failure();
    state.addTypes(variable.type);
    return success();
  };
  return failure(parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                                parseVariable) ||
                 parser.parseRegion(*state.addRegion(), variables) ||
                 parser.parseKeyword("do") ||
                 parser.parseRegion(*state.addRegion(), variables) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

void WhileOp::print(OpAsmPrinter &printer) {
  // The printer numbers sibling regions alike, so one name serves both.
  printer << " (";
  llvm::interleaveComma(
      getCond().getArguments(), printer, [&](BlockArgument variable) {
        Value init = getInits()[variable.getArgNumber()];
        printer << variable << " = " << init << " : " << init.getType();
        if (variable.getType() != init.getType())
          printer << " as " << variable.getType();
      });
  printer << ") ";
  printer.printRegion(getCond(), /*printEntryBlockArgs=*/false);
  printer << " do ";
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
  printer.printOptionalAttrDict((*this)->getAttrs());
}

//===----------------------------------------------------------------------===//
// IfOp and CaseOp
//===----------------------------------------------------------------------===//

void IfOp::build(OpBuilder &, OperationState &state, TypeRange resultTypes,
                 Value condition) {
  state.addOperands(condition);
  state.addTypes(resultTypes);
  state.addRegion()->emplaceBlock();
  state.addRegion()->emplaceBlock();
}

YieldOp IfOp::getThenYield() { return cast<YieldOp>(getThenBlock()->back()); }

YieldOp IfOp::getElseYield() { return cast<YieldOp>(getElseBlock()->back()); }

SmallVector<YieldOp, 2> getYields(Operation *conditional) {
  return llvm::map_to_vector<2>(conditional->getRegions(), [](Region &branch) {
    return cast<YieldOp>(branch.front().back());
  });
}

static LogicalResult verifyBranches(Operation *op) {
  for (Region &region : op->getRegions())
    if (failed(verifyEndsIn<YieldOp>(region, "branches")) ||
        failed(verifyFitResults(op, region.front().back().getOperands(),
                                "yielded value", areCompatible)))
      return failure();
  return success();
}

LogicalResult IfOp::verify() { return verifyBranches(*this); }

LogicalResult CaseOp::verify() {
  if (getBranches().empty())
    return emitOpError("needs a branch");
  TensorType index = getIndex().getType();
  if (index.hasRank() && index.getRank() != 0)
    return emitError() << "the index of a case must be a scalar, but has the "
                          "shape "
                       << formatShape(index);
  return verifyBranches(*this);
}

} // namespace mlir::graft::tg
