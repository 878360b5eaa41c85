#include "graft/Target/Host/Linker.h"

#include "lld/Common/Driver.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

namespace mlir::graft {

FailureOr<std::string> linkSharedObject(StringRef object, Location loc) {
  SmallString<128> folder;
  if (std::error_code error =
          llvm::sys::fs::createUniqueDirectory("graft", folder))
    return emitError(loc) << "cannot make a temporary folder: "
                          << error.message()
                          << "; set TMPDIR to a writable one";
  llvm::scope_exit cleanUp(
      [&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  std::string input = (folder + "/module.o").str(),
              output = (folder + "/module.so").str();
  if (llvm::Error error = llvm::writeToOutput(input, [&](raw_ostream &stream) {
        stream << object;
        return llvm::Error::success();
      }))
    return emitError(loc) << "cannot write a temporary file: "
                          << toString(std::move(error));

  std::string messages;
  llvm::raw_string_ostream stream(messages);
  // lld keeps its state in globals.
  static std::mutex oneAtATime;
  std::scoped_lock lock(oneAtATime);
  lld::Result result =
      lld::lldMain({"ld.lld", "-shared", "--threads=1", "-z", "now", "-z",
                    "noexecstack", input.c_str(), "-o", output.c_str()},
                   stream, stream, {{lld::Gnu, &lld::elf::link}});
  auto linked = llvm::MemoryBuffer::getFile(output);
  if (result.retCode != 0 || !linked)
    return emitError(loc) << "cannot link the module: " << messages;
  return (*linked)->getBuffer().str();
}

} // namespace mlir::graft
