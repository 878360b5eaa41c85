// The code that TableGen writes for the ops, and the syntax that it calls.

#include "graft/Dialect/TG/IR/TGOps.h"

#include "Folding.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

/// Parses `a, b -> result`, or one type that stands for them all.
static ParseResult parseSignature(OpAsmParser &parser,
                                  ArrayRef<Type *> operands, Type &result) {
  SmallVector<Type> types;
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseTypeList(types))
    return failure();
  if (types.size() == 1 && failed(parser.parseOptionalArrow())) {
    result = types.front();
    types.resize(operands.size(), result);
  } else if ((types.size() > 1 && parser.parseArrow()) ||
             parser.parseType(result)) {
    return failure();
  }
  if (types.size() != operands.size())
    return parser.emitError(location)
           << "expected " << operands.size() << " operand types";
  for (auto [operand, type] : llvm::zip_equal(operands, types))
    *operand = type;
  return success();
}

static ParseResult parseElementwiseTypes(OpAsmParser &parser, Type &input,
                                         Type &result) {
  return parseSignature(parser, {&input}, result);
}

static ParseResult parseElementwiseTypes(OpAsmParser &parser, Type &lhs,
                                         Type &rhs, Type &result) {
  return parseSignature(parser, {&lhs, &rhs}, result);
}

template <typename... Types>
static void printElementwiseTypes(OpAsmPrinter &printer, Operation *op,
                                  Types... types) {
  if (!llvm::all_equal({Type(types)...}))
    printer << op->getOperandTypes() << " -> ";
  printer << op->getResultTypes();
}

/// Parses `[%a, %b : types]`, `[%size, %other_size]` or nothing.
static ParseResult
parseShownValues(OpAsmParser &parser,
                 SmallVectorImpl<OpAsmParser::UnresolvedOperand> &values,
                 SmallVectorImpl<Type> &types) {
  if (failed(parser.parseOptionalLSquare()))
    return success();
  if (parser.parseOperandList(values) ||
      parser.parseOptionalColonTypeList(types))
    return failure();
  if (types.empty())
    types.resize(values.size(),
                 RankedTensorType::get({}, parser.getBuilder().getI64Type()));
  return parser.parseRSquare();
}

static void printShownValues(OpAsmPrinter &printer, Operation *op,
                             ValueRange values, TypeRange types) {
  if (values.empty())
    return;
  Type size = RankedTensorType::get({}, IntegerType::get(op->getContext(), 64));
  printer << " [" << values;
  if (!llvm::all_of(types, [&](Type type) { return type == size; }))
    printer << " : " << types;
  printer << "]";
}

template <typename... Effects>
static void
addEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  (effects.emplace_back(Effects::get()), ...);
}

#include "graft/Dialect/TG/IR/TGEnums.cpp.inc"

#define GET_OP_CLASSES
#include "graft/Dialect/TG/IR/TGOps.cpp.inc"

namespace mlir::graft::tg {

void TGDialect::registerTypedOps() {
  addOperations<
#define GET_OP_LIST
#include "graft/Dialect/TG/IR/TGOps.cpp.inc"
      >();
}

Operation *TGDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location location) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, location, elements);
}

} // namespace mlir::graft::tg
