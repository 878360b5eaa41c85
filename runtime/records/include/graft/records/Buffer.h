#ifndef GRAFT_RECORDS_BUFFER_H
#define GRAFT_RECORDS_BUFFER_H

#include <cstddef>
#include <memory>

namespace graft::records {

/// Uninitialised bytes, aligned for any element.
class Buffer {
public:
  Buffer() = default;
  explicit Buffer(size_t size) : bytes(new char[size]), count(size) {}

  char *data() const { return bytes.get(); }
  size_t size() const { return bytes ? count : 0; }

private:
  std::unique_ptr<char[]> bytes;
  size_t count = 0;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_BUFFER_H
