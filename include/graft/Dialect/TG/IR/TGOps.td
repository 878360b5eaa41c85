#ifndef GRAFT_DIALECT_TG_IR_TGOPS_TD
#define GRAFT_DIALECT_TG_IR_TGOPS_TD

include "graft/Dialect/TG/IR/TGBase.td"

#endif // GRAFT_DIALECT_TG_IR_TGOPS_TD
