#ifndef GRAFT_TARGET_HOST_LINKER_H
#define GRAFT_TARGET_HOST_LINKER_H

#include "mlir/IR/Location.h"

#include <string>

namespace mlir::graft {

/// Links one ELF object into a shared object, in this process. What it needs of
/// libc and libm is left for the loader to find. Errors are reported at `loc`.
FailureOr<std::string> linkSharedObject(StringRef object, Location loc);

} // namespace mlir::graft

#endif // GRAFT_TARGET_HOST_LINKER_H
