#ifndef GRAFT_RECORDS_FILES_H
#define GRAFT_RECORDS_FILES_H

#include <span>
#include <string>
#include <vector>

namespace graft::records {

/// The files that `patterns` name, each once. A pattern is a path, a shell's
/// glob, whose matches are sorted, or NAME@3 for NAME-00000-of-00003 and the
/// other two. Throws if one matches nothing, or lacks a shard.
std::vector<std::string> findFiles(std::span<const std::string> patterns);

} // namespace graft::records

#endif // GRAFT_RECORDS_FILES_H
