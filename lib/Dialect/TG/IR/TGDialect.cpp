#include "graft/Dialect/TG/IR/TGDialect.h"

#include "graft/Dialect/TG/IR/TGDialect.cpp.inc"

void mlir::graft::tg::TGDialect::initialize() {
  registerNodes();
  registerTypedOps();
}
