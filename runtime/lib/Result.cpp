#include "Result.h"

#include "Fork.h"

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
               std::weak_ptr<ResultPool> pool, uint64_t callBytes)
    : sizes(sizes.begin(), sizes.end()),
      tensor{dtype, sizes.size(), this->sizes.data(), block->data},
      block(std::move(block)), pool(std::move(pool)), callBytes(callBytes) {}

Result::~Result() {
  if (std::shared_ptr<ResultPool> alive = pool.lock())
    alive->put(std::move(block), callBytes);
}

} // namespace graft::runtime
