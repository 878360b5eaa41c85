// TensorFlow graphs as they are in a file: generic nodes, and the types and
// attributes that they need.

#ifndef GRAFT_DIALECT_TG_IR_NODEOPS_H
#define GRAFT_DIALECT_TG_IR_NODEOPS_H

#include "graft/Dialect/TG/IR/TGDialect.h"
#include "graft/Dialect/TG/IR/TGTypes.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#define GET_ATTRDEF_CLASSES
#include "graft/Dialect/TG/IR/NodeAttrs.h.inc"

#define GET_OP_CLASSES
#include "graft/Dialect/TG/IR/NodeOps.h.inc"

namespace mlir::graft::tg {

/// The string attribute that names a function's argument or result.
inline constexpr llvm::StringLiteral kNameAttr = "tg.name";

/// The string attribute that ties an argument or result to a `tg.variable`.
inline constexpr llvm::StringLiteral kVariableAttr = "tg.variable";

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_IR_NODEOPS_H
