#include "graft/Support/Text.h"
#include "graft/TensorFlow/Import.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

using Importer = OwningOpRef<ModuleOp> (*)(llvm::MemoryBufferRef,
                                           MLIRContext *);

static TranslateSourceMgrToMLIRFunction translateWith(Importer import) {
  return [import](const std::shared_ptr<llvm::SourceMgr> &sources,
                  MLIRContext *context) -> OwningOpRef<Operation *> {
    // MLIR's own handler would quote a line of the file, which may be binary.
    ScopedDiagnosticHandler handler(context, [](Diagnostic &diagnostic) {
      graft::printDiagnostic(diagnostic, llvm::errs());
    });
    return import(*sources->getMemoryBuffer(sources->getMainFileID()), context);
  };
}

int main(int argc, char **argv) {
  static llvm::cl::list<std::string> tags(
      "tags", llvm::cl::CommaSeparated,
      llvm::cl::desc("The tags of the SavedModel's graph to read"));
  static llvm::cl::opt<std::string> checkpoint(
      "checkpoint", llvm::cl::desc("Where the variables are saved"));
  TranslateToMLIRRegistration graphDef(
      "import-graphdef", "Read a binary or text GraphDef",
      translateWith(graft::tf::importGraphDef));
  TranslateToMLIRRegistration savedModel(
      "import-saved-model",
      "Read a SavedModel, a MetaGraph or a GraphDef, with its variables",
      translateWith([](llvm::MemoryBufferRef file, MLIRContext *context) {
        return graft::tf::importModel(file, {tags, checkpoint}, context);
      }));
  // Like --help, this ends the program before it waits for an input.
  llvm::cl::opt<bool> listOps(
      "list-ops", llvm::cl::desc("List the TensorFlow ops that compile"),
      llvm::cl::callback([](const bool &) {
        graft::tf::printSupportedOps(llvm::outs());
        std::exit(EXIT_SUCCESS);
      }));

  // MLIR opens the input itself, and it cannot open a folder.
  std::vector<std::string> arguments(argv, argv + argc);
  for (int index = 1; index < argc; ++index)
    if (llvm::sys::fs::is_directory(arguments[index])) {
      arguments[index] = graft::tf::findModelFile(arguments[index]);
      argv[index] = arguments[index].data();
    }
  return failed(mlirTranslateMain(argc, argv, "Converts graphs to MLIR\n"));
}
