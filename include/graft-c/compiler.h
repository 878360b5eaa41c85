/* Graft's compiler as a C library. */

#ifndef GRAFT_C_COMPILER_H
#define GRAFT_C_COMPILER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GRAFT_COMPILER_API __attribute__((visibility("default")))

/* The outcome of compiling one model. */
typedef struct GraftCompilation GraftCompilation;

/* Compiles the model at `path`. `flags` are graft-compile's, such as
 * "--target=vulkan", without the model and without -o. Never returns null, and
 * may run on several threads at once. */
GRAFT_COMPILER_API GraftCompilation *
graft_compile(const char *path, const char *const *flags, size_t flag_count);

/* Why the compilation failed, or null if it did not. */
GRAFT_COMPILER_API const char *
graft_compilation_error(const GraftCompilation *compilation);

/* What a compilation that succeeded warns of, or an empty string. */
GRAFT_COMPILER_API const char *
graft_compilation_warnings(const GraftCompilation *compilation);

/* The module, or the text that --emit asked for. It lives as long as the
 * compilation. */
GRAFT_COMPILER_API const void *
graft_compilation_output(const GraftCompilation *compilation, size_t *bytes);

/* The text that --report asked for, or an empty string. */
GRAFT_COMPILER_API const char *
graft_compilation_report(const GraftCompilation *compilation);

GRAFT_COMPILER_API void graft_compilation_free(GraftCompilation *compilation);

#ifdef __cplusplus
}
#endif

#endif /* GRAFT_C_COMPILER_H */
