// How graft-run gives up.

#ifndef GRAFT_RUN_FAILURE_H
#define GRAFT_RUN_FAILURE_H

#include "graft/runtime.h"

#include <memory>
#include <sstream>
#include <stdexcept>

namespace graft::run {

/// Ends the run with a message for the user, which is `parts` joined.
template <typename... Parts>
[[noreturn]] void fail(const Parts &...parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

/// Fails if the runtime returned an error.
inline void check(GraftError *error) {
  std::unique_ptr<GraftError, decltype(&graft_error_free)> owned(
      error, graft_error_free);
  if (error)
    fail(graft_error_message(error));
}

} // namespace graft::run

#endif // GRAFT_RUN_FAILURE_H
