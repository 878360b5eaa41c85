// Making and changing nodes and library functions. Each of these is an edit of
// its own, which reports what is wrong with it and then changes nothing.

#ifndef GRAFT_EDITING_NODES_H
#define GRAFT_EDITING_NODES_H

#include "graft/Editing/Editor.h"

namespace mlir::graft::edit {

struct NodeRequest {
  StringRef opType;
  /// Made unique, unless it ends in a slash.
  StringRef name;
  Values inputs{};
  /// How many of the inputs each of the op's arguments takes. If this is empty,
  /// an argument that is a list takes those that the others leave.
  SmallVector<unsigned> argumentSizes{};
  Ops controlInputs{};
  /// Without those that follow from the inputs, if the caller likes.
  DictionaryAttr attrs{};
  StringRef device{};
  /// The element types of a custom op's outputs.
  std::optional<SmallVector<Type>> outputTypes{};
  LocationAttr source{};
};

FailureOr<tg::NodeOp> createNode(Editor &editor, Block *graph,
                                 const NodeRequest &request);

/// A Placeholder node, or for typed ops a new argument of their function.
FailureOr<Value> createPlaceholder(Editor &editor, Block *block, StringRef name,
                                   Type type);

/// The type for a placeholder that takes the place of `tensor`.
Type getFedType(Editor &editor, Value tensor, bool keepsShape = true);

/// Reports a name that no node can have.
LogicalResult checkName(StringRef name, Location location);

/// Removes the attribute if `value` is null.
LogicalResult setAttr(Editor &editor, tg::NodeOp node, StringRef name,
                      Attribute value);

/// Reports an input that is not of the dtype that the node's attributes state.
LogicalResult checkInputs(tg::NodeOp node);

/// An empty library function, named `name` or else something like it.
tg::FunctionOp createFunction(Editor &editor, StringRef name);

/// The outputs of the nodes that stand for the function's arguments.
Values getArguments(tg::FunctionOp function);

/// Gives the function one more argument, and returns the node for it.
FailureOr<tg::NodeOp> addArgument(Editor &editor, tg::FunctionOp function,
                                  StringRef name, TensorType type);

/// `effects` are the nodes that run even if no result needs them.
LogicalResult setResults(Editor &editor, tg::FunctionOp function,
                         ValueRange results, ArrayRef<Operation *> effects);

/// The library functions that `op`, or a node in it, names.
SmallVector<tg::FunctionOp> getCallees(Operation *op, SymbolTable &library);

/// Gives the editor's module the functions of `library` that `node` needs. One
/// whose name a different function has there is renamed, in `node` too.
void importCallees(tg::NodeOp node, ModuleOp library, Editor &editor);

/// Deletes a function that no node names.
LogicalResult eraseFunction(Editor &editor, tg::FunctionOp function);

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_NODES_H
