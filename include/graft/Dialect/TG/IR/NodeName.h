#ifndef GRAFT_DIALECT_TG_IR_NODENAME_H
#define GRAFT_DIALECT_TG_IR_NODENAME_H

#include "mlir/IR/Location.h"

namespace mlir::graft::tg {

/// The name of the graph node that `location` stems from, or "" if it has none.
inline StringRef getNodeName(Location location) {
  auto named = location->findInstanceOf<NameLoc>();
  return named ? named.getName().getValue() : StringRef();
}

} // namespace mlir::graft::tg

#endif // GRAFT_DIALECT_TG_IR_NODENAME_H
