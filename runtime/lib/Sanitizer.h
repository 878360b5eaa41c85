// The sanitizers that the process has: because a program was built with them,
// or to run a module that was compiled with --sanitize=address.

#ifndef GRAFT_RUNTIME_SANITIZER_H
#define GRAFT_RUNTIME_SANITIZER_H

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void
__asan_poison_memory_region(const volatile void *start, size_t bytes);
[[gnu::weak, gnu::visibility("default")]] void
__asan_unpoison_memory_region(const volatile void *start, size_t bytes);
[[gnu::weak, gnu::visibility("default")]] void __sanitizer_print_stack_trace();
}
// NOLINTEND(bugprone-reserved-identifier)

namespace graft::runtime {

inline bool hasSanitizer() { return __sanitizer_print_stack_trace; }
inline bool hasAddressSanitizer() { return __asan_poison_memory_region; }

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_SANITIZER_H
