// The form that a module has while it is edited, in which no edit has to
// rebuild an op, and each tensor of a graph has a node.

#ifndef GRAFT_LIB_EDITING_OPENFORM_H
#define GRAFT_LIB_EDITING_OPENFORM_H

#include "graft/Editing/Editor.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::graft::edit {

void openModule(ModuleOp module);

/// Also drops what refers to nodes by `formerNames` that none has now.
void closeModule(ModuleOp module, const FormerNames &formerNames);

/// The name of the library function whose body `graph` is, or else "".
StringRef getFunctionName(Block *graph);

/// A node to stand for `argument`, which is in no block yet.
tg::NodeOp createArgumentNode(BlockArgument argument, StringRef name,
                              tg::ShapeAttr shape);

/// Replaces the name in each of the node's colocations with what `map` gives,
/// or drops the colocation if that is empty.
DictionaryAttr mapColocations(tg::NodeOp node,
                              function_ref<StringRef(StringRef)> map);

} // namespace mlir::graft::edit

#endif // GRAFT_LIB_EDITING_OPENFORM_H
