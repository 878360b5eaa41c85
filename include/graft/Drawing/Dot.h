#ifndef GRAFT_DRAWING_DOT_H
#define GRAFT_DRAWING_DOT_H

#include "graft/Editing/Editor.h"

namespace mlir::graft::draw {

inline constexpr int64_t kDefaultMaxOps = 80;

struct DotOptions {
  /// The graph or function to draw. By default, each of the module's graphs and
  /// typed functions.
  Block *body = nullptr;
  ArrayRef<Operation *> highlighted{};
  /// Scopes are closed, and drawn as one shape, to keep to about this many.
  /// With 0, none is.
  int64_t maxOps = kDefaultMaxOps;
};

/// Writes a picture for Graphviz of the editor's nodes or typed ops.
void writeDot(edit::Editor &editor, const DotOptions &options,
              raw_ostream &stream);

} // namespace mlir::graft::draw

#endif // GRAFT_DRAWING_DOT_H
