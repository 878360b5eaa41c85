// Text that comes from users, and text that goes to them.

#ifndef GRAFT_SUPPORT_TEXT_H
#define GRAFT_SUPPORT_TEXT_H

#include "mlir/IR/Diagnostics.h"

namespace mlir::graft {

/// Undoes what Windows tools do to a text file: drops a byte-order mark, and
/// turns UTF-16 into UTF-8, kept in `storage`. Other bytes come back unchanged.
StringRef decodeText(StringRef bytes, std::string &storage);

/// Gives "; did you mean 'a' or 'b'?" for the `candidates` that are most like
/// `name`, or "" if none is.
std::string suggestNames(StringRef name, ArrayRef<StringRef> candidates);

/// The name of a bool or a number type, such as "float32".
std::string getNumPyName(Type element);

/// Prints a diagnostic and its notes, a line each, as in
/// "error: node 'a/b': ...". Notes that only show IR are left out.
void printDiagnostic(const Diagnostic &diagnostic, raw_ostream &stream);

} // namespace mlir::graft

#endif // GRAFT_SUPPORT_TEXT_H
