// A plugin that shows clang-tidy only the project's own declarations, as clangd
// does. Otherwise the first check that asks for a node's parent has it read and
// index all of MLIR's headers, which takes ten times as long as the rest.

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace {

using namespace clang;

struct NarrowScope : ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    std::vector<Decl *> own;
    for (Decl *declaration : context.getTranslationUnitDecl()->noload_decls())
      if (!declaration->isImplicit() &&
          !context.getSourceManager().isInSystemHeader(
              declaration->getLocation()))
        own.push_back(declaration);
    context.setTraversalScope(own);
  }
};

struct Plugin : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &,
                                                 StringRef) override {
    return std::make_unique<NarrowScope>();
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

FrontendPluginRegistry::Add<Plugin> plugin("graft-tidy-scope", "");

} // namespace
