#include "Vulkan/Resident.h"

#include "Error.h"
#include "Vulkan/Queue.h"

namespace graft::runtime::vulkan {

std::shared_ptr<const Resident> Resident::create(std::shared_ptr<Device> device,
                                                 Allocation allocation,
                                                 uint64_t bytes) {
  return {new Resident(std::move(device), std::move(allocation), bytes),
          [](const Resident *resident) {
            if (!isDriverInherited())
              delete resident;
          }};
}

void Resident::download(void *destination, GraftStatistics &statistics) const {
  checkDriverIsOwn();
  if (device->isLost())
    throw Error(GRAFT_ERROR_DEVICE,
                "a tensor was lost with the device that held it; compute it "
                "again, or if it is a variable, reset the variables");
  Queue queue(*device, statistics);
  queue.download(range, destination);
  queue.finish();
}

} // namespace graft::runtime::vulkan
