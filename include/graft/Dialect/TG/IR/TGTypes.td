#ifndef GRAFT_DIALECT_TG_IR_TGTYPES_TD
#define GRAFT_DIALECT_TG_IR_TGTYPES_TD

include "graft/Dialect/TG/IR/ListTypes.td"
include "graft/Dialect/TG/IR/NodeTypes.td"

#endif // GRAFT_DIALECT_TG_IR_TGTYPES_TD
