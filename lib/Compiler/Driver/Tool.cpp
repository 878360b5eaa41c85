#include "Tool.h"

#include "OutputFile.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::graft {

int fail(const Twine &message) {
  llvm::errs() << "error: " << message << '\n';
  return 1;
}

void printVersion(StringRef tool, raw_ostream &stream) {
  stream << tool << " " GRAFT_VERSION "\n";
}

void prepareOptions(const char *tool) {
  // LLVM's back ends bring options of their own, which do nothing here.
  for (auto &[name, option] : llvm::cl::getRegisteredOptions())
    if (name != "help" && name != "version")
      option->setHiddenFlag(llvm::cl::ReallyHidden);
  llvm::cl::SetVersionPrinter(
      [tool](raw_ostream &stream) { printVersion(tool, stream); });
}

int writeOutput(StringRef path, StringRef bytes) {
  if (path == "-") {
    (llvm::outs() << bytes).flush();
    std::error_code error = llvm::outs().error();
    // A stream that is destroyed with its error set ends the process.
    llvm::outs().clear_error();
    return error ? fail("cannot write to standard output: " + error.message())
                 : 0;
  }
  try {
    ::graft::replaceFile(path.str(), bytes);
    return 0;
  } catch (const std::system_error &error) {
    return fail(error.what());
  }
}

} // namespace mlir::graft
