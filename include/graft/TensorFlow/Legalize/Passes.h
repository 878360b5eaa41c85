#ifndef GRAFT_TENSORFLOW_LEGALIZE_PASSES_H
#define GRAFT_TENSORFLOW_LEGALIZE_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft::tf {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/TensorFlow/Legalize/Passes.h.inc"

/// Writes a Markdown page that lists the ops which the pass rewrites.
void printSupportedOps(raw_ostream &out);

/// Whether --tg-legalize-nodes has a rule for nodes of this type.
bool canLegalize(StringRef opType);

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_LEGALIZE_PASSES_H
