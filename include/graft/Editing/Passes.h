// The editing library as passes.

#ifndef GRAFT_EDITING_PASSES_H
#define GRAFT_EDITING_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft::edit {

#define GEN_PASS_DECL
#include "graft/Editing/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "graft/Editing/Passes.h.inc"

} // namespace mlir::graft::edit

#endif // GRAFT_EDITING_PASSES_H
