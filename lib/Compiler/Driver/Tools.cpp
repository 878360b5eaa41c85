#include "graft/Compiler/Tools.h"

#include "graft/Compiler/Frontend.h"
#include "graft/Compiler/Registration.h"
#include "graft/Dialect/TG/IR/TGDialect.h"
#include "graft/Drawing/Dot.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/Export.h"
#include "graft/TensorFlow/Import.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;

using Importer = OwningOpRef<ModuleOp> (*)(llvm::MemoryBufferRef,
                                           MLIRContext *);
using Exporter = LogicalResult (*)(ModuleOp, raw_ostream &);

/// MLIR's own handler would quote a line of the file, which may be binary.
static void printToStandardError(Diagnostic &diagnostic) {
  graft::printDiagnostic(diagnostic, llvm::errs());
}

static TranslateSourceMgrToMLIRFunction translateWith(Importer import) {
  return [import](const std::shared_ptr<llvm::SourceMgr> &sources,
                  MLIRContext *context) -> OwningOpRef<Operation *> {
    ScopedDiagnosticHandler handler(context, printToStandardError);
    return import(*sources->getMemoryBuffer(sources->getMainFileID()), context);
  };
}

/// The input is MLIR if it is piped in or named so, and otherwise a model.
static TranslateFunction translateWith(Importer import, Exporter write) {
  return [=](const std::shared_ptr<llvm::SourceMgr> &sources,
             raw_ostream &stream, MLIRContext *context) {
    ScopedDiagnosticHandler handler(context, printToStandardError);
    context->loadDialect<func::FuncDialect, graft::tg::TGDialect>();
    llvm::MemoryBufferRef file =
        *sources->getMemoryBuffer(sources->getMainFileID());
    StringRef path = file.getBufferIdentifier();
    bool isMLIR =
        path == "<stdin>" || isBytecode(file) ||
        llvm::sys::path::extension(path).starts_with_insensitive(".mlir");
    OwningOpRef<ModuleOp> module =
        isMLIR ? graft::parseMLIR(file, context) : import(file, context);
    return module ? write(*module, stream) : failure();
  };
}

/// LLVM's back ends bring options of their own, which do nothing in these
/// tools.
static void prepareCommandLine(const char *tool) {
  for (auto &[name, option] : llvm::cl::getRegisteredOptions())
    if (name != "help" && name != "version")
      option->setHiddenFlag(llvm::cl::ReallyHidden);
  llvm::cl::SetVersionPrinter([tool](raw_ostream &stream) {
    stream << tool << " " GRAFT_VERSION "\n";
  });
}

/// As MLIR's own main function, which would parse the file as it lies.
static LogicalResult optimize(StringRef inputPath, StringRef outputPath,
                              DialectRegistry &registry,
                              const MlirOptMainConfig &config) {
  auto refuse = [](const Twine &message) {
    llvm::errs() << "error: " << message << '\n';
    return failure();
  };
  std::string message;
  auto input = openInputFile(inputPath, &message);
  if (!input)
    return refuse(message);
  auto prepared = graft::prepareMLIR(*input);
  if (!prepared)
    return refuse(inputPath + ": " + llvm::toString(prepared.takeError()));
  auto output = openOutputFile(outputPath, &message);
  if (!output)
    return refuse(message);
  if (failed(MlirOptMain(output->os(), std::move(*prepared), registry, config)))
    return failure();
  output->keep();
  return success();
}

int graft_compiler_opt_main(int argc, char **argv) {
  prepareCommandLine("graft-opt");
  DialectRegistry registry;
  graft::registerDialects(registry);
  graft::registerPasses();
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "Runs Graft's passes\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM handleSignals(argc, argv);
  return asMainReturnCode(optimize(input, output, registry, config));
}

int graft_compiler_translate_main(int argc, char **argv) {
  prepareCommandLine("graft-translate");
  static llvm::cl::list<std::string> tags(
      "tags", llvm::cl::CommaSeparated,
      llvm::cl::desc("The tags of the SavedModel's graph to read"));
  static llvm::cl::opt<std::string> checkpoint(
      "checkpoint", llvm::cl::desc("Where the variables are saved"));
  static llvm::cl::opt<bool> text("text",
                                  llvm::cl::desc("Export a GraphDef as text"));
  static llvm::cl::opt<unsigned> maxOps(
      "max-ops", llvm::cl::init(graft::draw::kDefaultMaxOps),
      llvm::cl::desc("Close a picture's scopes to keep to about this many "
                     "shapes; 0 opens them all"));
  Importer importModel = [](llvm::MemoryBufferRef file, MLIRContext *context) {
    return graft::tf::importModel(file, {tags, checkpoint}, context);
  };
  TranslateToMLIRRegistration graphDef(
      "import-graphdef", "Read a binary or text GraphDef",
      translateWith(graft::tf::importGraphDef));
  TranslateToMLIRRegistration savedModel(
      "import-saved-model",
      "Read a SavedModel, a MetaGraph or a GraphDef, with its variables",
      translateWith(importModel));
  TranslateRegistration exportGraphDef(
      "export-graphdef", "Write a GraphDef",
      translateWith(importModel, [](ModuleOp module, raw_ostream &stream) {
        using graft::tf::GraphDefFormat;
        return graft::tf::exportGraphDef(module, stream,
                                         text ? GraphDefFormat::Text
                                              : GraphDefFormat::Binary);
      }));
  TranslateRegistration exportDot(
      "export-dot", "Write a picture for Graphviz",
      translateWith(importModel, [](ModuleOp module, raw_ostream &stream) {
        graft::edit::Editor editor(module);
        graft::draw::writeDot(editor, {.maxOps = maxOps}, stream);
        return success();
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
  return failed(
      mlirTranslateMain(argc, argv, "Converts graphs to and from MLIR\n"));
}
