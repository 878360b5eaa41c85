// What a module's random ops have drawn so far.

#ifndef GRAFT_RUNTIME_RANDOMSTREAMS_H
#define GRAFT_RUNTIME_RANDOMSTREAMS_H

#include <cstdint>
#include <unordered_map>

namespace graft::runtime {

/// The numbers themselves are a function of a seed and a counter, which
/// generated code computes. Any thread may call these methods.
class RandomStreams {
public:
  struct Reservation {
    uint64_t first, seed;
  };

  /// Takes a seed from the system.
  RandomStreams();

  void restart(uint64_t newSeed);
  Reservation reserve(int64_t stream, uint64_t count);

private:
  /// Both are guarded by the pool mutex, which survives a fork.
  uint64_t seed;
  std::unordered_map<int64_t, uint64_t> counters;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_RANDOMSTREAMS_H
