// MLIR's own main function for such a tool cannot open a folder, and deletes
// the output's file on a failure.

#include "graft/Compiler/Tools.h"

#include "Tool.h"
#include "graft/Compiler/Frontend.h"
#include "graft/Dialect/TG/IR/TGDialect.h"
#include "graft/Drawing/Dot.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/Export.h"
#include "graft/TensorFlow/Import.h"
#include "graft/TensorFlow/Legalize/Passes.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Support/FileUtilities.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::graft;
namespace cl = llvm::cl;

namespace {

enum class Action { ImportGraphDef, ImportModel, GraphDef, Dot, ListOps };

struct Options {
  cl::opt<std::string> input{cl::Positional, cl::desc("<input file>"),
                             cl::init("-")};
  cl::opt<std::string> output{"o", cl::desc("Where to write"),
                              cl::value_desc("file"), cl::init("-")};
  cl::opt<Action> action{
      cl::desc("What to do"), cl::Required,
      cl::values(
          clEnumValN(Action::ImportGraphDef, "import-graphdef",
                     "Read a binary or text GraphDef"),
          clEnumValN(Action::ImportModel, "import-saved-model",
                     "Read a SavedModel, a MetaGraph or a GraphDef, with its "
                     "variables"),
          clEnumValN(Action::GraphDef, "export-graphdef", "Write a GraphDef"),
          clEnumValN(Action::Dot, "export-dot", "Write a picture for Graphviz"),
          clEnumValN(Action::ListOps, "list-ops",
                     "List the TensorFlow ops that compile"))};
  cl::list<std::string> tags{
      "tags", cl::CommaSeparated,
      cl::desc("The tags of the SavedModel's graph to read")};
  cl::opt<std::string> checkpoint{"checkpoint",
                                  cl::desc("Where the variables are saved")};
  cl::opt<bool> text{"text", cl::desc("Export a GraphDef as text")};
  cl::opt<unsigned> maxOps{
      "max-ops", cl::init(draw::kDefaultMaxOps),
      cl::desc("Close a picture's scopes to keep to about this many shapes; 0 "
               "opens them all")};
};

} // namespace

/// What is exported is MLIR if it is piped in or named so, or else a model.
static OwningOpRef<ModuleOp>
read(llvm::MemoryBufferRef file, const Options &options, MLIRContext *context) {
  if (options.action == Action::ImportGraphDef)
    return tf::importGraphDef(file, context);
  StringRef extension = llvm::sys::path::extension(options.input);
  if (options.action != Action::ImportModel &&
      (options.input == "-" || isBytecode(file) ||
       extension.starts_with_insensitive(".mlir")))
    return parseMLIR(file, context);
  std::vector<std::string> tags(options.tags.begin(), options.tags.end());
  return tf::importModel(file, {tags, options.checkpoint}, context);
}

static LogicalResult write(ModuleOp module, const Options &options,
                           raw_ostream &stream) {
  if (options.action == Action::GraphDef)
    return tf::exportGraphDef(module, stream,
                              options.text ? tf::GraphDefFormat::Text
                                           : tf::GraphDefFormat::Binary);
  if (options.action == Action::Dot) {
    edit::Editor editor(module);
    draw::writeDot(editor, {.maxOps = options.maxOps}, stream);
    return success();
  }
  if (failed(verify(module)))
    return failure();
  module->print(stream, OpPrintingFlags().assumeVerified());
  return success();
}

static int translate(const Options &options) {
  std::string path = options.input, message, output;
  llvm::raw_string_ostream stream(output);
  if (options.action == Action::ListOps) {
    tf::printSupportedOps(stream);
    return writeOutput(options.output, output);
  }
  if (llvm::sys::fs::is_directory(path))
    path = tf::findModelFile(path);
  auto file = openInputFile(path, &message);
  if (!file)
    return fail(message);

  MLIRContext context;
  context.loadDialect<func::FuncDialect, tg::TGDialect>();
  // MLIR's own handler would quote a line of the file, which may be binary.
  ScopedDiagnosticHandler handler(&context, [](Diagnostic &diagnostic) {
    printDiagnostic(diagnostic, llvm::errs());
  });
  OwningOpRef<ModuleOp> module = read(*file, options, &context);
  if (!module || failed(write(*module, options, stream)))
    return 1;
  return writeOutput(options.output, output);
}

int graft_compiler_translate_main(int argc, char **argv) {
  prepareOptions("graft-translate");
  llvm::InitLLVM handleSignals(argc, argv);
  Options options;
  registerAsmPrinterCLOptions();
  cl::ParseCommandLineOptions(argc, argv, "Converts graphs to and from MLIR\n");
  return translate(options);
}
