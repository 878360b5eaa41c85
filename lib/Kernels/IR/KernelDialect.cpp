#include "graft/Kernels/IR/KernelOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "graft/Kernels/IR/KernelDialect.cpp.inc"
#include "graft/Kernels/IR/KernelEnums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "graft/Kernels/IR/KernelTypes.cpp.inc"
#define GET_OP_CLASSES
#include "graft/Kernels/IR/KernelOps.cpp.inc"

namespace mlir::graft::kernel {

void KernelDialect::initialize() {
  addTypes<ArrayType, ListType>();
  addOperations<
#define GET_OP_LIST
#include "graft/Kernels/IR/KernelOps.cpp.inc"
      >();
}

Operation *KernelDialect::materializeConstant(OpBuilder &builder,
                                              Attribute value, Type type,
                                              Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

Type ArrayType::parse(AsmParser &parser) {
  SmallVector<int64_t> shape;
  Type element;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parser.parseType(element) || parser.parseGreater())
    return {};
  if (shape.size() != 1) {
    parser.emitError(parser.getNameLoc(), "an array has one dimension");
    return {};
  }
  return get(parser.getContext(), shape.front(), element);
}

void ArrayType::print(AsmPrinter &printer) const {
  printer << '<';
  printer.printDimensionList(getCount());
  printer << 'x' << getElementType() << '>';
}

} // namespace mlir::graft::kernel
