#include "Model.h"

#include "graft/Compiler/Registration.h"
#include "graft/Support/Text.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/SetOperations.h"

namespace mlir::graft::bridge {

using Blobs = DenseSet<DialectResourceBlobManager::BlobEntry *>;

std::string &getErrors() {
  thread_local std::string errors;
  return errors;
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
    llvm::raw_string_ostream stream(getErrors());
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
      printDiagnostic(diagnostic, stream);
  });
  shared = context;
  return context;
}

/// Never destroyed, since a model may be freed as the process ends.
static DenseSet<Operation *> &getLiveModules() {
  static auto *modules = new DenseSet<Operation *>;
  return *modules;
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
  getLiveModules().insert(*module);
}

/// The context would keep the weights, so those that no model shares go now.
Model::~Model() {
  getLiveModules().erase(*module);
  if (getLiveModules().empty())
    return;
  Blobs blobs = findBlobs(*module);
  for (Operation *other : getLiveModules())
    if (!blobs.empty())
      llvm::set_subtract(blobs, findBlobs(other));
  for (DialectResourceBlobManager::BlobEntry *blob : blobs)
    blob->setBlob(AsmResourceBlob());
}

} // namespace mlir::graft::bridge
