#ifndef GRAFT_TARGET_HOST_PROGRAM_H
#define GRAFT_TARGET_HOST_PROGRAM_H

#include "mlir/IR/BuiltinOps.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir::graft {

/// A constant's place among a module's weights.
struct Weight {
  ElementsAttr value;
  int64_t offset;
  int64_t bytes;
};

struct Program {
  /// Exports one symbol, the GraftProgram of abi.h.
  std::unique_ptr<llvm::Module> code;
  /// These never pass through LLVM or the linker.
  SmallVector<Weight> weights;
};

/// Translates the result of --graft-host-to-llvm, whose shaders and variables
/// it consumes.
FailureOr<Program> translateProgram(ModuleOp module,
                                    llvm::LLVMContext &context);

} // namespace mlir::graft

#endif // GRAFT_TARGET_HOST_PROGRAM_H
