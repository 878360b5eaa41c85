// An ELF shared object loaded from memory.

#ifndef GRAFT_RUNTIME_SHAREDOBJECT_H
#define GRAFT_RUNTIME_SHAREDOBJECT_H

#include "FileDescriptor.h"

#include <cstddef>
#include <optional>
#include <span>

namespace graft::runtime {

class SharedObject {
public:
  /// Loads a private copy of `image`, apart from every other.
  explicit SharedObject(std::span<const std::byte> image);
  ~SharedObject();
  SharedObject(const SharedObject &) = delete;
  SharedObject &operator=(const SharedObject &) = delete;

  /// Throws if there is no such symbol.
  const void *getSymbol(const char *name) const;

private:
  std::optional<FileDescriptor> openFile;
  void *handle;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_SHAREDOBJECT_H
