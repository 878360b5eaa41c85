// The sizes in which memory is pooled, on the host and on the device, and how
// much of it is kept.

#ifndef GRAFT_RUNTIME_SIZECLASS_H
#define GRAFT_RUNTIME_SIZECLASS_H

#include <algorithm>
#include <bit>
#include <cstdint>

namespace graft::runtime {

/// There are four classes to each doubling, from 64 bytes, so rounding up adds
/// at most a quarter. Classes 0 to 14 are unused.
inline constexpr unsigned sizeClassCount = 256;

constexpr unsigned getSizeClass(uint64_t bytes) {
  uint64_t last = std::max<uint64_t>(bytes, 64) - 1;
  auto shift = static_cast<unsigned>(std::bit_width(last)) - 3;
  return shift * 4 + static_cast<unsigned>(last >> shift & 3);
}

constexpr uint64_t getCapacity(unsigned sizeClass) {
  return uint64_t{5 + sizeClass % 4} << sizeClass / 4;
}

static_assert(getCapacity(getSizeClass(0)) == 64);
static_assert(getCapacity(getSizeClass(65)) == 80);
static_assert(getCapacity(getSizeClass(4096)) == 4096);
static_assert(getSizeClass(UINT64_MAX) < sizeClassCount);

/// A pool may always keep this much. Past it, a pool keeps between calls only
/// what the last call used.
inline constexpr uint64_t retainedBytes = uint64_t{64} << 20;

/// Whether a pool should drop its idle memory before it asks for more. A tensor
/// that grows leaves buffers behind in every class that it passes.
constexpr bool isHoarding(uint64_t heldBytes, uint64_t peakLiveBytes) {
  return heldBytes > 4 * std::max(retainedBytes, peakLiveBytes);
}

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_SIZECLASS_H
