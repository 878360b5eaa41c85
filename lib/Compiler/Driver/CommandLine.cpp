#include "graft/Compiler/Tools.h"

#include "Compile.h"
#include "llvm/Support/FileSystem.h"

using namespace mlir::graft;
namespace fs = llvm::sys::fs;

static int fail(const llvm::Twine &message) {
  llvm::errs() << "error: " << message << '\n';
  return 1;
}

static llvm::Error write(llvm::raw_fd_ostream &stream, llvm::StringRef bytes) {
  stream << bytes;
  stream.flush();
  std::error_code error = stream.error();
  // A stream that is destroyed with its error set ends the process.
  stream.clear_error();
  return llvm::errorCodeToError(error);
}

/// Replaces a file in one step, so that it is never seen half written.
static llvm::Error writeOutput(llvm::StringRef path, llvm::StringRef bytes) {
  if (path == "-")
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

static int compileToFile(const std::string &model, const Flags &flags) {
  std::string path = flags.outputPath;
  if (path.empty() && flags.lastPhase == Flags::Phase::GraphDef)
    return fail("no output file is named; add -o OUT.pb");
  if (path.empty() && flags.stopsEarly())
    path = "-";
  if (path.empty() && !flags.report)
    return fail("no output file is named; add -o OUT.graft");
  if (fs::equivalent(model, path))
    return fail("-o names the model itself; choose another file");

  Compilation compilation = compile(readFile(model), flags);
  llvm::errs() << compilation.messages;
  if (!compilation.succeeded)
    return 1;
  if (!path.empty())
    if (llvm::Error error = writeOutput(path, compilation.output))
      return fail("cannot write '" + path +
                  "': " + llvm::toString(std::move(error)));
  (path == "-" ? llvm::errs() : llvm::outs()) << compilation.report;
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
    llvm::outs() << "graft-compile " GRAFT_VERSION "\n";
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
