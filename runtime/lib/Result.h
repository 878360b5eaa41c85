// Results, and the way their memory returns to the module that made them.

#ifndef GRAFT_RUNTIME_RESULT_H
#define GRAFT_RUNTIME_RESULT_H

#include "Buffer.h"
#include "graft/runtime.h"

#include <span>
#include <vector>

namespace graft::runtime {

/// The blocks of freed results, until an arena takes them. Thread-safe.
class ResultPool {
public:
  ResultPool() = default;
  ~ResultPool() { clear(); }
  ResultPool(const ResultPool &) = delete;
  ResultPool &operator=(const ResultPool &) = delete;

  /// Keeps `block`, which was one of `callBytes` of results from its call.
  void put(Block block, uint64_t callBytes);
  /// Returns null if there is no block of that class.
  Block take(unsigned sizeClass);
  void clear();

private:
  FreeLists idle;
  uint64_t idleBytes = 0;
};

/// A tensor that the caller owns.
class Result {
public:
  Result(GraftDType dtype, std::span<const int64_t> sizes, Block block,
         std::weak_ptr<ResultPool> pool, uint64_t callBytes);
  ~Result();
  Result(const Result &) = delete;
  Result &operator=(const Result &) = delete;

  const GraftTensor &getTensor() const { return tensor; }
  void *getData() { return block->data; }

private:
  std::vector<int64_t> sizes;
  GraftTensor tensor;
  Block block;
  std::weak_ptr<ResultPool> pool;
  uint64_t callBytes;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_RESULT_H
