#include "Compile.h"

#include "graft/Compiler/Describe.h"
#include "graft/Compiler/Frontend.h"
#include "graft/Compiler/Registration.h"
#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Dialect/TG/Transforms/Passes.h"
#include "graft/Support/Text.h"
#include "graft/TensorFlow/Export.h"
#include "mlir/Pass/PassManager.h"

#include <mutex>

namespace mlir::graft {

/// Checks come last, so that they see what a narrower type does.
static void addConversions(OpPassManager &passes, const Flags &flags) {
  if (!flags.floatType.empty())
    passes.addPass(tg::createConvertFloatsPass(
        {flags.floatType, flags.exemptPattern, flags.report}));
  if (flags.narrowInt64)
    passes.addPass(tg::createNarrowInt64Pass({flags.report}));
  if (flags.checkNumerics)
    passes.addPass(tg::createCheckNumericsPass({flags.report}));
}

static LogicalResult runFrontend(ModuleOp module, const Flags &flags) {
  tf::SelectionOptions selection;
  selection.inputs = flags.inputs;
  selection.outputs = flags.outputs;
  selection.inputShapes = flags.inputShapes;
  selection.signatures = flags.signatures;
  selection.gradMemory = flags.gradMemory;
  bool isGraph = !module.getOps<tg::GraphOp>().empty();
  if (isGraph)
    selection.grad = flags.grad;
  PassManager passes(module.getContext());
  buildFromNodesPipeline(passes, selection, [&](OpPassManager &typed) {
    if (!isGraph && !flags.grad.empty())
      typed.addPass(
          tg::createGradPass({llvm::to_vector(flags.grad), flags.gradMemory}));
    addConversions(typed, flags);
  });
  return passes.run(module);
}

static LogicalResult runPhases(ModuleOp module, const Flags &flags,
                               Compilation &compilation) {
  llvm::raw_string_ostream output(compilation.output);
  if (flags.lastPhase == Flags::Phase::Description)
    return describeModel(module, output);
  if (flags.lastPhase != Flags::Phase::Nodes &&
      failed(runFrontend(module, flags)))
    return failure();
  if (flags.lastPhase == Flags::Phase::GraphDef)
    return tf::exportGraphDef(module, output,
                              StringRef(flags.outputPath).ends_with(".pbtxt")
                                  ? tf::GraphDefFormat::Text
                                  : tf::GraphDefFormat::Binary);
  if (flags.lastPhase != Flags::Phase::Backend) {
    module->print(output);
    return success();
  }
  llvm::raw_string_ostream report(compilation.report);
  return runBackend(module, flags.backend, output,
                    flags.report ? &report : nullptr);
}

ModelReader readFile(StringRef path) {
  return [path](const Flags &flags, MLIRContext *context) {
    return readModel(path, {flags.tags, flags.checkpoint}, context);
  };
}

static Compilation compileOrThrow(const ModelReader &read, const Flags &flags) {
  DialectRegistry registry;
  registerDialects(registry);
  // A graph is one function, so threads would have nothing to share out.
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);

  Compilation compilation;
  llvm::raw_string_ostream messages(compilation.messages);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Remark)
      compilation.report += diagnostic.str() + "\n";
    else
      printDiagnostic(diagnostic, messages);
  });
  OwningOpRef<ModuleOp> module = read(flags, &context);
  compilation.succeeded =
      module && succeeded(runPhases(*module, flags, compilation));
  if (!compilation.succeeded) {
    compilation.output.clear();
    compilation.report.clear();
  }
  return compilation;
}

Compilation compile(const ModelReader &read, const Flags &flags) {
  // LLVM's own allocations would end the process. This LLVM is ours alone.
  static std::once_flag installed;
  std::call_once(installed, [] {
    llvm::install_bad_alloc_error_handler(
        [](void *, const char *, bool) { throw std::bad_alloc(); });
  });
  try {
    return compileOrThrow(read, flags);
  } catch (const std::bad_alloc &) {
    return refuse("the compiler ran out of memory\n");
  }
}

Compilation refuse(const Twine &message) {
  Compilation compilation;
  compilation.messages = ("error: " + message).str();
  return compilation;
}

Compilation compileWithFlags(const ModelReader &read,
                             ArrayRef<const char *> arguments) {
  llvm::Expected<Flags> flags = parseFlags(arguments);
  if (!flags)
    return refuse(llvm::toString(flags.takeError()));
  if (!flags->models.empty())
    return refuse("'" + flags->models.front() +
                  "' is not a flag; flags start with --");
  if (!flags->outputPath.empty() || flags->help || flags->version)
    return refuse("-o, --help and --version are for the command line alone");
  Compilation compilation = compile(read, *flags);
  if (compilation.messages.ends_with('\n'))
    compilation.messages.pop_back();
  return compilation;
}

} // namespace mlir::graft
