#ifndef GRAFT_LIB_COMPILER_DRIVER_FLAGS_H
#define GRAFT_LIB_COMPILER_DRIVER_FLAGS_H

#include "graft/Compiler/Backend.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace mlir::graft {

/// What the flags ask for.
struct Flags {
  /// How far compilation goes. The back end has stages of its own.
  enum class Phase { Description, Nodes, TG, GraphDef, Backend };

  bool stopsEarly() const {
    return lastPhase != Phase::Backend ||
           backend.stopAt != BackendOptions::Stage::Module;
  }

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> inputShapes;
  std::vector<std::string> signatures;
  std::vector<std::string> tags;
  std::vector<std::string> grad;
  std::string gradMemory = "linear";
  std::string checkpoint;
  std::string floatType;
  std::string exemptPattern;
  bool narrowInt64 = false;
  bool checkNumerics = false;
  Phase lastPhase = Phase::Backend;
  BackendOptions backend{};
  bool report = false;

  // These are for the command line alone.
  std::vector<std::string> models;
  std::string outputPath;
  bool help = false;
  bool version = false;
};

/// Keeps no global state, unlike llvm::cl, so threads may compile at once.
llvm::Expected<Flags> parseFlags(ArrayRef<const char *> arguments);

void printUsage(raw_ostream &stream);

} // namespace mlir::graft

#endif // GRAFT_LIB_COMPILER_DRIVER_FLAGS_H
