// What import, the node passes and legalization share about variables.

#ifndef GRAFT_TENSORFLOW_VARIABLES_H
#define GRAFT_TENSORFLOW_VARIABLES_H

#include "graft/Dialect/TG/IR/NodeOps.h"

namespace mlir::graft::tf {

/// On a variable's node: its value in the checkpoint, or a string that says why
/// there is none. The latter is an error only if the value is needed.
inline constexpr llvm::StringLiteral kSavedAttr = "tg.saved";

/// On a variable's node: the constant that its initializer would assign.
inline constexpr llvm::StringLiteral kInitializerAttr = "tg.initializer";

/// Marks a node that assigned variables, and is now pure: it takes their values
/// in their place, and its first results are their new values.
inline constexpr llvm::StringLiteral kUpdatesAttr = "tg.updates";

/// The NoOp of an exported graph that gives its variables their saved values.
inline constexpr llvm::StringLiteral kRestoreNode = "restore_saved_values";

/// After a variable's name, gives that of the Const with its saved value.
inline constexpr llvm::StringLiteral kSavedValueSuffix = "/saved_value";

/// Whether `op`, which may be null, declares a resource or reference variable.
bool isVariable(Operation *op);

/// Whether the node declares a new variable each time that it runs.
bool isAnonymous(tg::NodeOp variable);

/// The same for all the nodes that declare one variable, and for no other.
StringRef getVariableName(tg::NodeOp variable);

/// What the node says that its variable holds, or null if it names no dtype.
TensorType getDeclaredType(tg::NodeOp variable);

/// Whether the node gives its first input's variable a whole new value.
bool isAssignment(tg::NodeOp node);

/// Whether an op of this type changes the variables among its inputs.
bool updatesVariables(StringRef opType);

/// Whether an op of this type takes a resource variable and leaves it as it is.
bool readsVariable(StringRef opType);

/// Whether `node` is the assignment that TensorFlow made with the variable
/// whose node has the name `variable`.
bool isInitializer(tg::NodeOp node, StringRef variable);

/// The library function that the node is a plain call of, or null.
tg::FunctionOp findCallee(tg::NodeOp node, SymbolTable &library);

/// A variable, and where a value for it comes from.
struct Assignment {
  tg::NodeOp node;
  tg::NodeOp variable;
  Value source;
};

/// The updates that running `roots` does, in the functions that they call too.
/// Sources are followed back through calls and Identity nodes, and are null for
/// an update that is not an assignment. Gives nothing if the calls expand to
/// more nodes than may be inlined.
std::optional<SmallVector<Assignment>>
findAssignments(ModuleOp module, ArrayRef<tg::NodeOp> roots);

/// The assignments of a Const that the graph's `kRestoreNode`, if any, runs.
SmallVector<Assignment> findRestoredConstants(tg::GraphOp graph);

/// The numbers that a Const gives, or a Fill of constants, or else null.
ElementsAttr evaluateConstant(Value value);

} // namespace mlir::graft::tf

#endif // GRAFT_TENSORFLOW_VARIABLES_H
