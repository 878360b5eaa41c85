// Reading files, and writing them whole or not at all.

#ifndef GRAFT_RUN_FILES_H
#define GRAFT_RUN_FILES_H

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graft::run {

/// Reads pipes too.
std::vector<char> readFile(const std::string &path);

struct OutputFile {
  std::string path;
  std::string header;
  std::string_view body;
};

/// Replaces no file until all have been written.
void writeFiles(std::span<const OutputFile> files);

} // namespace graft::run

#endif // GRAFT_RUN_FILES_H
