#include "Error.h"

#include <cerrno>
#include <string_view>
#include <system_error>

namespace graft::runtime {

Error makeCheckError(const char *node, const char *format,
                     const int64_t *values) {
  std::string message;
  if (*node)
    message.append("node '").append(node).append("': ");
  std::string_view rest = format;
  for (size_t hole = rest.find("{}"); hole != std::string_view::npos;
       hole = rest.find("{}")) {
    message.append(rest.substr(0, hole)).append(std::to_string(*values++));
    rest.remove_prefix(hole + 2);
  }
  return {GRAFT_ERROR_CHECK_FAILED, message, rest};
}

std::string describeSystemError() {
  return std::generic_category().message(errno);
}

} // namespace graft::runtime
