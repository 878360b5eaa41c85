// From --input flags to a function's inputs.

#ifndef GRAFT_RUN_INPUTS_H
#define GRAFT_RUN_INPUTS_H

#include "Array.h"

#include <map>
#include <span>
#include <string>

namespace graft::run {

/// Each of `flags` is [NAME=]VALUE, where VALUE is a path or a literal. Those
/// without a name go, in order, to the inputs that no flag names.
std::vector<Array> readInputs(const GraftFunction *function,
                              std::span<const std::string> flags);

/// The inputs that `flags` give, by position. Each flag is NAME=VALUE.
std::map<size_t, Array> readNamedInputs(const GraftFunction *function,
                                        std::span<const std::string> flags);

} // namespace graft::run

#endif // GRAFT_RUN_INPUTS_H
