// Which variable each resource handle and each reference stands for.

#ifndef GRAFT_LIB_TENSORFLOW_TRANSFORMS_HANDLES_H
#define GRAFT_LIB_TENSORFLOW_TRANSFORMS_HANDLES_H

#include "graft/TensorFlow/Transforms/NodeUtils.h"

#include <deque>

namespace mlir::graft::tf {

/// One variable, and all that a module's functions do to it.
struct Variable {
  Variable(StringRef name, tg::NodeOp declaration, TensorType type)
      : name(name), location(declaration.getLoc()), type(type) {}

  /// What each load of the module starts from, or null for nothing.
  ElementsAttr getInitialValue() const;
  /// Whether its values always have the declared sizes.
  bool hasFixedShape() const { return type.hasStaticShape() && !isReshaped; }

  std::string name;
  Location location;
  /// As declared.
  TensorType type;
  /// The attributes that Variables.h describes.
  Attribute saved;
  ElementsAttr initializer;
  /// For a temporary variable, the node that makes it anew whenever it runs.
  Operation *creator = nullptr;

  bool isUpdated = false;
  /// Whether an update needs no earlier value.
  bool isAssigned = false;
  /// Whether a reference's assignment may disregard the declared shape.
  bool isReshaped = false;
  bool runsInitializer = false;
};

class Handles {
public:
  /// Follows the handles of one more function. Fails if the variable that one
  /// stands for is not known until run time.
  LogicalResult add(func::FuncOp function);

  /// Null for any other value.
  Variable *lookup(Value handle) const {
    return variablesByHandle.lookup(handle);
  }
  /// Those that the regions of a loop or a branch update, and that outlive it.
  SmallVector<Variable *> getUpdated(Operation *op) const;

  std::deque<Variable> variables;

private:
  LogicalResult visit(Operation *op);
  LogicalResult visitRegions(Operation *op);
  LogicalResult visitLoop(tg::WhileOp loop);
  LogicalResult visitBranches(Operation *op);
  LogicalResult declare(tg::NodeOp node);
  LogicalResult visitUpdate(tg::NodeOp node);
  void forward(Value from, Value to);

  llvm::StringMap<Variable *> variablesByName;
  DenseMap<Value, Variable *> variablesByHandle;
  DenseMap<Operation *, SetVector<Variable *>> updated;
};

/// Whether `op` declares a variable, which may be a temporary one.
bool makesHandle(Operation *op);

bool isLoopOrBranch(Operation *op);

/// Whether each result of `op` is the input in the same position.
bool isForwarder(Operation *op);

/// Whether an update takes this input as a variable, and not for its value.
bool takesVariable(tg::NodeOp update, unsigned input);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_TRANSFORMS_HANDLES_H
