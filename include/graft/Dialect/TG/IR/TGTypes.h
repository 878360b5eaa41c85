#ifndef GRAFT_DIALECT_TG_IR_TGTYPES_H
#define GRAFT_DIALECT_TG_IR_TGTYPES_H

#include "mlir/IR/BuiltinTypes.h"

#define GET_TYPEDEF_CLASSES
#include "graft/Dialect/TG/IR/TGTypes.h.inc"

namespace mlir::graft::tg {

inline bool isList(Type type) { return isa<ListType, MutableListType>(type); }

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_IR_TGTYPES_H
