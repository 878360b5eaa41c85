#include "Buffer.h"

#include <cstdlib>
#include <sys/mman.h>

namespace graft::runtime {

void FreeBlock::operator()(Buffer *buffer) const { std::free(buffer); }

void Buffer::poisonSpareRoom() const {
  if (!ownsHostMemory())
    return;
  __asan_unpoison_memory_region(data, bytes);
  __asan_poison_memory_region(static_cast<std::byte *>(data) + bytes,
                              getCapacity(sizeClass) - bytes);
}

/// Huge pages spare a large tensor most of its page faults and TLB misses.
static void adviseHugePages(void *start, size_t bytes) {
  constexpr size_t hugePage = size_t{2} << 20;
  if (std::align(hugePage, hugePage, start, bytes))
    madvise(start, bytes / hugePage * hugePage, MADV_HUGEPAGE);
}

Block allocateBlock(unsigned sizeClass) {
  // More than any address space holds, and small enough not to overflow below.
  if (sizeClass > getSizeClass(uint64_t{1} << 56))
    return nullptr;
  bool onHost = sizeClass != Buffer::deviceOnly;
  uint64_t blockBytes = sizeof(Buffer) + (onHost ? getCapacity(sizeClass) : 0);
  void *memory = nullptr;
  if (posix_memalign(&memory, alignof(Buffer), blockBytes) != 0)
    return nullptr;
  adviseHugePages(memory, blockBytes);

  Block block(new (memory) Buffer());
  block->data = onHost ? block.get() + 1 : nullptr;
  block->blockBytes = blockBytes;
  block->sizeClass = static_cast<uint16_t>(sizeClass);
  return block;
}

} // namespace graft::runtime
