// Records as JSON, with nothing lost.

#ifndef GRAFT_RECORDS_TOOL_JSON_H
#define GRAFT_RECORDS_TOOL_JSON_H

#include "graft/records/Example.h"

namespace graft::records {

/// A string if `bytes` is UTF-8, and otherwise {"base64": ...}.
std::string formatBytes(std::string_view bytes);
/// A string, in which each byte that is not UTF-8 is a lone surrogate, as in
/// Python's names of files.
std::string formatName(std::string_view name);
std::string formatBase64(std::string_view bytes);

/// The members of an object, without its braces.
std::string formatMembers(const Example &example);
std::string formatMembers(const ExampleList &list);

} // namespace graft::records

#endif // GRAFT_RECORDS_TOOL_JSON_H
