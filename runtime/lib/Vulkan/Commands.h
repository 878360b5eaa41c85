// Work for a device, as plain data that can be compared.

#ifndef GRAFT_RUNTIME_VULKAN_COMMANDS_H
#define GRAFT_RUNTIME_VULKAN_COMMANDS_H

#include "Vulkan/Memory.h"

namespace graft::runtime::vulkan {

class Pipeline;

/// Some rows of a dispatch's workgroups.
struct Grid {
  bool operator==(const Grid &) const = default;

  uint32_t columns = 0, rows = 0, firstRow = 0;
};

struct Command {
  enum class Kind : uint8_t { Copy, Zero, Dispatch };

  bool operator==(const Command &) const = default;

  Kind kind;
  /// The command takes this many of the next ranges. It reads them all, and
  /// writes those whose position is `firstWritten` or more.
  uint32_t rangeCount, firstWritten;
  /// It takes this many of the next words, as push constants.
  uint32_t wordCount = 0;
  Grid grid = {};
  const Pipeline *pipeline = nullptr;
};

/// The contents of one command buffer. Those that are equal may share one.
struct Commands {
  bool operator==(const Commands &) const = default;

  void clear() {
    words.clear();
    ranges.clear();
    list.clear();
  }

  /// That of the memory, which tells apart buffers with equal handles.
  uint64_t generation = 0;
  /// Whether each dispatch runs alone, between two timestamps.
  bool isTimed = false;
  /// These come first since they are the likeliest to differ.
  std::vector<uint32_t> words;
  std::vector<Range> ranges;
  std::vector<Command> list;
};

} // namespace graft::runtime::vulkan

#endif // GRAFT_RUNTIME_VULKAN_COMMANDS_H
