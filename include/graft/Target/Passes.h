#ifndef GRAFT_TARGET_PASSES_H
#define GRAFT_TARGET_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Target/Passes.h.inc"

/// On the module: the constants that the host program indexes, in order.
constexpr StringLiteral constantsAttrName = "graft.constants";
/// On the module: a line for the report on each type that shaders emulate.
constexpr StringLiteral emulatedAttrName = "graft.emulated";
/// On an entry point: the name that callers know it by.
constexpr StringLiteral entryNameAttrName = "graft.name";

/// The text form of a SPIR-V binary.
std::string disassembleSPIRV(ArrayRef<int32_t> code);

} // namespace mlir::graft

#endif // GRAFT_TARGET_PASSES_H
