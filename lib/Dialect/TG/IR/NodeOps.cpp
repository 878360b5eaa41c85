#include "graft/Dialect/TG/IR/NodeOps.h"

#include "graft/Dialect/TG/IR/Shapes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

#define GET_TYPEDEF_CLASSES
#include "graft/Dialect/TG/IR/TGTypes.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "graft/Dialect/TG/IR/NodeAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "graft/Dialect/TG/IR/NodeOps.cpp.inc"

namespace mlir::graft::tg {

void TGDialect::registerNodes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "graft/Dialect/TG/IR/TGTypes.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "graft/Dialect/TG/IR/NodeAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "graft/Dialect/TG/IR/NodeOps.cpp.inc"
      >();
}

static bool isData(Value edge) { return !isa<ControlType>(edge.getType()); }

static OperandRange takeData(OperandRange edges) {
  return {edges.begin(), llvm::partition_point(edges, isData)};
}

static LogicalResult verifyEdgeOrder(Operation *op) {
  if (std::is_partitioned(op->operand_begin(), op->operand_end(), isData))
    return success();
  return op->emitOpError("has a data input after a control edge; put control "
                         "edges last");
}

static LogicalResult verifyNodes(Block &body) {
  DenseMap<StringAttr, NodeOp> nodesByName;
  for (Operation &op : body) {
    if (isa<ReturnOp>(op))
      continue;
    auto node = dyn_cast<NodeOp>(op);
    if (!node)
      return op.emitOpError("cannot be in a graph, which holds only tg.node");
    auto [earlier, isNew] = nodesByName.insert({node.getNodeNameAttr(), node});
    if (isNew)
      continue;
    InFlightDiagnostic diag = node.emitOpError("repeats the name '")
                              << node.getNodeName() << "'; rename one node";
    diag.attachNote(earlier->second.getLoc()) << "the name is first used here";
    return diag;
  }
  return success();
}

//===----------------------------------------------------------------------===//
// ShapeAttr
//===----------------------------------------------------------------------===//

TensorType ShapeAttr::withElementType(Type elementType) const {
  if (!getRanked())
    return UnrankedTensorType::get(elementType);
  return RankedTensorType::get(getSizes(), elementType);
}

Attribute ShapeAttr::parse(AsmParser &parser, Type) {
  if (parser.parseLess())
    return {};
  SmallVector<int64_t> sizes;
  bool ranked = failed(parser.parseOptionalStar());
  if (ranked && parser.parseDimensionList(sizes, /*allowDynamic=*/true,
                                          /*withTrailingX=*/false))
    return {};
  if (parser.parseGreater())
    return {};
  return get(parser.getContext(), ranked, sizes);
}

void ShapeAttr::print(AsmPrinter &printer) const {
  printer << (getRanked() ? "<" : "<*");
  printer.printDimensionList(getSizes());
  printer << '>';
}

//===----------------------------------------------------------------------===//
// GraphOp, FunctionOp and ReturnOp
//===----------------------------------------------------------------------===//

LogicalResult GraphOp::verifyRegions() { return verifyNodes(*getBody()); }

LogicalResult FunctionOp::verifyRegions() {
  if (!isa<ReturnOp>(getBody()->back()))
    return emitOpError("must end with tg.return");
  return verifyNodes(*getBody());
}

ParseResult FunctionOp::parse(OpAsmParser &parser, OperationState &result) {
  auto buildType = [](Builder &builder, ArrayRef<Type> arguments,
                      ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(arguments, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false,
      getFunctionTypeAttrName(result.name), buildType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void FunctionOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

OperandRange ReturnOp::getInputs() { return takeData(getEdges()); }

LogicalResult ReturnOp::verify() {
  if (failed(verifyEdgeOrder(*this)))
    return failure();
  TypeRange declared = getParentOp().getResultTypes();
  if (llvm::equal(getInputs().getTypes(), declared))
    return success();
  return emitOpError("returns (")
         << getInputs().getTypes() << "), but the function declares ("
         << declared << ")";
}

//===----------------------------------------------------------------------===//
// SignatureOp and VariableOp
//===----------------------------------------------------------------------===//

template <typename Value>
static bool holdsOnly(DictionaryAttr entries) {
  return !entries || llvm::all_of(entries, [](NamedAttribute entry) {
    return isa<Value>(entry.getValue());
  });
}

LogicalResult SignatureOp::verify() {
  if (!holdsOnly<StringAttr>(getInputs()) ||
      !holdsOnly<StringAttr>(getOutputs()))
    return emitOpError("must give a tensor's name for each input and output");
  if (!holdsOnly<ShapeAttr>(getShapesAttr()))
    return emitOpError("must give each shape as a #tg.shape");
  return success();
}

LogicalResult VariableOp::verify() {
  Type initial = getInitialValue().getType();
  if (areCompatible(initial, getType()))
    return success();
  return emitOpError("starts as ")
         << initial << ", which does not fit " << getType();
}

//===----------------------------------------------------------------------===//
// NodeOp
//===----------------------------------------------------------------------===//

OperandRange NodeOp::getInputs() { return takeData(getEdges()); }

OperandRange NodeOp::getControlInputs() {
  return getEdges().drop_front(getInputs().size());
}

ResultRange NodeOp::getOutputs() {
  return getResults().drop_back(getControlOutput() ? 1 : 0);
}

Value NodeOp::getControlOutput() {
  if (getResults().empty() || isData(getResults().back()))
    return {};
  return getResults().back();
}

LogicalResult NodeOp::verify() {
  if (!llvm::all_of(getOutputs(), isData))
    return emitOpError("may have one control result, and only as its last");
  return verifyEdgeOrder(*this);
}

void NodeOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  // The printer would spell other characters in hexadecimal.
  std::string name = getNodeName().str();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  if (!getOutputs().empty())
    setName(getResult(0), name);
  if (Value control = getControlOutput())
    setName(control, name + ".done");
}

ParseResult NodeOp::parse(OpAsmParser &parser, OperationState &result) {
  Builder &builder = parser.getBuilder();
  Properties &properties = result.getOrAddProperties<Properties>();
  std::string opType;
  std::string name;
  SmallVector<OpAsmParser::UnresolvedOperand> inputs;
  SmallVector<OpAsmParser::UnresolvedOperand> controls;
  if (parser.parseKeywordOrString(&opType) || parser.parseString(&name) ||
      parser.parseOperandList(inputs, AsmParser::Delimiter::Paren))
    return failure();
  properties.op_type = builder.getStringAttr(opType);
  properties.node_name = builder.getStringAttr(name);
  // So that a node read from text is named in errors, like an imported one.
  result.location = NameLoc::get(properties.node_name, result.location);

  if (succeeded(parser.parseOptionalKeyword("after")) &&
      parser.parseOperandList(controls, AsmParser::Delimiter::Paren))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("on"))) {
    std::string device;
    if (parser.parseString(&device))
      return failure();
    properties.device = builder.getStringAttr(device);
  }

  NamedAttrList attrs;
  FunctionType type;
  if (parser.parseOptionalAttrDict(attrs) ||
      parser.parseOptionalAttrDictWithKeyword(result.attributes) ||
      parser.parseColonType(type))
    return failure();
  properties.node_attrs = attrs.getDictionary(builder.getContext());
  result.addTypes(type.getResults());
  return failure(parser.resolveOperands(inputs, type.getInputs(),
                                        parser.getNameLoc(), result.operands) ||
                 parser.resolveOperands(controls,
                                        builder.getType<ControlType>(),
                                        result.operands));
}

void NodeOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printKeywordOrString(getOpType());
  printer << ' ' << getNodeNameAttr() << '(' << getInputs() << ')';
  if (!getControlInputs().empty())
    printer << " after(" << getControlInputs() << ')';
  if (StringAttr device = getDeviceAttr())
    printer << " on " << device;
  printer.printOptionalAttrDict(getNodeAttrs().getValue());
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << " : ";
  printer.printFunctionalType(getInputs().getTypes(), getResultTypes());
}

} // namespace mlir::graft::tg
