// Whether this processor can run a module's code.

#ifndef GRAFT_RUNTIME_MACHINE_H
#define GRAFT_RUNTIME_MACHINE_H

#include <string_view>

namespace graft::runtime {

/// Throws unless this processor has the architecture and the features in
/// `machine`, the module section of that name. Unknown features are ignored:
/// LLVM names many that generated code cannot use.
void checkMachine(std::string_view machine);

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_MACHINE_H
