#ifndef GRAFT_LIB_EDITING_NAMETABLE_H
#define GRAFT_LIB_EDITING_NAMETABLE_H

#include "graft/Editing/Editor.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::graft::edit {

/// The names of one body's ops and scopes.
class NameTable {
public:
  explicit NameTable(Block *body);

  void add(Operation *op);
  void remove(Operation *op);
  Operation *find(StringRef name) const { return ops.lookup(name); }

  /// With an editor, takes the name until that rolls back.
  std::string makeUnique(StringRef name, Editor *editor);

private:
  llvm::StringMap<Operation *> ops;
  /// For each name that is taken, in lower case, the first suffix to try.
  llvm::StringMap<unsigned> suffixes;
};

} // namespace mlir::graft::edit

#endif // GRAFT_LIB_EDITING_NAMETABLE_H
