// Every thread does whatever is due. One at a time gathers the next batches,
// which fixes their order, and then parses them while another gathers. A thread
// with nothing else to do reads ahead. All queues are short, so memory does not
// grow with the files.

#include "graft/records/Loader.h"

#include "Batcher.h"
#include "ThreadCount.h"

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

class Loader::Pipeline {
public:
  Pipeline(std::vector<std::string> paths, std::optional<Parser> given,
           const LoaderOptions &chosen)
      : files(std::move(paths)), parser(std::move(given)),
        options(complete(chosen)), readAhead(monitor, files, options),
        batcher(readAhead, files, parser ? &*parser : nullptr, options) {}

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
    std::unique_lock lock(monitor.mutex);
    while (!monitor.stopping && !fault && !(isGathered && tasks.empty())) {
      if (tasks.empty() || !tasks.front().isParsed) {
        if (parsed.wait_for(lock, 50ms) == std::cv_status::timeout &&
            whileWaiting) {
          lock.unlock();
          whileWaiting();
          lock.lock();
        }
        continue;
      }
      Parcel parcel = takeParcel();
      skipped.add(parcel.skipped);
      fault = parcel.fault;
      if (!parcel.batch.keys.empty())
        return std::move(parcel.batch);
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

  void work() {
    size_t mostTasks = 2 * options.threads + 2;
    std::unique_lock lock(monitor.mutex, std::defer_lock);
    try {
      lock.lock();
      while (!monitor.stopping && !isGathered) {
        if (!isGathering && tasks.size() < mostTasks)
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

  /// In the order of the data. The monitor's mutex guards these five.
  std::deque<Task> tasks;
  bool isGathering = false, isGathered = false;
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
