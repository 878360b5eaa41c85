/* The layout of a .graft file: this header, the CPU features, an ELF shared
 * object that exports a GraftProgram, and the weights. Integers are
 * little-endian, gaps are zero, and checksums are XXH3-64 with seed 0.
 *
 * Internal: programs that run modules include graft/runtime.h. */

#ifndef GRAFT_MODULE_FORMAT_H
#define GRAFT_MODULE_FORMAT_H

#include <stdint.h>

#define GRAFT_MODULE_MAGIC "\x89GRAFT\r\n"
#define GRAFT_FORMAT_VERSION 1
#define GRAFT_SECTION_ALIGNMENT 64

#define GRAFT_FORMAT_TARGET_CPU 0
#define GRAFT_FORMAT_TARGET_VULKAN 1

/* Among a machine's features: the code calls AddressSanitizer. */
#define GRAFT_FEATURE_ADDRESS_SANITIZER "asan"

typedef struct GraftSection {
  uint64_t offset;
  uint64_t bytes;
  uint64_t checksum;
} GraftSection;

typedef struct GraftModuleHeader {
  char magic[8];
  uint32_t format_version;
  uint32_t target;
  uint64_t file_bytes;
  /* Text: the architecture, then each feature that the code may use, by LLVM's
   * names and with commas between, as in "x86_64,avx,avx2,fma". */
  GraftSection machine;
  GraftSection code;
  GraftSection weights;
  /* Of the header's bytes before this field. */
  uint64_t header_checksum;
} GraftModuleHeader;

#endif /* GRAFT_MODULE_FORMAT_H */
