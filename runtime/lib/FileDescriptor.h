#ifndef GRAFT_RUNTIME_FILEDESCRIPTOR_H
#define GRAFT_RUNTIME_FILEDESCRIPTOR_H

#include <unistd.h>

namespace graft::runtime {

/// Closes a descriptor, which is negative if it could not be opened.
struct FileDescriptor {
  explicit FileDescriptor(int number) : number(number) {}
  ~FileDescriptor() {
    if (number >= 0)
      close(number);
  }
  FileDescriptor(const FileDescriptor &) = delete;
  FileDescriptor &operator=(const FileDescriptor &) = delete;

  const int number;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_FILEDESCRIPTOR_H
