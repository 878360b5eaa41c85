#include "Vulkan/Hazards.h"

namespace graft::runtime::vulkan {

static bool overlap(std::span<const Range> some,
                    std::span<const Range> others) {
  for (const Range &lhs : some)
    for (const Range &rhs : others)
      if (lhs.buffer == rhs.buffer && lhs.offset < rhs.offset + rhs.bytes &&
          rhs.offset < lhs.offset + lhs.bytes)
        return true;
  return false;
}

/// Stacking a list is a long run of copies to consecutive ranges.
static void append(std::vector<Range> &list, std::span<const Range> ranges) {
  for (const Range &range : ranges) {
    if (!list.empty() &&
        list.back().slice(list.back().bytes, range.bytes) == range)
      list.back().bytes += range.bytes;
    else
      list.push_back(range);
  }
}

bool Hazards::conflictsWith(std::span<const Range> read,
                            std::span<const Range> written) const {
  return overlap(read, writes) || overlap(written, writes) ||
         overlap(written, reads);
}

void Hazards::add(std::span<const Range> read, std::span<const Range> written) {
  append(reads, read);
  append(writes, written);
}

} // namespace graft::runtime::vulkan
