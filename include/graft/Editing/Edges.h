// One way to read the names and edges of nodes and of typed ops.

#ifndef GRAFT_EDITING_EDGES_H
#define GRAFT_EDITING_EDGES_H

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::graft::edit {

using Ops = SmallVector<Operation *>;
using Values = SmallVector<Value>;
using OpSet = llvm::SetVector<Operation *>;

/// Marks the node that stands for a library function's argument while its
/// module is being edited. It counts as having no inputs.
inline constexpr llvm::StringLiteral kArgumentAttr = "tg.argument";

bool isArgument(Operation *op);

/// Whether `op` returns or yields. These use tensors, but are never selected.
bool isTerminator(Operation *op);

/// Whether `op` or one around it has been taken out of its module.
bool isDeleted(Operation *op);

/// Whether `block` is a graph or a library function's body, whose nodes have no
/// order, rather than a sequence of ops.
bool isGraph(Block *block);

/// The block of the graph or function that holds `block`, at any depth.
Block *getBody(Block *block);

/// The ops of `body` and of its regions, in order, without terminators.
Ops getOps(Block *body);

/// Whether `op`, or an op around it, is in `ops`.
bool isWithin(Operation *op, const OpSet &ops);

/// A node's name. A typed op has that of the node that it came from.
StringRef getName(Operation *op);

/// Gives "; did you mean 'a'?" if an op of `body` has a name like `name`.
std::string suggestOps(Block *body, StringRef name);

/// As in "node:0", or the name of a function's argument. A typed loop's
/// variable is "loop/cond:0" in its condition and "loop/body:0" in its body.
std::string getName(Value tensor);

/// TensorFlow's name for a node's op, or one such as "tg.add".
StringRef getOpType(Operation *op);

/// The data inputs, and then what the op's regions use from outside.
Values getInputs(Operation *op);
ResultRange getOutputs(Operation *op);

/// The ops that `op` waits for, in order, and those that wait for it.
Ops getControlInputs(Operation *op);
Ops getControlOutputs(Operation *op);

/// The distinct users of `tensor` but for terminators, in the graph's order.
Ops getConsumers(Value tensor);

/// Whether `use` closes a TensorFlow 1 loop, from NextIteration to Merge.
bool isBackEdge(OpOperand &use);

/// Sorts ops of one body by their place in it.
void sortInGraphOrder(MutableArrayRef<Operation *> ops);

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_EDGES_H
