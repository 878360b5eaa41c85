#include "Result.h"

#include "Fork.h"
#include "Function.h"
#include "Vulkan/Resident.h"

#include <cstring>
#include <utility>

namespace graft::runtime {

void ResultPool::put(Block block, uint64_t callBytes) {
  // Room for two calls' results: `y = f(x)` frees one call's after the next.
  uint64_t limit = std::max(retainedBytes, 2 * callBytes);
  std::unique_lock lock(getPoolMutex());
  if (idleBytes + block->blockBytes > limit) {
    lock.unlock();
    clear();
    lock.lock();
  }
  idleBytes += block->blockBytes;
  idle.push(block.release());
}

Block ResultPool::take(unsigned sizeClass) {
  std::scoped_lock lock(getPoolMutex());
  Block block(idle.pop(sizeClass));
  if (block)
    idleBytes -= block->blockBytes;
  return block;
}

void ResultPool::clear() {
  FreeLists dropped;
  {
    std::scoped_lock lock(getPoolMutex());
    std::swap(dropped, idle);
    idleBytes = 0;
  }
  for (unsigned sizeClass = 0; sizeClass < sizeClassCount; ++sizeClass)
    while (Buffer *buffer = dropped.pop(sizeClass))
      FreeBlock()(buffer);
}

Result::Result(GraftDType dtype, std::span<const int64_t> sizes, Block block,
               std::shared_ptr<const vulkan::Resident> resident,
               std::weak_ptr<ResultPool> pool, uint64_t callBytes)
    : sizes(sizes.begin(), sizes.end()),
      value{{dtype, sizes.size(), this->sizes.data(),
             block ? block->data : nullptr},
            std::move(resident)},
      block(std::move(block)), pool(std::move(pool)), callBytes(callBytes) {}

Result::~Result() {
  if (std::shared_ptr<ResultPool> alive = pool.lock(); alive && block)
    alive->put(std::move(block), callBytes);
}

void Result::read(void *destination) const {
  GraftStatistics unreported = {};
  if (!block)
    value.resident->download(destination, unreported);
  else if (uint64_t bytes = countBytes(value.tensor.dtype, sizes).value_or(0))
    std::memcpy(destination, block->data, bytes);
}

} // namespace graft::runtime
