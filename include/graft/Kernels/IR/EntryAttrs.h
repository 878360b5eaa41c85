// What a lowered function keeps of its signature, for the module's tables.

#ifndef GRAFT_KERNELS_IR_ENTRYATTRS_H
#define GRAFT_KERNELS_IR_ENTRYATTRS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::graft {

/// A function's type as its callers see it, with shapes and signedness.
constexpr StringLiteral signatureAttrName = "graft.signature";
/// The names of a function's inputs and results, as arrays of strings.
constexpr StringLiteral inputNamesAttrName = "graft.inputs";
constexpr StringLiteral resultNamesAttrName = "graft.results";
/// The names of the variables that its last inputs and results stand for.
constexpr StringLiteral readsAttrName = "graft.reads";
constexpr StringLiteral writesAttrName = "graft.writes";
/// The `tg.feature`s of its inputs.
constexpr StringLiteral featuresAttrName = "graft.features";

} // namespace mlir::graft

#endif // GRAFT_KERNELS_IR_ENTRYATTRS_H
