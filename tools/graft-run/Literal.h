// Tensors written on the command line, such as 5 or [[1, 2], [3, 4]].

#ifndef GRAFT_RUN_LITERAL_H
#define GRAFT_RUN_LITERAL_H

#include "Array.h"

#include <string_view>

namespace graft::run {

/// Whether `text` is meant as a literal, valid or not, and not as a path.
bool looksLikeLiteral(std::string_view text);

/// The port gives the dtype, and the sizes that an empty list leaves open.
Array parseLiteral(std::string_view text, const GraftTensorSpec &port);

} // namespace graft::run

#endif // GRAFT_RUN_LITERAL_H
