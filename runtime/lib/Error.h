// Failures. Inside the runtime they are thrown; the C API and the services that
// generated code calls turn them into values.

#ifndef GRAFT_RUNTIME_ERROR_H
#define GRAFT_RUNTIME_ERROR_H

#include "graft/runtime.h"

#include <stdexcept>
#include <string>
#include <type_traits>

namespace graft::runtime {

class Error : public std::runtime_error {
public:
  /// The message is `parts`, which are text or integers, joined.
  template <typename... Parts>
  Error(GraftErrorCode code, const Parts &...parts)
      : std::runtime_error((toText(parts) + ...)), code(code) {}

  GraftErrorCode getCode() const { return code; }

private:
  template <typename Part>
  static std::string toText(const Part &part) {
    if constexpr (std::is_integral_v<Part>)
      return std::to_string(part);
    else
      return std::string(part);
  }

  GraftErrorCode code;
};

/// A check of `node` failed. `format` is as for the service `fail`.
Error makeCheckError(const char *node, const char *format,
                     const int64_t *values);

/// Describes `errno`.
std::string describeSystemError();

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_ERROR_H
