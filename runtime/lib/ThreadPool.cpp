// A kernel may last a few microseconds, so the caller never waits for a worker
// to wake: it offers each a share, works through its own, steals what is left
// of theirs, and withdraws the offers that nobody took up. Shares are the same
// from one kernel to the next, which keeps each thread's data in its cache.

#include "ThreadPool.h"

#include "FloatMode.h"
#include "Fork.h"
#include "ThreadCount.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace std::chrono_literals;

namespace graft::runtime {
namespace {

/// Waits in place for another thread: at first on the processor, then letting
/// others run, in case the awaited thread is one of them.
class Spinner {
public:
  /// Returns how long the wait has lasted.
  std::chrono::nanoseconds spin() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    asm volatile("yield");
#endif
    if (++spins % 32 != 0)
      return waited;
    auto now = std::chrono::steady_clock::now();
    if (spins == 32)
      start = now;
    waited = now - start;
    if (waited > 50us)
      sched_yield();
    return waited;
  }

private:
  uint64_t spins = 0;
  std::chrono::steady_clock::time_point start;
  std::chrono::nanoseconds waited = {};
};

class ThreadPool;

/// One thread's part in a job. Share 0 is the caller's.
struct alignas(128) Share {
  // A futex word has 32 bits.
  enum class State : uint32_t { Spinning, Sleeping, Offered, Working };

  void offer();
  /// Returns once the worker is known not to touch the job again.
  void withdraw();
  /// On the worker: returns when it has taken up an offer.
  void awaitOffer();

  std::atomic<State> state = State::Spinning;
  std::atomic<int64_t> next = 0;
  int64_t end = 0;
  ThreadPool *pool = nullptr;
};

class ThreadPool {
public:
  /// Returns null if memory is exhausted.
  static ThreadPool *get();

  bool tryRun(GraftTask task, void *arguments, int64_t count, int64_t grain,
              size_t threads);

private:
  struct Job {
    GraftTask task;
    void *arguments;
    int64_t chunk;
    size_t threads;
  };

  void startWorkers(size_t threads);
  [[noreturn]] static void *serve(void *share);
  void work(size_t ownShare);

  const unsigned generation = getForkGeneration();
  std::atomic<bool> busy = false;
  size_t startedThreads = 1;
  alignas(128) Job job = {};
  std::array<Share, maxThreads> shares;
};

} // namespace

void Share::offer() {
  if (state.exchange(State::Offered) == State::Sleeping)
    syscall(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
}

void Share::withdraw() {
  State offered = State::Offered;
  if (state.compare_exchange_strong(offered, State::Spinning))
    return;
  for (Spinner spinner; state.load() == State::Working;)
    spinner.spin();
}

void Share::awaitOffer() {
  // Long enough to span the serial work between two kernels, or two calls.
  constexpr auto patience = 500us;
  for (Spinner spinner;;) {
    State seen = state.load();
    if (seen == State::Offered) {
      if (state.compare_exchange_strong(seen, State::Working))
        return;
    } else if (seen == State::Sleeping) {
      syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, seen, nullptr);
      spinner = {};
    } else if (spinner.spin() > patience) {
      state.compare_exchange_strong(seen, State::Sleeping);
    }
  }
}

ThreadPool *ThreadPool::get() {
  // Pools are never freed: workers last as long as the process. A forked child
  // has none of them, and starts again.
  static std::atomic<ThreadPool *> current = nullptr;
  ThreadPool *pool = current.load();
  if (pool && pool->generation == getForkGeneration())
    return pool;
  auto *fresh = new (std::nothrow) ThreadPool;
  if (current.compare_exchange_strong(pool, fresh))
    return fresh;
  delete fresh;
  return pool;
}

void ThreadPool::startWorkers(size_t threads) {
  // Workers inherit this mask, and so leave signals to the program's threads.
  sigset_t all, saved;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &saved);
  for (; startedThreads < threads; ++startedThreads) {
    Share &share = shares[startedThreads];
    share.pool = this;
    pthread_t thread;
    if (pthread_create(&thread, nullptr, serve, &share) != 0)
      break;
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &saved, nullptr);
}

void *ThreadPool::serve(void *share) {
  pthread_setname_np(pthread_self(), "graft-worker");
  ScopedFloatMode floatMode;
  auto *own = static_cast<Share *>(share);
  while (true) {
    own->awaitOffer();
    own->pool->work(own - own->pool->shares.data());
    own->state.store(Share::State::Spinning, std::memory_order_release);
  }
}

void ThreadPool::work(size_t ownShare) {
  for (size_t step = 0; step < job.threads; ++step) {
    Share &share = shares[(ownShare + step) % job.threads];
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      int64_t begin = share.next.fetch_add(job.chunk);
      if (begin < share.end)
        job.task(job.arguments, begin, std::min(begin + job.chunk, share.end));
    }
  }
}

bool ThreadPool::tryRun(GraftTask task, void *arguments, int64_t count,
                        int64_t grain, size_t threads) {
  if (busy.exchange(true, std::memory_order_acquire))
    return false;
  if (startedThreads < threads)
    startWorkers(threads);
  threads = std::min(threads, startedThreads);

  // Enough chunks to even out threads that start late or run slowly.
  constexpr int64_t chunksPerShare = 32;
  auto parts = static_cast<int64_t>(threads);
  int64_t items = count / parts, extra = count % parts;
  int64_t chunks = std::clamp<int64_t>(items / grain, 1, chunksPerShare);
  job = {task, arguments, (items + (extra > 0) + chunks - 1) / chunks, threads};
  for (int64_t part = 0, begin = 0; part < parts; ++part) {
    shares[part].next.store(begin, std::memory_order_relaxed);
    begin += items + (part < extra);
    shares[part].end = begin;
  }

  for (size_t worker = 1; worker < threads; ++worker)
    shares[worker].offer();
  work(0);
  for (size_t worker = 1; worker < threads; ++worker)
    shares[worker].withdraw();
  busy.store(false, std::memory_order_release);
  return true;
}

bool tryRunInParallel(GraftTask task, void *arguments, int64_t count,
                      int64_t grain, size_t threads) noexcept {
  ThreadPool *pool = ThreadPool::get();
  return pool && pool->tryRun(task, arguments, count, grain, threads);
}

} // namespace graft::runtime
