#ifndef GRAFT_LIB_COMPILER_MODULEWRITER_H
#define GRAFT_LIB_COMPILER_MODULEWRITER_H

#include "graft/Compiler/Backend.h"
#include "graft/Target/Host/Program.h"

namespace mlir::graft {

/// Writes a .graft file, as graft/module_format.h lays it out.
void writeModule(BackendOptions::Target target, StringRef machine,
                 StringRef code, ArrayRef<Weight> weights, raw_ostream &output);

} // namespace mlir::graft

#endif // GRAFT_LIB_COMPILER_MODULEWRITER_H
