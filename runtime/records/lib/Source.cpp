#include "graft/records/Reader.h"

#include "FileDescriptor.h"

#include <cerrno>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

namespace graft::records {
namespace {

class FileSource : public Source {
public:
  FileSource(const std::string &path, const std::atomic<bool> *cancelled)
      : path(path), cancelled(cancelled),
        file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status = {};
    if (file.number < 0 || fstat(file.number, &status) != 0)
      failWithErrno("open", path);
    mayBlock = !S_ISREG(status.st_mode);
    posix_fadvise(file.number, 0, 0, POSIX_FADV_SEQUENTIAL);
  }

  size_t read(char *destination, size_t room) override {
    while (true) {
      if (cancelled && *cancelled)
        fail(Error::System, "reading was cancelled");
      if (mayBlock && !awaitInput())
        continue;
      if (ssize_t count = ::read(file.number, destination, room); count >= 0)
        return count;
      if (errno != EINTR && errno != EAGAIN)
        failWithErrno("read", path);
    }
  }

private:
  bool awaitInput() const {
    constexpr int millisecondsBetweenLooks = 50;
    pollfd request = {file.number, POLLIN, 0};
    return poll(&request, 1, millisecondsBetweenLooks) > 0;
  }

  std::string path;
  const std::atomic<bool> *cancelled;
  runtime::FileDescriptor file;
  bool mayBlock = false;
};

class MemorySource : public Source {
public:
  explicit MemorySource(std::string_view bytes) : rest(bytes) {}

  size_t read(char *destination, size_t room) override {
    size_t count = rest.copy(destination, room);
    rest.remove_prefix(count);
    return count;
  }

private:
  std::string_view rest;
};

} // namespace

std::unique_ptr<Source> openFile(const std::string &path,
                                 const std::atomic<bool> *cancelled) {
  return std::make_unique<FileSource>(path, cancelled);
}

std::unique_ptr<Source> openMemory(std::string_view bytes) {
  return std::make_unique<MemorySource>(bytes);
}

} // namespace graft::records
