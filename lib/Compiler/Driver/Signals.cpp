// To remove a temporary file on a signal, LLVM replaces the handlers of the
// whole process, and lld cannot be told not to ask for that. Those belong to
// the program that loaded this library, so the linker sends the request here.

#include "llvm/ADT/StringRef.h"

#include <string>

/// Stands in for llvm::sys::RemoveFileOnSignal, and reports no error.
bool leaveFileOnSignal(llvm::StringRef path, std::string *error) asm(
    "__wrap_" GRAFT_REMOVE_FILE_ON_SIGNAL);

bool leaveFileOnSignal(llvm::StringRef path, std::string *error) {
  return false;
}
