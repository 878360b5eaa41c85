#ifndef GRAFT_PYTHON_BRIDGE_H
#define GRAFT_PYTHON_BRIDGE_H

#include "Text.h"

namespace graft::python {

/// Adds graft/Compiler/Bridge.h to `module`.
void addBridge(nb::module_ &module);

} // namespace graft::python

#endif // GRAFT_PYTHON_BRIDGE_H
