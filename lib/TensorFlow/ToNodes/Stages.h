// The steps from a typed function to nodes, in their order.

#ifndef GRAFT_LIB_TENSORFLOW_TONODES_STAGES_H
#define GRAFT_LIB_TENSORFLOW_TONODES_STAGES_H

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::tf {

/// Passes along as values what ops change in place: mutable lists, and the
/// counters of seeded draws, which become variables of the module.
LogicalResult threadState(func::FuncOp function);

/// Replaces the ops on lists, none of which is mutable, with nodes.
LogicalResult exportLists(func::FuncOp function);

/// Adds named nodes for the arguments, results and variables, after which the
/// arguments are unused and nothing is returned.
LogicalResult exportPorts(func::FuncOp function);

/// Adds to the module a graph and a library, from functions that hold only
/// nodes, constants and control flow.
void writeGraph(ModuleOp module);

/// Whether `op` is a node that must have the name that it has.
inline bool isNamed(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(op);
  return node && !node.getNodeName().empty();
}

/// Whether `op` is or holds a node that must run in its turn.
bool isStateful(Operation *op);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TONODES_STAGES_H
