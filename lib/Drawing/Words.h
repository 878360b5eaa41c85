// The text in a picture.

#ifndef GRAFT_LIB_DRAWING_WORDS_H
#define GRAFT_LIB_DRAWING_WORDS_H

#include "mlir/IR/Operation.h"

namespace mlir::graft::draw {

/// `name` without its scopes.
inline StringRef getLastName(StringRef name) {
  return name.contains('/') ? name.rsplit('/').second : name;
}

/// Such as "?×28×28", or "int32[2]". The commonest dtype goes unsaid.
std::string describeBriefly(Type type);

/// Such as "Conv2D", or "tg.reduce sum".
std::string describeOp(Operation *op);

/// How its users show a constant or a variable. For another op, "".
std::string describeData(Operation *op);

/// Any bytes as text in one of Graphviz's HTML labels. What cannot be printed
/// is spelled as in "\x0a", and a text over `maxLength` loses its middle.
std::string escape(StringRef text, size_t maxLength);

} // namespace mlir::graft::draw

#endif // GRAFT_LIB_DRAWING_WORDS_H
