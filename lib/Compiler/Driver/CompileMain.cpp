#include "graft/Compiler/Tools.h"

#include "Compile.h"
#include "Tool.h"
#include "graft/TensorFlow/Import.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"

using namespace mlir::graft;
namespace fs = llvm::sys::fs;

static bool isCheckpointFile(llvm::StringRef path) {
  llvm::Regex part(R"(\.(index|data-[0-9]+-of-[0-9]+)$)");
  return part.match(path) && fs::exists(path);
}

static int compileToFile(const std::string &model, const Flags &flags) {
  std::string path = flags.outputPath;
  if (path.empty() && flags.lastPhase == Flags::Phase::GraphDef)
    return fail("no output file is named; add -o OUT.pb");
  if (path.empty() && flags.stopsEarly())
    path = "-";
  if (path.empty() && !flags.report)
    return fail("no output file is named; add -o OUT.graft");
  if (fs::equivalent(tf::findModelFile(model), path))
    return fail("-o names the model itself; choose another file");
  if (isCheckpointFile(path))
    return fail("-o names a part of a checkpoint; choose another file");

  Compilation compilation = compile(readFile(model), flags);
  llvm::errs() << compilation.messages;
  if (!compilation.succeeded)
    return 1;
  if (!path.empty() && writeOutput(path, compilation.output) != 0)
    return 1;
  if (path != "-")
    return writeOutput("-", compilation.report);
  llvm::errs() << compilation.report;
  return 0;
}

int graft_compiler_compile_main(int argc, char **argv) {
  llvm::Expected<Flags> flags = parseFlags({argv + 1, argv + argc});
  if (!flags)
    return fail(llvm::toString(flags.takeError()));
  if (flags->help) {
    printUsage(llvm::outs());
    return 0;
  }
  if (flags->version) {
    printVersion("graft-compile", llvm::outs());
    return 0;
  }
  if (flags->models.empty())
    return fail("no model is named; run graft-compile MODEL -o OUT.graft, or "
                "see --help");
  if (flags->models.size() > 1)
    return fail("both '" + flags->models[0] + "' and '" + flags->models[1] +
                "' are named as the model; name one, and put -o before the "
                "output");
  return compileToFile(flags->models.front(), *flags);
}
