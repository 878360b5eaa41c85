#include "Arena.h"

#include "Error.h"

namespace graft::runtime {

/// Frees the chosen blocks, and makes the rest that have no references idle.
template <typename Predicate>
void Arena::freeBlocksIf(Predicate shouldFree) {
  std::erase_if(blocks, [&](const Block &block) { return shouldFree(*block); });
  idle = {};
  heldBytes = 0;
  for (size_t slot = 0; slot < blocks.size(); ++slot) {
    Buffer *buffer = blocks[slot].get();
    buffer->slot = slot;
    heldBytes += buffer->blockBytes;
    if (buffer->references == 0)
      idle.push(buffer);
  }
}

Block Arena::findBlock(unsigned sizeClass) {
  if (Block block = results.take(sizeClass))
    return block;

  auto isIdle = [](const Buffer &buffer) { return buffer.references == 0; };
  if (isHoarding(heldBytes, peakLiveBytes))
    freeBlocksIf(isIdle);
  ++statistics.system_allocations;
  if (Block block = allocateBlock(sizeClass))
    return block;

  freeBlocksIf(isIdle);
  results.clear();
  return allocateBlock(sizeClass);
}

Buffer *Arena::allocate(unsigned sizeClass, uint64_t bytes) {
  if (Buffer *buffer = reuse(sizeClass, bytes))
    return buffer;

  Block block = findBlock(sizeClass);
  if (!block)
    throw Error(GRAFT_ERROR_OUT_OF_MEMORY, "out of memory: a tensor needs ",
                bytes >= INT64_MAX ? "over " : "", bytes, " bytes");
  block->slot = blocks.size();
  Buffer *buffer = blocks.emplace_back(std::move(block)).get();
  heldBytes += buffer->blockBytes;
  peakLiveBytes = std::max(peakLiveBytes, liveBytes + buffer->blockBytes);
  idle.push(buffer);
  return reuse(sizeClass, bytes);
}

Block Arena::detach(Buffer *buffer) {
  liveBytes -= buffer->blockBytes;
  heldBytes -= buffer->blockBytes;
  blocks.back()->slot = buffer->slot;
  std::swap(blocks[buffer->slot], blocks.back());
  Block block = std::move(blocks.back());
  blocks.pop_back();
  return block;
}

void Arena::endCall() {
  bool trim = heldBytes > retainedBytes;
  if (liveBytes == 0 && !trim)
    return;
  for (Block &block : blocks) {
    block->references = 0;
    block->device = nullptr;
  }
  liveBytes = 0;
  freeBlocksIf(
      [&](const Buffer &buffer) { return trim && !buffer.usedInCall; });
  for (Block &block : blocks)
    block->usedInCall = false;
  peakLiveBytes = std::min(peakLiveBytes, heldBytes);
}

} // namespace graft::runtime
