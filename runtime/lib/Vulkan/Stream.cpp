#include "Vulkan/Stream.h"

#include "Error.h"

namespace graft::runtime::vulkan {

Stream::Stream(std::shared_ptr<Program> shared, GraftStatistics &statistics)
    : program(std::move(shared)), memory(program->getDevice()->getMemory()),
      statistics(statistics), pool(memory, statistics),
      queue(*program->getDevice(), statistics) {}

void Stream::endCall() {
  queue.discard();
  kept.clear();
  pool.endCall();
  program->saveNewPipelines();
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

void Stream::checkRange(uint64_t bytes) const {
  if (bytes > memory.getMaxBytes()) [[unlikely]]
    throw Error(GRAFT_ERROR_OUT_OF_MEMORY, "a tensor needs ",
                bytes >= INT64_MAX ? "over " : "", bytes,
                " bytes, and the device '", program->getDevice()->getName(),
                "' allows at most ", memory.getMaxBytes(),
                " in a buffer; use smaller inputs, or compile with "
                "--target=cpu");
}

template <typename Allocate>
auto Stream::retryWithoutIdleMemory(Allocate allocate) {
  if (!pool.isHoarding()) {
    try {
      return allocate();
    } catch (const Error &error) {
      if (error.getCode() != GRAFT_ERROR_OUT_OF_MEMORY)
        throw;
    }
  }
  queue.drain();
  pool.dropIdle();
  return allocate();
}

const Range *Stream::allocate(uint64_t bytes) {
  checkRange(bytes);
  if (const Range *range = pool.reuse(bytes))
    return range;
  return retryWithoutIdleMemory([&] { return pool.grow(bytes); });
}

bool Stream::resize(const Range *range, uint64_t bytes) {
  checkRange(bytes);
  return BufferPool::resize(range, bytes);
}

void Stream::copy(const Buffer &source, const Range &destination) {
  uint64_t bytes = std::min(source.bytes, destination.bytes);
  if (source.device)
    queue.copy(source.device->slice(0, bytes), destination.slice(0, bytes));
  else
    queue.upload(source.data, destination.slice(0, bytes));
}

std::shared_ptr<const Resident> Stream::keep(const Buffer &source,
                                             uint64_t bytes, bool mayTake) {
  // Copying a small tensor leaves the pool as it was, so that the next call can
  // reuse this one's command buffers.
  constexpr uint64_t mostCopiedBytes = uint64_t{1} << 20;
  bool takes = mayTake && bytes > mostCopiedBytes;
  auto allocate = [&] {
    return memory.allocate(Placement::Device, bytes, statistics);
  };
  // Commands refer to the memory already, so nothing may fail once it is taken.
  kept.reserve(std::bit_ceil(kept.size() + 1));
  kept.push_back(Resident::create(program->getDevice(),
                                  takes ? pool.detach(source.device)
                                        : retryWithoutIdleMemory(allocate),
                                  bytes));
  if (!takes)
    copy(source, kept.back()->getRange());
  return kept.back();
}

//===----------------------------------------------------------------------===//
// Dispatching
//===----------------------------------------------------------------------===//

const Range &Stream::getDeviceCopy(GraftBuffer *buffer) {
  auto &full = *static_cast<Buffer *>(buffer);
  if (!full.device) {
    full.device = allocate(full.bytes);
    queue.upload(full.data, *full.device);
  }
  return *full.device;
}

/// A dispatch with more work than this is cut into parts, lest a watchdog end
/// it. Each part keeps enough workgroups to fill a large GPU.
static constexpr uint64_t mostWork = 32 * Queue::fullWork;
static constexpr uint64_t leastPartGroups = 1024;

/// Lays out the workgroups in at least one row for each part.
static Grid chooseGrid(const char *node, const GraftShader &shader,
                       uint64_t invocations, uint64_t parts,
                       const VkPhysicalDeviceLimits &limits) {
  uint64_t groups = divideUp(invocations, shader.workgroup_size);
  const uint32_t *most = limits.maxComputeWorkGroupCount;
  parts = std::min<uint64_t>({parts, groups / leastPartGroups, most[1]});
  uint64_t rows = std::max(parts, divideUp(groups, most[0]));
  uint64_t columns = divideUp(groups, rows);
  // Shaders number their invocations in 32 bits, the spare ones too.
  if (rows > most[1] || rows * columns * shader.workgroup_size > UINT32_MAX)
    throw Error(GRAFT_ERROR_DEVICE, "node '", node, "' needs ", invocations,
                " invocations, more than one dispatch allows; use smaller "
                "inputs, or compile with --target=cpu");
  return {static_cast<uint32_t>(columns), static_cast<uint32_t>(rows)};
}

void Stream::dispatch(const char *node, int64_t shaderNumber,
                      GraftBuffer *const *buffers, const uint32_t *words,
                      int64_t invocations, int64_t work) {
  if (invocations <= 0)
    return;
  const Pipeline &pipeline = program->getPipeline(shaderNumber);
  const GraftShader &shader = pipeline.getShader();
  uint64_t operations = std::max(work, invocations);
  uint64_t parts = divideUp(operations, mostWork);
  Grid grid = chooseGrid(node, shader, invocations, parts,
                         program->getDevice()->getLimits());

  bindings.clear();
  for (GraftBuffer *buffer : std::span(buffers, shader.buffer_count))
    bindings.push_back(getDeviceCopy(buffer).pad());
  std::span pushed(words, shader.word_count);
  Buffer spilled = Buffer::borrow(words, pushed.size_bytes());
  if (usesWordBuffer(shader)) {
    bindings.push_back(getDeviceCopy(&spilled).pad());
    pushed = {};
  }

  if (parts == 1) [[likely]] {
    queue.dispatch(node, pipeline, bindings, pushed, grid, operations);
  } else {
    auto step = static_cast<uint32_t>(divideUp(grid.rows, parts));
    for (uint32_t row = 0; row < grid.rows; row += step)
      queue.dispatch(node, pipeline, bindings, pushed,
                     {grid.columns, std::min(step, grid.rows - row), row},
                     Queue::fullWork);
  }
  if (spilled.device)
    release(spilled.device);
}

} // namespace graft::runtime::vulkan
