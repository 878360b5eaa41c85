#ifndef GRAFT_TENSORFLOW_TRANSFORMS_NODEUTILS_H
#define GRAFT_TENSORFLOW_TRANSFORMS_NODEUTILS_H

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/TensorFlow/OpTable.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::graft::tf {

/// Marks an op that must run even if its results are unused.
inline constexpr llvm::StringLiteral kKeepAttr = "tg.keep";

/// Marks a function, other than @main, that the compiled module is to have.
inline constexpr llvm::StringLiteral kEntryAttr = "tg.entry";

/// How deeply loops, branches and calls may nest. MLIR recurses over regions.
inline constexpr size_t kMaxNesting = 128;

/// Whether `function` is one that users call, and not a part of the library.
bool isEntry(Operation *function);
SmallVector<FunctionOpInterface> getEntries(ModuleOp module);

/// The tensor that `value` is a copy of, through any number of Identity nodes.
Value lookThroughIdentity(Value value);

/// The type of the elements of `value`, read through a reference.
Type getValueElementType(Value value);

/// Creates a node that is named after `location` and has one unranked result.
Value createNode(OpBuilder &builder, Location location, StringRef opType,
                 ValueRange inputs, Type elementType,
                 ArrayRef<NamedAttribute> attrs = {});

/// Creates a Const node.
Value createConstant(OpBuilder &builder, Location location, ElementsAttr value);
Value createConstant(OpBuilder &builder, Location location, int32_t value);

/// Gives `value`, or an Identity that reads it if it is a reference and
/// `elementType` is not.
Value readAs(OpBuilder &builder, Location location, Value value,
             Type elementType);

/// Replaces `node` with an Identity of `input` that has the node's name, first
/// result and control edges. Its other results must be unused.
tg::NodeOp replaceWithIdentity(tg::NodeOp node, Value input);

/// Copies `node` with other results. The caller moves the uses and erases
/// `node`.
tg::NodeOp rebuildNode(tg::NodeOp node, TypeRange resultTypes);

/// Removes `edge` from the operands of all its users.
void eraseUses(Value edge);

/// Replaces `op` with a `tg.if` that has its regions and attributes. The caller
/// moves the uses and erases `op`.
tg::IfOp rebuildIf(tg::IfOp op, TypeRange resultTypes);

/// Makes the function's result types those of the values that it returns.
void updateResultTypes(func::FuncOp function);

/// Erases the nodes of a function's body that its return does not depend on.
void pruneNodes(Block &body);

/// Calls `visit` on each operand of `op` and of the ops in its regions.
void forEachOperand(Operation *op, function_ref<void(OpOperand &)> visit);

/// Orders `ops` so that each follows those of them that it uses, not counting
/// the edges from NextIteration that close a loop. Reports any other cycle.
FailureOr<SmallVector<Operation *>> sortByDependence(ArrayRef<Operation *> ops);

/// The same, with the cycle left to `report`. Each of its ops uses the next,
/// and the last uses the first.
FailureOr<SmallVector<Operation *>>
sortByDependence(ArrayRef<Operation *> ops,
                 function_ref<void(ArrayRef<Operation *>)> report);

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_TRANSFORMS_NODEUTILS_H
