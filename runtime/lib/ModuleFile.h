// The bytes of a module, mapped and verified.

#ifndef GRAFT_RUNTIME_MODULEFILE_H
#define GRAFT_RUNTIME_MODULEFILE_H

#include "graft/module_format.h"

#include <cstddef>
#include <memory>
#include <span>

namespace graft::runtime {

using Bytes = std::span<const std::byte>;

/// Exists only for a module that is whole and that this machine can run.
class ModuleFile {
public:
  static ModuleFile map(const char *path);
  static ModuleFile copy(Bytes contents);

  Bytes getContents() const {
    return {mapping.get(), mapping.get_deleter().bytes};
  }
  Bytes getCode() const { return getSection(header.code); }
  Bytes getWeights() const { return getSection(header.weights); }
  bool targetsVulkan() const {
    return header.target == GRAFT_FORMAT_TARGET_VULKAN;
  }

private:
  struct Unmap {
    void operator()(std::byte *start) const;
    size_t bytes;
  };
  using Mapping = std::unique_ptr<std::byte, Unmap>;

  explicit ModuleFile(Mapping pages);
  static Mapping mapPages(size_t bytes, int protection, int flags, int file);
  void readHeader();
  void verifySection(const char *name, const GraftSection &section) const;
  Bytes getSection(const GraftSection &section) const {
    return getContents().subspan(section.offset, section.bytes);
  }

  Mapping mapping;
  GraftModuleHeader header = {};
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_MODULEFILE_H
