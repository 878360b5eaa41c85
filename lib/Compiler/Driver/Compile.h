#ifndef GRAFT_LIB_COMPILER_DRIVER_COMPILE_H
#define GRAFT_LIB_COMPILER_DRIVER_COMPILE_H

#include "Flags.h"

namespace mlir::graft {

struct Compilation {
  bool succeeded = false;
  /// Errors, warnings and their notes, a line each.
  std::string messages;
  std::string output;
  std::string report;
};

/// Runs the whole compiler, in a context of its own, on the model at `path`.
Compilation compile(StringRef path, const Flags &flags);

} // namespace mlir::graft

#endif // GRAFT_LIB_COMPILER_DRIVER_COMPILE_H
