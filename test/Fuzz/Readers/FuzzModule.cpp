// The input is a module. It is verified as it is, and again with its checksums
// put right. Its code is not loaded: that is trusted once the file is whole.

#include "Error.h"
#include "ModuleFile.h"
#include "Require.h"

#include <cstring>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

using namespace graft::runtime;

static void verify(Bytes contents) {
  try {
    ModuleFile file = ModuleFile::copy(contents);
    Bytes whole = file.getContents();
    // The file is mapped, so AddressSanitizer does not know where it ends.
    for (Bytes section : {file.getCode(), file.getWeights()})
      graft::fuzz::require(section.size() <= whole.size() &&
                               section.begin() >= whole.begin() &&
                               section.end() <= whole.end(),
                           "the sections lie within the file");
  } catch (const Error &error) {
    graft::fuzz::require(error.getCode() == GRAFT_ERROR_INVALID_MODULE,
                         "a bad file is an invalid module");
  }
}

static void fixChecksums(std::span<std::byte> file) {
  GraftModuleHeader header;
  std::memcpy(&header, file.data(), sizeof(header));
  header.file_bytes = file.size();
  for (GraftSection *section : {&header.machine, &header.code, &header.weights})
    if (section->offset <= file.size() &&
        section->bytes <= file.size() - section->offset)
      section->checksum =
          XXH3_64bits(file.data() + section->offset, section->bytes);
  header.header_checksum =
      XXH3_64bits(&header, offsetof(GraftModuleHeader, header_checksum));
  std::memcpy(file.data(), &header, sizeof(header));
}

extern "C" int LLVMFuzzerTestOneInput(const std::byte *data, size_t size) {
  std::vector file(data, data + size);
  verify(file);
  if (size >= sizeof(GraftModuleHeader)) {
    fixChecksums(file);
    verify(file);
  }
  return 0;
}
