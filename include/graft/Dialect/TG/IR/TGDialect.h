#ifndef GRAFT_DIALECT_TG_IR_TGDIALECT_H
#define GRAFT_DIALECT_TG_IR_TGDIALECT_H

#include "mlir/IR/Dialect.h"

#include "graft/Dialect/TG/IR/TGDialect.h.inc"

#endif // GRAFT_DIALECT_TG_IR_TGDIALECT_H
