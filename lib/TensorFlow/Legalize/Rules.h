// Which of TensorFlow's ops compile.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_RULES_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_RULES_H

#include "Node.h"

namespace mlir::graft::tf {

const RuleTable &getRules();

/// Whether the op needs no rule, since it only passes its inputs on.
bool isIdentity(StringRef opType);

/// Refuses a node that TensorFlow may well run, for a limit of Graft's own.
/// Shape inference does not count that as inputs which do not fit.
InFlightDiagnostic decline(Node &node);
bool isDeclined(Diagnostic &diagnostic);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_RULES_H
