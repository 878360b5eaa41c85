#include "graft/Compiler/Tools.h"

#include "Tool.h"
#include "graft/Compiler/Frontend.h"
#include "graft/Compiler/Registration.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir;
using namespace mlir::graft;

/// As MLIR's own main function, which would parse the file as it lies, and
/// delete the output's file on a failure, even if that is the input.
static int optimize(StringRef inputPath, StringRef outputPath,
                    DialectRegistry &registry,
                    const MlirOptMainConfig &config) {
  std::string message, output;
  auto input = openInputFile(inputPath, &message);
  if (!input)
    return fail(message);
  auto prepared = prepareMLIR(*input);
  if (!prepared)
    return fail(inputPath + ": " + llvm::toString(prepared.takeError()));
  llvm::raw_string_ostream buffer(output);
  // What precedes a failure is worth seeing, but not worth a file.
  raw_ostream &stream =
      outputPath == "-" ? llvm::outs() : static_cast<raw_ostream &>(buffer);
  if (failed(MlirOptMain(stream, std::move(*prepared), registry, config)))
    return 1;
  return writeOutput(outputPath, output);
}

int graft_compiler_opt_main(int argc, char **argv) {
  prepareOptions("graft-opt");
  DialectRegistry registry;
  graft::registerDialects(registry);
  graft::registerPasses();
  auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "Runs Graft's passes\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM handleSignals(argc, argv);
  return optimize(input, output, registry, config);
}
