#ifndef GRAFT_RUN_FILES_H
#define GRAFT_RUN_FILES_H

#include <string>
#include <vector>

namespace graft::run {

/// Reads pipes too.
std::vector<char> readFile(const std::string &path);

} // namespace graft::run

#endif // GRAFT_RUN_FILES_H
