#include "Context.h"

#include "Error.h"
#include "FloatMode.h"
#include "ListCall.h"
#include "ThreadPool.h"
#include "Vulkan/Program.h"
#include "Vulkan/Stream.h"

#include <chrono>
#include <cstring>
#include <utility>

namespace graft::runtime {

static Buffer *unwrap(GraftBuffer *buffer) {
  return static_cast<Buffer *>(buffer);
}

void Context::dropDeviceCopy(Buffer *buffer) {
  if (buffer->device) [[unlikely]]
    stream->release(std::exchange(buffer->device, nullptr));
}

void Context::release(Buffer *buffer) {
  if (--buffer->references != 0 || buffer->sizeClass == Buffer::borrowed)
    return;
  if (buffer->sizeClass == Buffer::list) [[unlikely]]
    return lists.recycle(buffer, [this](Buffer *held) { release(held); });
  arena.recycle(buffer);
  dropDeviceCopy(buffer);
}

vulkan::Stream &Context::getStream() {
  if (!stream)
    throw Error(GRAFT_ERROR_INVALID_MODULE, "a CPU module asked for a device");
  return *stream;
}

Buffer *Context::allocateOnDevice(uint64_t bytes) {
  const vulkan::Range *range = getStream().allocate(bytes);
  Buffer *buffer = arena.allocate(Buffer::deviceOnly, bytes);
  buffer->device = range;
  return buffer;
}

Buffer *Context::claimOnHost(Buffer *source, uint64_t bytes) {
  if (source->ownsHostMemory() && source->references == 1 &&
      bytes <= getCapacity(source->sizeClass)) {
    dropDeviceCopy(source);
    source->resize(bytes);
    return source;
  }
  // What has grown is likely to grow on. Doubling copies each byte about once,
  // where the next size would copy it five times.
  bool grows = source->references == 1 && bytes > source->bytes;
  Buffer *copy =
      allocateOnHost(grows ? std::max(bytes, 2 * source->bytes) : bytes);
  copy->resize(bytes);
  uint64_t kept = std::min(bytes, source->bytes);
  if (source->data)
    std::memcpy(copy->data, source->data, kept);
  else
    stream->getQueue().download(source->device->slice(0, kept), copy->data);
  release(source);
  return copy;
}

Buffer *Context::claimOnDevice(Buffer *source, uint64_t bytes) {
  if (source->sizeClass == Buffer::deviceOnly && source->references == 1 &&
      getStream().resize(source->device, bytes)) {
    source->bytes = bytes;
    return source;
  }
  Buffer *copy = allocateOnDevice(bytes);
  stream->copy(*source, *copy->device);
  release(source);
  return copy;
}

//===----------------------------------------------------------------------===//
// The services of abi.h
//===----------------------------------------------------------------------===//

struct Context::Services {
  static Context &get(GraftContext *context) {
    return *static_cast<Context *>(context);
  }

  /// Runs `action`, and returns 1 if it throws.
  template <typename Action>
  static int64_t guard(GraftContext *context, const Action &action) noexcept {
    try {
      action(get(context));
      return 0;
    } catch (...) {
      get(context).failure = std::current_exception();
      return 1;
    }
  }

  [[gnu::noinline]] static GraftBuffer *allocateSlowly(GraftContext *context,
                                                       int64_t bytes) {
    Buffer *buffer = nullptr;
    guard(context, [&](Context &self) { buffer = self.allocateOnHost(bytes); });
    return buffer;
  }

  static GraftBuffer *allocate(GraftContext *context, int64_t bytes) {
    Buffer *buffer = get(context).arena.reuse(getSizeClass(bytes), bytes);
    return buffer ? buffer : allocateSlowly(context, bytes);
  }

  static GraftBuffer *allocateOnDevice(GraftContext *context, int64_t bytes) {
    Buffer *buffer = nullptr;
    guard(context,
          [&](Context &self) { buffer = self.allocateOnDevice(bytes); });
    return buffer;
  }

  static GraftBuffer *claim(GraftContext *context, GraftBuffer *source,
                            int64_t bytes) {
    Buffer *buffer = nullptr;
    guard(context, [&](Context &self) {
      bool downloads = !source->data;
      Buffer *claimed = self.claimOnHost(unwrap(source), bytes);
      if (downloads)
        self.stream->finish();
      buffer = claimed;
    });
    return buffer;
  }

  static GraftBuffer *claimOnDevice(GraftContext *context, GraftBuffer *source,
                                    int64_t bytes) {
    Buffer *buffer = nullptr;
    guard(context, [&](Context &self) {
      buffer = self.claimOnDevice(unwrap(source), bytes);
    });
    return buffer;
  }

  static GraftBuffer *fetch(GraftContext *context, GraftBuffer *source) {
    ++source->references;
    return source->data ? source
                        : claim(context, source,
                                static_cast<int64_t>(unwrap(source)->bytes));
  }

  static void release(GraftContext *context, GraftBuffer *buffer) {
    get(context).release(unwrap(buffer));
  }

  static void runKernel(Context &self, GraftTask task, void *arguments,
                        int64_t count, int64_t grain) {
    grain = std::max<int64_t>(grain, 1);
    if (count > grain && self.module.getThreads() > 1) {
      size_t threads =
          std::min<size_t>((count - 1) / grain + 1, self.module.getThreads());
      if (tryRunInParallel(task, arguments, count, grain, threads)) {
        ++self.statistics.parallel_kernels;
        return;
      }
    }
    if (count > 0)
      task(arguments, 0, count);
  }

  static void parallelFor(GraftContext *context, const char *node,
                          GraftTask task, void *arguments, int64_t count,
                          int64_t grain) {
    using Clock = std::chrono::steady_clock;
    Context &self = get(context);
    ++self.statistics.host_kernels;
    if (!self.profiler) [[likely]]
      return runKernel(self, task, arguments, count, grain);
    Clock::time_point start = Clock::now();
    runKernel(self, task, arguments, count, grain);
    std::chrono::duration<double> time = Clock::now() - start;
    self.profiler.report(node, /*onDevice=*/false, time.count());
  }

  static int64_t dispatch(GraftContext *context, const char *node,
                          int64_t shader, GraftBuffer *const *buffers,
                          const uint32_t *words, int64_t invocations,
                          int64_t work) {
    return guard(context, [&](Context &self) {
      self.getStream().dispatch(node, shader, buffers, words, invocations,
                                work);
    });
  }

  static int64_t read(GraftContext *context, GraftBuffer *source,
                      int64_t offset, int64_t bytes, void *destination) {
    return guard(context, [&](Context &self) {
      if (bytes == 0)
        return;
      if (source->data) {
        std::memcpy(destination,
                    static_cast<const std::byte *>(source->data) + offset,
                    bytes);
        return;
      }
      self.getStream().getQueue().download(
          unwrap(source)->device->slice(offset, bytes), destination);
      self.getStream().finish();
    });
  }

  static void fail(GraftContext *context, const char *node, const char *format,
                   const int64_t *values) {
    guard(context, [&](Context &self) {
      // A kernel that came earlier may have failed first.
      if (self.stream)
        self.stream->finish();
      throw makeCheckError(node, format, values);
    });
  }

  static int64_t draw(GraftContext *context, int64_t stream, int64_t count,
                      uint64_t *drawn) {
    return guard(context, [&](Context &self) {
      auto [first, seed] =
          self.module.getRandomStreams().reserve(stream, count);
      drawn[0] = first;
      drawn[1] = seed;
    });
  }

  static int64_t useList(GraftContext *context, int64_t operation,
                         const char *node, GraftBuffer *const *buffers,
                         const int64_t *words, GraftBuffer **results,
                         int64_t *resultWords) {
    return guard(context, [&](Context &self) {
      ListCall(self, node, buffers, words, results, resultWords)
          .run(static_cast<GraftListOperation>(operation));
    });
  }

  static constexpr GraftServices table = {allocate, allocateOnDevice,
                                          release,  parallelFor,
                                          dispatch, read,
                                          fail,     draw,
                                          claim,    claimOnDevice,
                                          fetch,    useList};
};

//===----------------------------------------------------------------------===//
// A call, from its inputs to its results
//===----------------------------------------------------------------------===//

Context::Context(const Module &module,
                 const std::shared_ptr<vulkan::Program> &device)
    : GraftContext{&Services::table}, module(module),
      arena(*module.getResultPool(), statistics) {
  if (device)
    stream = std::make_unique<vulkan::Stream>(device, statistics);
  for (Bytes constant : module.getConstants())
    constantBuffers.push_back(Buffer::borrow(
        constant.data(), constant.size(),
        device ? device->getWeight(constantBuffers.size()) : nullptr));
  for (Buffer &buffer : constantBuffers)
    constantPointers.push_back(&buffer);
  constants = constantPointers.data();
}

Context::~Context() = default;

bool Context::hasLostDevice() const {
  return stream && stream->getProgram().getDevice()->isLost();
}

Buffer Context::borrowValue(const Value &value, uint64_t bytes) {
  const void *data = value.tensor.data;
  if (stream) {
    const vulkan::Program &program = stream->getProgram();
    if (value.weight)
      return Buffer::borrow(data, bytes, program.getWeight(*value.weight));
    if (value.resident && program.canHold(bytes) &&
        &value.resident->getDevice() == program.getDevice().get())
      return Buffer::borrow(data, bytes, &value.resident->getRange());
  }
  if (data)
    return Buffer::borrow(data, bytes);
  // The arena takes this back as the call ends.
  Buffer *copy = allocateOnHost(bytes);
  value.resident->download(copy->data, statistics);
  return Buffer::borrow(copy->data, bytes);
}

void Context::borrowInputs(const Call &call) {
  // Null data means "on the device", and an empty input may well have none.
  alignas(64) static constexpr std::byte nothing = {};
  inputBuffers.resize(call.inputs.size());
  inputPointers.resize(call.inputs.size());
  inputSizes.clear();
  for (size_t index = 0; index < call.inputs.size(); ++index) {
    const GraftTensor &tensor = call.getTensor(index);
    std::span sizes(tensor.sizes, tensor.rank);
    uint64_t bytes = countBytes(tensor.dtype, sizes).value_or(0);
    const Value *value = bytes ? call.getValue(index) : nullptr;
    inputBuffers[index] =
        value ? borrowValue(*value, bytes)
              : Buffer::borrow(bytes ? tensor.data : &nothing, bytes);
    inputPointers[index] = &inputBuffers[index];
    inputSizes.insert(inputSizes.end(), sizes.begin(), sizes.end());
  }
}

void Context::execute(const Function &function) {
  resultPointers.resize(function.results.size());
  resultSizes.resize(function.resultDimensions);
  {
    ScopedFloatMode floatMode;
    if (function.entry(this, inputPointers.data(), inputSizes.data(),
                       resultPointers.data(), resultSizes.data()) == 0)
      return;
  }
  if (failure)
    std::rethrow_exception(std::exchange(failure, nullptr));
  throw Error(GRAFT_ERROR_CANCELLED, "the call was cancelled");
}

/// Host code reads small inputs as scalars, and must not wait for each. So a
/// small result is on the host in any case, and is not uploaded just to be
/// kept.
void Context::keepResult(size_t index, uint64_t bytes) {
  Buffer *result = unwrap(std::exchange(resultPointers[index], nullptr));
  bool isSmall = bytes <= GRAFT_MAX_SMALL_BYTES;
  bool mayTake =
      result->sizeClass == Buffer::deviceOnly && result->references == 1;
  if (!isSmall || result->device)
    residents[index] = stream->keep(*result, bytes, mayTake);
  if (isSmall)
    resultPointers[index] = claimOnHost(result, bytes);
  else if (!mayTake)
    release(result);
}

void Context::prepareResults(const Function &function, const Call &call) {
  residents.resize(function.results.size());
  const int64_t *sizes = resultSizes.data();
  for (size_t index = 0; index < function.results.size(); ++index) {
    const GraftTensorSpec &spec = function.results[index];
    Buffer *result = unwrap(resultPointers[index]);
    std::optional<uint64_t> bytes = countBytes(spec.dtype, {sizes, spec.rank});
    if (!bytes || *bytes > result->bytes)
      throw Error(GRAFT_ERROR_INTERNAL, "output '", spec.name,
                  "' does not fit its buffer; this is a bug in Graft");
    bool stays = call.keepsOnDevice || index >= function.outputs.size();
    if (stays && stream && stream->getProgram().canHold(*bytes))
      keepResult(index, *bytes);
    else
      resultPointers[index] = claimOnHost(result, *bytes);
    sizes += spec.rank;
  }
  if (stream)
    stream->finish();
}

void Context::handOverResults(const Function &function,
                              std::span<Result *> results) {
  uint64_t callBytes = 0;
  for (GraftBuffer *result : resultPointers)
    callBytes += result ? unwrap(result)->blockBytes : 0;
  const int64_t *sizes = resultSizes.data();
  for (size_t index = 0; index < results.size(); ++index) {
    const GraftTensorSpec &spec = function.results[index];
    Buffer *result = unwrap(resultPointers[index]);
    results[index] = new Result(
        spec.dtype, {sizes, spec.rank}, result ? arena.detach(result) : nullptr,
        std::move(residents[index]), module.getResultPool(), callBytes);
    sizes += spec.rank;
  }
}

void Context::endCall(Call &call) {
  arena.endCall();
  lists.endCall();
  if (stream)
    stream->endCall();
  residents.clear();
  call.statistics = statistics;
}

void Context::run(const Function &function, Call &call) {
  statistics = {};
  cancelled = call.cancelled;
  profiler = call.profiler;
  try {
    if (stream)
      stream->getQueue().setProfiler(profiler);
    borrowInputs(call);
    execute(function);
    prepareResults(function, call);
    handOverResults(function, call.results);
  } catch (...) {
    // A call that succeeds gives back each reference that it takes.
    for (Buffer &constant : constantBuffers)
      constant.references = 1;
    endCall(call);
    throw;
  }
  endCall(call);
}

} // namespace graft::runtime
