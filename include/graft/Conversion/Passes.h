#ifndef GRAFT_CONVERSION_PASSES_H
#define GRAFT_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::graft {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Conversion/Passes.h.inc"

/// A function's type as its callers see it, with shapes and signedness.
constexpr StringLiteral signatureAttrName = "graft.signature";
/// The names of a function's inputs and results, as arrays of strings.
constexpr StringLiteral inputNamesAttrName = "graft.inputs";
constexpr StringLiteral resultNamesAttrName = "graft.results";
/// The names of the variables that its last inputs and results stand for.
constexpr StringLiteral readsAttrName = "graft.reads";
constexpr StringLiteral writesAttrName = "graft.writes";

} // namespace mlir::graft

#endif // GRAFT_CONVERSION_PASSES_H
