#ifndef GRAFT_RUN_FILES_H
#define GRAFT_RUN_FILES_H

#include "Options.h"

#include <span>
#include <string>
#include <vector>

namespace graft::run {

/// Reads pipes too.
std::vector<char> readFile(const std::string &path);

/// Fails if an output would replace the module, records or another output.
void checkOutputs(const Options &options, std::span<const std::string> records);

} // namespace graft::run

#endif // GRAFT_RUN_FILES_H
