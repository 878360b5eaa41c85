// What the tools' main functions share.

#ifndef GRAFT_COMPILER_DRIVER_TOOL_H
#define GRAFT_COMPILER_DRIVER_TOOL_H

#include "mlir/Support/LLVM.h"

namespace mlir::graft {

/// Prints an error, and returns the exit status that goes with it.
int fail(const Twine &message);

void printVersion(StringRef tool, raw_ostream &stream);

/// For a tool whose options are LLVM's kind. Call it before registering them.
void prepareOptions(const char *tool);

/// Replaces a file in one step, so that a failure leaves it as it was. "-" is
/// standard output. Returns the exit status.
int writeOutput(StringRef path, StringRef bytes);

} // namespace mlir::graft

#endif // GRAFT_COMPILER_DRIVER_TOOL_H
