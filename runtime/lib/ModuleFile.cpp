#include "ModuleFile.h"

#include "Error.h"
#include "FileDescriptor.h"
#include "Machine.h"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace graft::runtime {

template <typename... Parts>
static Error invalid(const Parts &...parts) {
  return {GRAFT_ERROR_INVALID_MODULE, parts...};
}

void ModuleFile::Unmap::operator()(std::byte *start) const {
  munmap(start, bytes);
}

ModuleFile::Mapping ModuleFile::mapPages(size_t bytes, int protection,
                                         int flags, int file) {
  if (bytes == 0)
    throw invalid("it is empty, not a Graft module");
  void *start = mmap(nullptr, bytes, protection, flags, file, 0);
  if (start == MAP_FAILED)
    throw Error(GRAFT_ERROR_OUT_OF_MEMORY, "cannot map its ", bytes,
                " bytes: ", describeSystemError());
  return {static_cast<std::byte *>(start), Unmap{bytes}};
}

ModuleFile ModuleFile::map(const char *path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  FileDescriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status = {};
  if (file.number < 0 || fstat(file.number, &status) != 0)
    throw invalid(describeSystemError());
  if (!S_ISREG(status.st_mode))
    throw invalid("it is not a regular file; give the .graft file that "
                  "graft-compile wrote");
  return ModuleFile(
      mapPages(status.st_size, PROT_READ, MAP_PRIVATE, file.number));
}

ModuleFile ModuleFile::copy(Bytes contents) {
  Mapping pages = mapPages(contents.size(), PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1);
  // Advice only: kernels stream through weights faster with fewer TLB misses.
  madvise(pages.get(), contents.size(), MADV_HUGEPAGE);
  std::memcpy(pages.get(), contents.data(), contents.size());
  mprotect(pages.get(), contents.size(), PROT_READ);
  return ModuleFile(std::move(pages));
}

ModuleFile::ModuleFile(Mapping pages) : mapping(std::move(pages)) {
  readHeader();
  verifySection("machine", header.machine);
  verifySection("code", header.code);
  verifySection("weights", header.weights);
  if (header.weights.offset % GRAFT_SECTION_ALIGNMENT != 0)
    throw invalid("it is damaged: its weights are not aligned");
  Bytes machine = getSection(header.machine);
  checkMachine(
      {reinterpret_cast<const char *>(machine.data()), machine.size()});
}

void ModuleFile::readHeader() {
  Bytes contents = getContents();
  if (std::string_view(reinterpret_cast<const char *>(contents.data()),
                       contents.size())
          .starts_with("version https://git-lfs"))
    throw invalid("it is a Git LFS pointer; run git lfs pull");
  if (std::memcmp(contents.data(), GRAFT_MODULE_MAGIC,
                  std::min(contents.size(), sizeof(header.magic))) != 0)
    throw invalid("it is not a Graft module; make one with graft-compile");
  if (contents.size() < sizeof(header))
    throw invalid("it is truncated: it ends inside the header");
  std::memcpy(&header, contents.data(), sizeof(header));

  if (header.format_version != GRAFT_FORMAT_VERSION)
    throw invalid("it has format version ", header.format_version,
                  ", and this runtime reads version ", GRAFT_FORMAT_VERSION,
                  "; upgrade the runtime or compile the model again");
  if (XXH3_64bits(&header, offsetof(GraftModuleHeader, header_checksum)) !=
      header.header_checksum)
    throw invalid("it is damaged: the header's checksum does not match");
  if (contents.size() != header.file_bytes)
    throw invalid(contents.size() < header.file_bytes ? "it is truncated"
                                                      : "it is damaged",
                  ": it has ", contents.size(), " bytes instead of ",
                  header.file_bytes);
  if (header.target > GRAFT_FORMAT_TARGET_VULKAN)
    throw invalid("its target (number ", header.target,
                  ") is unknown; upgrade the runtime");
}

void ModuleFile::verifySection(const char *name,
                               const GraftSection &section) const {
  if (section.offset > header.file_bytes ||
      section.bytes > header.file_bytes - section.offset)
    throw invalid("it is damaged: the ", name, " section is out of bounds");
  Bytes bytes = getSection(section);
  if (XXH3_64bits(bytes.data(), bytes.size()) != section.checksum)
    throw invalid("it is damaged: the ", name,
                  " section's checksum does not match");
}

} // namespace graft::runtime
