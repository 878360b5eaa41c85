// Tensors that stay on a device between calls.

#ifndef GRAFT_RUNTIME_VULKAN_RESIDENT_H
#define GRAFT_RUNTIME_VULKAN_RESIDENT_H

#include "Vulkan/Memory.h"

namespace graft::runtime::vulkan {

/// Never changes, and keeps its device open. Thread-safe.
class Resident {
public:
  /// The elements are the first `bytes` of `allocation`.
  static std::shared_ptr<const Resident>
  create(std::shared_ptr<Device> device, Allocation allocation, uint64_t bytes);

  const Device &getDevice() const { return *device; }
  const Range &getRange() const { return range; }
  /// Waits for the device.
  void download(void *destination, GraftStatistics &statistics) const;

private:
  Resident(std::shared_ptr<Device> device, Allocation owned, uint64_t bytes)
      : device(std::move(device)), allocation(std::move(owned)),
        range(allocation.getRange().slice(0, bytes)) {}

  std::shared_ptr<Device> device;
  Allocation allocation;
  Range range;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_RESIDENT_H
