// The runtime's side of a GraftBuffer.

#ifndef GRAFT_RUNTIME_BUFFER_H
#define GRAFT_RUNTIME_BUFFER_H

#include "Sanitizer.h"
#include "SizeClass.h"
#include "graft/abi.h"

#include <array>
#include <memory>

namespace graft::runtime {
namespace vulkan {
struct Range;
} // namespace vulkan

/// An allocated buffer heads the block that holds its elements. A borrowed one
/// points at an input or a constant.
struct alignas(64) Buffer : GraftBuffer {
  /// Size classes that no size has.
  static constexpr unsigned borrowed = 0, deviceOnly = 1, list = 2;

  static Buffer borrow(const void *data, uint64_t bytes,
                       const vulkan::Range *device = nullptr) {
    return {{const_cast<void *>(data), 1}, bytes, device};
  }

  bool ownsHostMemory() const { return sizeClass > list; }

  /// Within the capacity of its block.
  void resize(uint64_t newBytes) {
    bytes = newBytes;
    if (hasAddressSanitizer()) [[unlikely]]
      poisonSpareRoom();
  }
  /// Lets AddressSanitizer see the end of the elements within a pooled block.
  void poisonSpareRoom() const;

  uint64_t bytes = 0;
  /// The device's copy, if there is one.
  const vulkan::Range *device = nullptr;
  Buffer *nextFree = nullptr;
  /// What the block counts for in a pool's totals.
  uint64_t blockBytes = 0;
  /// The buffer's position in its arena.
  size_t slot = 0;
  uint16_t sizeClass = borrowed;
  bool usedInCall = false;
};
static_assert(sizeof(Buffer) == 64, "elements follow, aligned to 64 bytes");

struct FreeBlock {
  void operator()(Buffer *buffer) const;
};
using Block = std::unique_ptr<Buffer, FreeBlock>;

/// Asks the system for a block. Returns null if it has none.
Block allocateBlock(unsigned sizeClass);

/// Idle buffers by size class. The latest comes out first, while still cached.
class FreeLists {
public:
  void push(Buffer *buffer) {
    buffer->nextFree = heads[buffer->sizeClass];
    heads[buffer->sizeClass] = buffer;
  }

  Buffer *pop(unsigned sizeClass) {
    Buffer *buffer = heads[sizeClass];
    if (buffer)
      heads[sizeClass] = buffer->nextFree;
    return buffer;
  }

private:
  std::array<Buffer *, sizeClassCount> heads = {};
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_BUFFER_H
