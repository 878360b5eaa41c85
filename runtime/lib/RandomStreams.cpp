#include "RandomStreams.h"

#include "Fork.h"

#include <random>
#include <utility>

namespace graft::runtime {

static uint64_t getSystemSeed() {
  std::random_device system;
  return std::uniform_int_distribution<uint64_t>()(system);
}

RandomStreams::RandomStreams() : seed(getSystemSeed()) {}

void RandomStreams::restart(uint64_t newSeed) {
  std::scoped_lock lock(getPoolMutex());
  seed = newSeed;
  counters.clear();
}

RandomStreams::Reservation RandomStreams::reserve(int64_t stream,
                                                  uint64_t count) {
  std::scoped_lock lock(getPoolMutex());
  uint64_t &counter = counters[stream];
  return {std::exchange(counter, counter + count), seed};
}

} // namespace graft::runtime
