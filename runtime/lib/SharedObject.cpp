#include "SharedObject.h"

#include "Error.h"
#include "Sanitizer.h"

#include <array>
#include <atomic>
#include <cerrno>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <sys/mman.h>

namespace graft::runtime {

static void writeAll(int file, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      throw Error(GRAFT_ERROR_INTERNAL,
                  "cannot copy its code: ", describeSystemError());
    if (written > 0)
      bytes = bytes.subspan(written);
  }
}

/// Returns a new spelling of the path of `file`. dlopen caches by path and
/// descriptor numbers repeat, so a serial number is spelled in "." and "".
static std::string spellPath(int file) {
  // A debugger would take /proc/self to mean itself.
  std::array<char, 32> process = {};
  if (readlink("/proc/self", process.data(), process.size() - 1) < 0)
    throw Error(GRAFT_ERROR_INTERNAL, "loading code needs /proc to be mounted");

  static std::atomic<uint64_t> serials = 0;
  std::string path = "/proc/" + std::string(process.data()) + "/fd/";
  for (uint64_t serial = serials++; serial != 0; serial >>= 1)
    path += serial & 1 ? "./" : "/";
  return path + std::to_string(file);
}

/// A second copy of this library in the process counts the same serials.
static std::string findUnusedPath(int file) {
  while (true) {
    std::string path = spellPath(file);
    void *loaded = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!loaded)
      return path;
    dlclose(loaded);
  }
}

SharedObject::SharedObject(std::span<const std::byte> image) {
  // Modules name no libraries, so they see only those of global scope.
  [[maybe_unused]] static void *const libm =
      dlopen(LIBM_SO, RTLD_NOW | RTLD_GLOBAL);

  FileDescriptor &file =
      openFile.emplace(memfd_create("graft-module", MFD_CLOEXEC));
  if (file.number < 0)
    throw Error(GRAFT_ERROR_INTERNAL,
                "cannot copy its code: ", describeSystemError());
  writeAll(file.number, image);
  handle = dlopen(findUnusedPath(file.number).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    throw Error(GRAFT_ERROR_INVALID_MODULE,
                "its code does not load: ", dlerror());
  // A sanitizer's report opens the path again. With the number free, it would
  // find its own pipe there, and hang.
  if (!hasSanitizer())
    openFile.reset();
}

SharedObject::~SharedObject() { dlclose(handle); }

const void *SharedObject::getSymbol(const char *name) const {
  const void *symbol = dlsym(handle, name);
  if (!symbol)
    throw Error(GRAFT_ERROR_INVALID_MODULE, "its code does not define ", name);
  return symbol;
}

} // namespace graft::runtime
