// Stand-ins for what lld asks of LLVM for link-time optimization, which Graft
// never uses. They keep every other back end, some 75 MB, out of the compiler.

#include "llvm/Config/llvm-config.h"
#include "llvm/Plugins/PassPlugin.h"

// An empty LLVMInitialize* for each part of each target that Graft lacks.
#include "graft/Target/UnusedBackEnds.inc"

/// Debian's LLVM names Polly, which is packaged apart.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", LLVM_VERSION_STRING,
          [](llvm::PassBuilder &) {}};
}
