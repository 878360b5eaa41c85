#ifndef GRAFT_TEST_FUZZ_REQUIRE_H
#define GRAFT_TEST_FUZZ_REQUIRE_H

#include <cstdio>
#include <cstdlib>

namespace graft::fuzz {

/// Makes the input a finding unless the reader kept its promise.
inline void require(bool kept, const char *promise) {
  if (kept)
    return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

} // namespace graft::fuzz

#endif // GRAFT_TEST_FUZZ_REQUIRE_H
