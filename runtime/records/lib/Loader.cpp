// Every thread does whatever is due. One at a time gathers the next batches,
// which fixes their order, and then parses them while another gathers. A thread
// with nothing else to do reads ahead. All queues are short, so memory does not
// grow with the files.

#include "graft/records/Loader.h"

#include "Batcher.h"
#include "ThreadCount.h"

#include <filesystem>
#include <thread>
#include <unistd.h>

using namespace std::chrono_literals;

namespace graft::records {

void Skipped::add(const Error &error) {
  ++count;
  if (errors.size() < mostErrors)
    errors.push_back(error);
}

void Skipped::add(const Skipped &later) {
  for (const Error &error : later.errors)
    add(error);
  count += later.count - later.errors.size();
}

static LoaderOptions complete(LoaderOptions options) {
  // More seldom help, and each holds a batch in memory.
  constexpr size_t mostThreadsByDefault = 16;
  if (options.batchSize == 0 || options.readers == 0 || options.epochs == 0)
    fail(Error::Usage, "the batch size, readers and epochs must be at least 1");
  if (options.shardIndex >= options.shardCount)
    fail(Error::Usage, "there is no shard ", options.shardIndex, " of ",
         options.shardCount, "; they count from 0");
  try {
    size_t threads = runtime::chooseThreadCount(options.threads);
    options.threads =
        options.threads ? threads : std::min(threads, mostThreadsByDefault);
  } catch (const std::runtime_error &error) {
    fail(Error::Usage, error.what());
  }
  return options;
}

static void refusePipes(std::span<const std::string> files) {
  for (const std::string &path : files)
    if (std::error_code ignored; std::filesystem::is_fifo(path, ignored))
      fail(Error::Usage, "'", path, "' is a pipe, which gives only one epoch");
}

class Loader::Pipeline {
public:
  Pipeline(std::vector<std::string> paths, std::optional<Parser> given,
           const LoaderOptions &chosen)
      : files(std::move(paths)), parser(std::move(given)),
        options(complete(chosen)), readAhead(monitor, files, options),
        batcher(readAhead, files, parser ? &*parser : nullptr, options) {
    if (options.epochs != 1)
      refusePipes(files);
  }

  ~Pipeline() { stop(); }

  void start() {
    for (size_t index = 0; index < options.threads; ++index)
      threads.emplace_back([this] { work(); });
  }

  void stop() {
    {
      std::scoped_lock lock(monitor.mutex);
      endData();
    }
    std::call_once(joined, [&] {
      for (std::thread &thread : threads)
        thread.join();
    });
  }

  /// A child of fork has the state, but not the threads that it waits for.
  bool isInherited() const { return getpid() != process; }

  std::optional<Batch> next(const std::function<void()> &whileWaiting) {
    auto getDeadline = [] { return std::chrono::steady_clock::now() + 50ms; };
    auto deadline = getDeadline();
    std::unique_lock lock(monitor.mutex);
    while (!monitor.stopping && !fault && !(isGathered && tasks.empty())) {
      if (tasks.empty() || !tasks.front().isParsed) {
        if (parsed.wait_until(lock, deadline) == std::cv_status::timeout) {
          lock.unlock();
          if (whileWaiting)
            whileWaiting();
          lock.lock();
          deadline = getDeadline();
        }
        continue;
      }
      Parcel parcel = takeParcel();
      // Epochs without a batch would repeat for ever, to no end.
      if (!options.epochs && parcel.batch.epoch > epochsWithBatches)
        break;
      skipped.add(parcel.skipped);
      fault = parcel.fault;
      if (!parcel.batch.keys.empty()) {
        epochsWithBatches = parcel.batch.epoch + 1;
        return std::move(parcel.batch);
      }
    }
    bool wasStopped = monitor.stopping;
    endData();
    if (fault && !wasStopped)
      std::rethrow_exception(fault);
    return std::nullopt;
  }

  Skipped getSkipped() {
    std::scoped_lock lock(monitor.mutex);
    return skipped;
  }

private:
  struct Task {
    std::deque<Parcel> parcels;
    bool isParsed = false;
  };

  void endData() {
    monitor.stopping = true;
    monitor.changed.notify_all();
    parsed.notify_all();
  }

  Parcel takeParcel() {
    std::deque<Parcel> &parcels = tasks.front().parcels;
    Parcel parcel = std::move(parcels.front());
    parcels.pop_front();
    queuedBytes -= parcel.payloadBytes;
    if (parcels.empty()) {
      tasks.pop_front();
      monitor.changed.notify_all();
    }
    return parcel;
  }

  void runTask(std::unique_lock<std::mutex> &lock) {
    Task &task = tasks.emplace_back();
    isGathering = true;
    lock.unlock();
    bool goesOn = batcher.gather(task.parcels);
    lock.lock();
    isGathering = false;
    isGathered = !goesOn;
    for (const Parcel &parcel : task.parcels)
      queuedBytes += parcel.payloadBytes;
    lock.unlock();
    monitor.changed.notify_all();

    for (Parcel &parcel : task.parcels) {
      try {
        batcher.parse(parcel);
      } catch (...) {
        parcel.batch = {};
        parcel.fault = std::current_exception();
      }
    }
    lock.lock();
    task.isParsed = true;
    if (&task == &tasks.front())
      parsed.notify_all();
  }

  /// Two tasks overlap with the caller's work, however large they are.
  bool hasRoomForTask() const {
    constexpr uint64_t bytesForThread = 32 << 20;
    return tasks.size() < 2 || (tasks.size() < 2 * options.threads + 2 &&
                                queuedBytes < bytesForThread * options.threads);
  }

  void work() {
    std::unique_lock lock(monitor.mutex, std::defer_lock);
    try {
      lock.lock();
      while (!monitor.stopping && !isGathered) {
        if (!isGathering && hasRoomForTask())
          runTask(lock);
        else if (!readAhead.help(lock))
          monitor.changed.wait(lock);
      }
    } catch (const std::bad_alloc &) {
      if (!lock)
        lock.lock();
      fault = std::current_exception();
    }
  }

  const std::vector<std::string> files;
  const std::optional<Parser> parser;
  const LoaderOptions options;
  const pid_t process = getpid();
  Monitor monitor;
  ReadAhead readAhead;
  Batcher batcher;

  /// In the order of the data. The monitor's mutex guards this group.
  std::deque<Task> tasks;
  bool isGathering = false, isGathered = false;
  uint64_t queuedBytes = 0, epochsWithBatches = 0;
  Skipped skipped;
  std::exception_ptr fault;

  std::condition_variable parsed;
  std::vector<std::thread> threads;
  std::once_flag joined;
};

Loader::Loader(std::vector<std::string> files, std::optional<Parser> parser,
               const LoaderOptions &options)
    : pipeline(std::make_unique<Pipeline>(std::move(files), std::move(parser),
                                          options)) {
  pipeline->start();
}

Loader::~Loader() {
  if (pipeline->isInherited())
    std::ignore = pipeline.release();
}

std::optional<Batch> Loader::next(const std::function<void()> &whileWaiting) {
  if (pipeline->isInherited())
    fail(Error::Usage, "this process was forked after reading began; start "
                       "reading in the process that uses the records");
  return pipeline->next(whileWaiting);
}

Skipped Loader::getSkipped() const { return pipeline->getSkipped(); }

void Loader::stop() {
  if (!pipeline->isInherited())
    pipeline->stop();
}

} // namespace graft::records
