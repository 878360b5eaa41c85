#include "Vulkan/Stream.h"

#include "Error.h"
#include "Vulkan/Program.h"

#include <cstring>

namespace graft::runtime::vulkan {

Stream::Stream(Program &program, GraftStatistics &statistics)
    : program(program), statistics(statistics),
      pool(program.getDevice(), statistics),
      batches{Batch(program.getDevice(), statistics),
              Batch(program.getDevice(), statistics)} {}

//===----------------------------------------------------------------------===//
// Submitting and waiting
//===----------------------------------------------------------------------===//

void Stream::wait(Batch &batch) {
  batch.wait();
  if (errorWords[0] == 0)
    return;
  std::array<int64_t, GRAFT_ERROR_WORDS / 2 - 1> values;
  std::memcpy(values.data(), &errorWords[2], sizeof(values));
  const GraftShader &shader = program.getShader(errorWords[0] - 1);
  throw makeCheckError(shader.node, shader.error_format, values.data());
}

void Stream::submit() {
  if (!recording->isRecording())
    return;
  if (std::exchange(mayFail, false))
    recording->download(*errorBuffer, errorWords.data());
  recording->submit();
  std::swap(recording, running);
  wait(*recording);
}

Batch &Stream::getBatch() {
  if (recording->isFull())
    submit();
  return *recording;
}

void Stream::finish() {
  submit();
  wait(*running);
}

void Stream::endCall() {
  for (Batch &batch : batches)
    batch.discard();
  // The same batch comes first in each call, so its staging memory is warm.
  recording = &batches.front();
  running = &batches.back();
  pool.endCall();
  errorBuffer = nullptr;
  mayFail = false;
  errorWords[0] = 0;
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

void Stream::checkRange(uint64_t bytes) const {
  const Device &device = program.getDevice();
  uint32_t limit = device.getLimits().maxStorageBufferRange / 16 * 16;
  if (bytes > limit)
    throw Error(GRAFT_ERROR_OUT_OF_MEMORY, "a tensor needs ",
                bytes >= INT64_MAX ? "over " : "", bytes,
                " bytes, and the device '", device.getName(),
                "' allows at most ", limit,
                " in a buffer; use smaller inputs, or compile with "
                "--target=cpu");
}

const Range *Stream::allocate(uint64_t bytes) {
  checkRange(bytes);
  if (const Range *range = pool.reuse(bytes))
    return range;
  if (!pool.isHoarding()) {
    try {
      return pool.grow(bytes);
    } catch (const Error &error) {
      if (error.getCode() != GRAFT_ERROR_OUT_OF_MEMORY)
        throw;
    }
  }
  finish();
  pool.dropIdle();
  return pool.grow(bytes);
}

bool Stream::resize(const Range *range, uint64_t bytes) {
  checkRange(bytes);
  return BufferPool::resize(range, bytes);
}

void Stream::copy(const Buffer &source, const Range &destination) {
  uint64_t bytes = std::min(source.bytes, destination.bytes);
  Range target = {destination.buffer, destination.offset, bytes};
  if (!source.device)
    upload(source.data, target);
  else if (bytes > 0)
    getBatch().copy({source.device->buffer, source.device->offset, bytes},
                    target);
}

/// The part of `range` from `done` that one slab of staging memory can carry.
static Range getPiece(const Range &range, uint64_t done) {
  return {range.buffer, range.offset + done,
          std::min(range.bytes - done, Slabs::slabBytes)};
}

void Stream::upload(const void *source, const Range &destination) {
  for (uint64_t done = 0; done < destination.bytes; done += Slabs::slabBytes)
    getBatch().upload(static_cast<const std::byte *>(source) + done,
                      getPiece(destination, done));
  statistics.uploaded_bytes += destination.bytes;
}

void Stream::download(const Range &source, uint64_t offset, uint64_t bytes,
                      void *destination) {
  Range wanted = {source.buffer, source.offset + offset, bytes};
  for (uint64_t done = 0; done < bytes; done += Slabs::slabBytes)
    getBatch().download(getPiece(wanted, done),
                        static_cast<std::byte *>(destination) + done);
  statistics.downloaded_bytes += bytes;
}

//===----------------------------------------------------------------------===//
// Dispatching
//===----------------------------------------------------------------------===//

const Range &Stream::getDeviceCopy(GraftBuffer *buffer) {
  auto &full = *static_cast<Buffer *>(buffer);
  // Constants have not passed through `allocate`.
  checkRange(full.bytes);
  if (!full.device) {
    full.device = allocate(full.bytes);
    upload(full.data, *full.device);
  }
  return *full.device;
}

const Range &Stream::getErrorBuffer() {
  if (!errorBuffer) {
    errorBuffer = allocate(sizeof(errorWords));
    getBatch().zero(*errorBuffer);
  }
  return *errorBuffer;
}

static uint64_t divideUp(uint64_t dividend, uint64_t divisor) {
  return (dividend - 1) / divisor + 1;
}

static Batch::Grid chooseGrid(const GraftShader &shader, uint64_t invocations,
                              const VkPhysicalDeviceLimits &limits) {
  uint64_t groups = divideUp(invocations, shader.workgroup_size);
  uint64_t rows = divideUp(groups, limits.maxComputeWorkGroupCount[0]);
  uint64_t columns = divideUp(groups, rows);
  // Shaders number their invocations in 32 bits, the spare ones too.
  if (rows > limits.maxComputeWorkGroupCount[1] ||
      rows * columns * shader.workgroup_size > UINT32_MAX)
    throw Error(GRAFT_ERROR_DEVICE, "node '", shader.node, "' needs ",
                invocations,
                " invocations, more than one dispatch allows; use smaller "
                "inputs, or compile with --target=cpu");
  return {static_cast<uint32_t>(columns), static_cast<uint32_t>(rows)};
}

void Stream::dispatch(int64_t shaderNumber, GraftBuffer *const *buffers,
                      const uint32_t *words, int64_t invocations) {
  if (invocations <= 0)
    return;
  const GraftShader &shader = program.getShader(shaderNumber);
  Batch::Grid grid =
      chooseGrid(shader, invocations, program.getDevice().getLimits());
  const Pipeline &pipeline = program.getPipeline(shaderNumber);

  bindings.clear();
  for (GraftBuffer *buffer : std::span(buffers, shader.buffer_count))
    bindings.push_back(getDeviceCopy(buffer));
  const Range *errors = shader.error_format ? &getErrorBuffer() : nullptr;

  // Nothing below may change batch, since staged words belong to theirs.
  Batch &batch = getBatch();
  std::span scalars(words, shader.word_count);
  if (usesWordBuffer(shader))
    bindings.push_back(batch.stage(words, scalars.size_bytes()));
  if (errors) {
    bindings.push_back(*errors);
    mayFail = true;
  }
  batch.dispatch(pipeline, bindings,
                 usesPushConstants(shader) ? scalars : scalars.first(0), grid);
}

} // namespace graft::runtime::vulkan
