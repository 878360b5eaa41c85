#include "Vulkan/Queue.h"

#include "Error.h"
#include "Vulkan/Pipeline.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace graft::runtime::vulkan {

// A batch is also full at either of these, so that the device starts early.
static constexpr size_t fullCommands = 512;
static constexpr uint64_t fullStagingBytes = 2 * Staging::slabBytes;

/// How far the host may run ahead, which bounds both the memory that a long
/// loop takes and the time that cancelling it takes.
static constexpr size_t mostSubmitted = 8;
static constexpr uint64_t mostStagingBytes = mostSubmitted * fullStagingBytes;
static constexpr size_t mostRecordings = 64;

static constexpr uint64_t errorBytes = GRAFT_ERROR_WORDS * sizeof(uint32_t);

Queue::Queue(Device &device, GraftStatistics &statistics)
    : device(device), statistics(statistics),
      staging(device.getMemory(), statistics),
      errorStride(roundUp(errorBytes, device.getMemory().getAlignment())) {}

void Queue::setProfiler(const Profiler &next) {
  if (next && device.getPhysical().timestampBits == 0)
    throw Error(GRAFT_ERROR_DEVICE, "the device '", device.getName(),
                "' has no timestamps, so its kernels cannot be profiled");
  profiler = next;
}

//===----------------------------------------------------------------------===//
// Commands
//===----------------------------------------------------------------------===//

/// Comes before each command, and before it takes anything of its batch.
void Queue::makeRoom() {
  uint64_t staged = staging.getTakenBytes();
  if (staged >= mostStagingBytes) [[unlikely]]
    drain();
  else if (commands.list.size() >= fullCommands || open.work >= fullWork ||
           staged - batchStagingStart >= fullStagingBytes) [[unlikely]]
    submit();
}

void Queue::addCopy(const Range &source, const Range &destination) {
  commands.ranges.insert(commands.ranges.end(), {source, destination});
  commands.list.push_back({Command::Kind::Copy, 2, 1});
}

void Queue::addZero(const Range &range) {
  commands.ranges.push_back(range);
  commands.list.push_back({Command::Kind::Zero, 1, 0});
}

void Queue::copy(const Range &source, const Range &destination) {
  if (source.bytes == 0)
    return;
  makeRoom();
  addCopy(source, destination);
  open.work += source.bytes;
}

void Queue::zero(const Range &range) {
  makeRoom();
  addZero(range.pad());
  open.work += range.bytes;
}

/// The part of `range` from `done` that one slab of staging memory can carry.
static Range getPiece(const Range &range, uint64_t done) {
  return range.slice(done, std::min(range.bytes - done, Staging::slabBytes));
}

void Queue::upload(const void *source, const Range &destination) {
  for (uint64_t done = 0; done < destination.bytes;
       done += Staging::slabBytes) {
    makeRoom();
    Range piece = getPiece(destination, done);
    Staging::Piece staged = staging.take(piece.bytes);
    std::memcpy(staged.mapped, static_cast<const std::byte *>(source) + done,
                piece.bytes);
    addCopy(staged.range, piece);
  }
  statistics.uploaded_bytes += destination.bytes;
}

void Queue::download(const Range &source, void *destination) {
  for (uint64_t done = 0; done < source.bytes; done += Staging::slabBytes) {
    makeRoom();
    Range piece = getPiece(source, done);
    Staging::Piece staged = staging.take(piece.bytes);
    addCopy(piece, staged.range);
    open.downloads.push_back(
        {staged, static_cast<std::byte *>(destination) + done});
  }
  statistics.downloaded_bytes += source.bytes;
}

/// With a buffer each, checks need no barriers between them, and still tell
/// which came first. The buffers stay zero for as long as all goes well.
Range Queue::takeErrorBuffer(const char *node, const char *format) {
  if (!errorBuffers)
    errorBuffers.emplace(device.getMemory().allocate(
        Placement::Device, fullCommands * errorStride, statistics));
  if (!std::exchange(areErrorsZero, true))
    addZero(errorBuffers->getRange());
  uint64_t start = open.checks.size() * errorStride;
  open.checks.push_back({node, format});
  return errorBuffers->getRange().slice(start, errorBytes);
}

void Queue::dispatch(const char *node, const Pipeline &pipeline,
                     std::span<const Range> bindings,
                     std::span<const uint32_t> pushed, Grid grid,
                     uint64_t work) {
  makeRoom();
  const GraftShader &shader = pipeline.getShader();
  std::optional<Range> errors;
  if (shader.error_format)
    errors = takeErrorBuffer(node, shader.error_format);
  std::vector<Range> &ranges = commands.ranges;
  ranges.insert(ranges.end(), bindings.begin(), bindings.end());
  if (errors)
    ranges.push_back(*errors);
  commands.words.insert(commands.words.end(), pushed.begin(), pushed.end());
  commands.list.push_back(
      {Command::Kind::Dispatch,
       static_cast<uint32_t>(bindings.size() + errors.has_value()),
       static_cast<uint32_t>(shader.buffer_count - shader.written_count),
       static_cast<uint32_t>(pushed.size()), grid, &pipeline});
  open.work += work;
  if (profiler) [[unlikely]]
    open.timedNodes.push_back(node);
  ++statistics.dispatches;
}

//===----------------------------------------------------------------------===//
// Submitting and waiting
//===----------------------------------------------------------------------===//

/// Returns one that holds `commands`, and is not pending.
Recording &Queue::findRecording() {
  commands.generation = device.getMemory().getGeneration();
  commands.isTimed = static_cast<bool>(profiler);
  auto found = std::ranges::find_if(recordings, [&](const auto &recording) {
    return !recording->isPending() && recording->getCommands() == commands;
  });
  if (found != recordings.end()) {
    ++statistics.reused_submissions;
  } else {
    // Few are pending, and they were used last.
    static_assert(mostRecordings > mostSubmitted);
    if (recordings.size() < mostRecordings)
      recordings.insert(recordings.begin(),
                        std::make_unique<Recording>(device));
    found = recordings.begin();
    (*found)->record(commands);
  }
  std::rotate(found, found + 1, recordings.end());
  return *recordings.back();
}

void Queue::submit() {
  if (commands.list.empty())
    return;
  if (!open.checks.empty()) {
    Range errors =
        errorBuffers->getRange().slice(0, open.checks.size() * errorStride);
    Staging::Piece staged = staging.take(errors.bytes);
    addCopy(errors, staged.range);
    open.errors = staged.mapped;
  }
  if (submitted.size() == mostSubmitted) {
    statistics.queue_waits += !submitted.front().recording->hasFinished();
    retireOldest();
  }
  Recording &recording = findRecording();
  commands.clear();
  open.recording = &recording;
  submitted.push_back(std::exchange(open, {}));
  batchStagingStart = staging.getTakenBytes();
  recording.submit();
  ++statistics.submissions;
  statistics.barriers += recording.getBarrierCount();
}

void Queue::retireOldest() {
  const Batch &batch = submitted.front();
  batch.recording->wait();
  const std::byte *errors = batch.errors;
  for (auto [node, format] : batch.checks) {
    // The first two words are the flags.
    std::array<int64_t, errorBytes / sizeof(int64_t)> values;
    std::memcpy(values.data(), errors, errorBytes);
    if (values[0] != 0)
      throw makeCheckError(node, format, &values[1]);
    errors += errorStride;
  }
  for (const auto &[staged, destination] : batch.downloads)
    std::memcpy(destination, staged.mapped, staged.range.bytes);
  for (size_t index = 0; double seconds : batch.recording->readSeconds())
    profiler.report(batch.timedNodes[index++], /*onDevice=*/true, seconds);
  submitted.pop_front();
}

void Queue::retireAll() {
  while (!submitted.empty())
    retireOldest();
  staging.rewind();
  batchStagingStart = 0;
}

void Queue::finish() {
  submit();
  statistics.host_waits += !submitted.empty();
  retireAll();
}

void Queue::drain() {
  submit();
  statistics.queue_waits += !submitted.empty();
  retireAll();
}

void Queue::discard() noexcept {
  if (!submitted.empty() || !commands.list.empty() || !open.checks.empty())
    areErrorsZero = false;
  for (const Batch &batch : submitted)
    batch.recording->abandon();
  submitted.clear();
  commands.clear();
  open = {};
  retireAll();
}

} // namespace graft::runtime::vulkan
