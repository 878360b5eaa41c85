#ifndef GRAFT_KERNELS_IR_KERNELOPS_H
#define GRAFT_KERNELS_IR_KERNELOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "graft/Kernels/IR/KernelDialect.h.inc"
#include "graft/Kernels/IR/KernelEnums.h.inc"
#define GET_TYPEDEF_CLASSES
#include "graft/Kernels/IR/KernelTypes.h.inc"
#define GET_OP_CLASSES
#include "graft/Kernels/IR/KernelOps.h.inc"

namespace mlir::graft::kernel {

inline bool isArray(Value value) { return isa<ArrayType>(value.getType()); }

inline Type getElementType(Value array) {
  return cast<ArrayType>(array.getType()).getElementType();
}

} // namespace mlir::graft::kernel

#endif // GRAFT_KERNELS_IR_KERNELOPS_H
