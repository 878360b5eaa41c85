// Which of TensorFlow's ops compile.

#ifndef GRAFT_LIB_TENSORFLOW_LEGALIZE_RULES_H
#define GRAFT_LIB_TENSORFLOW_LEGALIZE_RULES_H

#include "Node.h"

namespace mlir::graft::tf {

const RuleTable &getRules();

/// Whether the op needs no rule, since it only passes its inputs on.
bool isIdentity(StringRef opType);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_LEGALIZE_RULES_H
