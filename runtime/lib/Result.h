// Results, and the way their memory returns to the module that made them.

#ifndef GRAFT_RUNTIME_RESULT_H
#define GRAFT_RUNTIME_RESULT_H

#include "Buffer.h"
#include "graft/runtime.h"

#include <optional>
#include <span>
#include <vector>

namespace graft::runtime {
namespace vulkan {
class Resident;
} // namespace vulkan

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

/// A tensor that outlasts a call: on the host, on a device, or on both.
struct Value {
  GraftTensor tensor;
  std::shared_ptr<const vulkan::Resident> resident = nullptr;
  /// For a variable's saved value, its position among the module's weights.
  std::optional<size_t> weight = std::nullopt;
};

/// A tensor that the caller owns.
class Result {
public:
  /// Either of `block` and `resident` may be null.
  Result(GraftDType dtype, std::span<const int64_t> sizes, Block block,
         std::shared_ptr<const vulkan::Resident> resident,
         std::weak_ptr<ResultPool> pool, uint64_t callBytes);
  ~Result();
  Result(const Result &) = delete;
  Result &operator=(const Result &) = delete;

  const Value &getValue() const { return value; }
  /// Null if there is a device's copy, which writing would leave behind.
  void *getData() { return value.resident ? nullptr : block->data; }
  void read(void *destination) const;

private:
  std::vector<int64_t> sizes;
  Value value;
  Block block;
  std::weak_ptr<ResultPool> pool;
  uint64_t callBytes;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_RESULT_H
