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

/// Gives the model to compile, or null after reporting an error.
using ModelReader =
    std::function<OwningOpRef<ModuleOp>(const Flags &, MLIRContext *)>;

ModelReader readFile(StringRef path);

/// Runs the whole compiler, in a context of its own.
Compilation compile(const ModelReader &read, const Flags &flags);

/// The same for a library, whose callers give flags but no files.
Compilation compileWithFlags(const ModelReader &read,
                             ArrayRef<const char *> arguments);

/// A compilation that failed before it began.
Compilation refuse(const Twine &message);

} // namespace mlir::graft

#endif // GRAFT_LIB_COMPILER_DRIVER_COMPILE_H
