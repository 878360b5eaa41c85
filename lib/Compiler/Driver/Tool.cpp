#include "Tool.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::graft {
namespace fs = llvm::sys::fs;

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

static llvm::Error write(llvm::raw_fd_ostream &stream, StringRef bytes) {
  stream << bytes;
  stream.flush();
  std::error_code error = stream.error();
  // A stream that is destroyed with its error set ends the process.
  stream.clear_error();
  return llvm::errorCodeToError(error);
}

static llvm::Error replace(StringRef path, StringRef bytes) {
  // Replacing the file that a shell redirected to would lose what it holds.
  if (path == "-" || path == "/dev/stdout")
    return write(llvm::outs(), bytes);
  // A device or a pipe cannot be replaced.
  if (fs::exists(path) && !fs::is_regular_file(path)) {
    std::error_code error;
    llvm::raw_fd_ostream stream(path, error);
    return error ? llvm::errorCodeToError(error) : write(stream, bytes);
  }

  llvm::SmallString<128> target;
  if (fs::real_path(path, target))
    target = path;
  llvm::Expected<fs::TempFile> file =
      fs::TempFile::create(target + ".%%%%%%%%");
  if (!file)
    return file.takeError();
  llvm::raw_fd_ostream stream(file->FD, /*shouldClose=*/false);
  if (llvm::Error error = write(stream, bytes))
    return llvm::joinErrors(std::move(error), file->discard());
  return file->keep(target);
}

int writeOutput(StringRef path, StringRef bytes) {
  if (llvm::Error error = replace(path, bytes))
    return fail("cannot write '" + path +
                "': " + llvm::toString(std::move(error)));
  return 0;
}

} // namespace mlir::graft
