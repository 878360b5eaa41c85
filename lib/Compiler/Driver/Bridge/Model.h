#ifndef GRAFT_LIB_COMPILER_DRIVER_BRIDGE_MODEL_H
#define GRAFT_LIB_COMPILER_DRIVER_BRIDGE_MODEL_H

#include "graft/Editing/Editor.h"

namespace mlir::graft::bridge {

/// The context of all models, so that ops can be copied between them. It lasts
/// for as long as one of them does.
std::shared_ptr<MLIRContext> getSharedContext();

struct Messages {
  std::string errors, warnings;
};

/// What was reported in that context on this thread, and has not been cleared.
Messages &getMessages();

/// A graph and its library, open for editing.
class Model {
public:
  explicit Model(OwningOpRef<ModuleOp> module);
  ~Model();

private:
  std::shared_ptr<MLIRContext> context = getSharedContext();
  OwningOpRef<ModuleOp> module;

public:
  edit::Editor editor;
};

} // namespace mlir::graft::bridge

#endif // GRAFT_LIB_COMPILER_DRIVER_BRIDGE_MODEL_H
