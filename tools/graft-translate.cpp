#include "graft/Support/Text.h"
#include "graft/TensorFlow/Import.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

static OwningOpRef<Operation *> importGraphDef(llvm::SourceMgr &sources,
                                               MLIRContext *context) {
  // MLIR's own handler would quote a line of the file, which may be binary.
  ScopedDiagnosticHandler handler(context, [](Diagnostic &diagnostic) {
    graft::printDiagnostic(diagnostic, llvm::errs());
  });
  return graft::tf::importGraphDef(
      *sources.getMemoryBuffer(sources.getMainFileID()), context);
}

int main(int argc, char **argv) {
  TranslateToMLIRRegistration graphDef(
      "import-graphdef", "Read a binary or text GraphDef", importGraphDef);
  // Like --help, this ends the program before it waits for an input.
  llvm::cl::opt<bool> listOps(
      "list-ops", llvm::cl::desc("List the TensorFlow ops that compile"),
      llvm::cl::callback([](const bool &) {
        graft::tf::printSupportedOps(llvm::outs());
        std::exit(EXIT_SUCCESS);
      }));
  return failed(mlirTranslateMain(argc, argv, "Converts graphs to MLIR\n"));
}
