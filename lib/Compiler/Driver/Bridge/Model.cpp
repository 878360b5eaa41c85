#include "Model.h"

#include "graft/Compiler/Registration.h"
#include "graft/Support/Text.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/SetOperations.h"

namespace mlir::graft::bridge {

using Blobs = DenseSet<DialectResourceBlobManager::BlobEntry *>;

Messages &getMessages() {
  thread_local Messages messages;
  return messages;
}

std::shared_ptr<MLIRContext> getSharedContext() {
  static std::weak_ptr<MLIRContext> shared;
  if (std::shared_ptr<MLIRContext> context = shared.lock())
    return context;
  DialectRegistry registry;
  registerDialects(registry);
  auto context =
      std::make_shared<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->loadDialect<tg::TGDialect>();
  context->printOpOnDiagnostic(false);
  context->getDiagEngine().registerHandler([](Diagnostic &diagnostic) {
    bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
    llvm::raw_string_ostream stream(isError ? getMessages().errors
                                            : getMessages().warnings);
    printDiagnostic(diagnostic, stream);
  });
  shared = context;
  return context;
}

/// Never destroyed, since a model may be freed as the process ends.
static DenseSet<edit::Editor *> &getLiveEditors() {
  static auto *editors = new DenseSet<edit::Editor *>;
  return *editors;
}

static Blobs findBlobs(Operation *module) {
  Blobs blobs;
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr constant) {
    blobs.insert(constant.getRawHandle().getResource());
  });
  module->walk([&](Operation *op) {
    auto node = dyn_cast<tg::NodeOp>(op);
    walker.walk(node ? node.getNodeAttrs() : op->getAttrDictionary());
    walker.walk(op->getRawDictionaryAttrs());
  });
  return blobs;
}

Model::Model(OwningOpRef<ModuleOp> owned)
    : module(std::move(owned)), editor(*module) {
  getLiveEditors().insert(&editor);
}

/// The context would keep the weights, so those that no model shares go now.
Model::~Model() {
  DenseSet<edit::Editor *> &others = getLiveEditors();
  others.erase(&editor);
  // A rollback may bring back weights that no module has now.
  if (others.empty() ||
      llvm::any_of(others, std::mem_fn(&edit::Editor::isInTransaction)))
    return;
  Blobs blobs = findBlobs(*module);
  for (edit::Editor *other : others)
    if (!blobs.empty())
      llvm::set_subtract(blobs, findBlobs(other->getModule()));
  for (DialectResourceBlobManager::BlobEntry *blob : blobs)
    blob->setBlob(AsmResourceBlob());
}

} // namespace mlir::graft::bridge
