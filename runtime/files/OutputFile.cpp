#include "OutputFile.h"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <random>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace graft {

static constexpr size_t writeBytes = 256 << 10;
static constexpr const char *ownDescriptors = "/proc/self/fd/";

/// Replacing the file that a shell redirected to would lose what it holds.
static bool namesDescriptor(const std::string &path) {
  return path == "/dev/stdout" || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/") || path.starts_with(ownDescriptors);
}

OutputFile::OutputFile(std::string given) : path(std::move(given)) {
  struct stat old = {};
  bool exists = stat(path.c_str(), &old) == 0;
  bool appends = namesDescriptor(path);
  isDirect = appends || path.empty() || (exists && !S_ISREG(old.st_mode));
  if (isDirect) {
    descriptor =
        open(path.c_str(), O_WRONLY | O_CLOEXEC | (appends ? O_APPEND : 0));
    require(descriptor >= 0);
    return;
  }

  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  errno = error.value();
  require(!error);
  destination = target;
  std::random_device random;
  draft = target.parent_path() /
          (".graft-" + std::to_string(uint64_t{random()} << 32 | random()));
  mode_t mode = exists ? old.st_mode & 0777 : 0666;
  if (access(ownDescriptors, X_OK) == 0)
    descriptor = open(target.parent_path().c_str(),
                      O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  if (descriptor < 0) {
    descriptor =
        open(draft.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    draftExists = descriptor >= 0;
  }
  require(descriptor >= 0);
}

OutputFile::~OutputFile() {
  close(descriptor);
  if (draftExists)
    unlink(draft.c_str());
}

void OutputFile::require(bool succeeded) {
  if (succeeded)
    return;
  failure = std::error_code(errno, std::generic_category());
  throw std::system_error(failure, "cannot write '" + path + "'");
}

void OutputFile::write(std::string_view bytes) {
  if (failure)
    throw std::system_error(failure, "cannot write '" + path +
                                         "': an earlier write failed");
  while (!bytes.empty()) {
    ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    require(count >= 0 || errno == EINTR);
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

void OutputFile::append(std::string_view bytes) {
  if (pending.size() + bytes.size() > writeBytes) {
    write(pending);
    pending.clear();
  }
  if (bytes.size() > writeBytes)
    write(bytes);
  else
    pending += bytes;
}

void OutputFile::rewriteStart(std::string_view bytes) {
  write(pending);
  pending.clear();
  require(lseek(descriptor, 0, SEEK_SET) == 0);
  write(bytes);
  require(lseek(descriptor, 0, SEEK_END) >= 0);
}

void OutputFile::flush() {
  write(pending);
  pending.clear();
  require(isDirect || fdatasync(descriptor) == 0);
}

void OutputFile::commit() {
  flush();
  if (isDirect)
    return;
  // A link cannot replace a file, so the draft gets a name of its own first.
  std::string unnamed = ownDescriptors + std::to_string(descriptor);
  require(draftExists || linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD,
                                draft.c_str(), AT_SYMLINK_FOLLOW) == 0);
  draftExists = true;
  require(rename(draft.c_str(), destination.c_str()) == 0);
  draftExists = false;
}

void replaceFile(std::string path, std::string_view bytes) {
  OutputFile file(std::move(path));
  file.append(bytes);
  file.commit();
}

} // namespace graft
