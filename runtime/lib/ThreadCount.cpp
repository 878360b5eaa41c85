#include "ThreadCount.h"

#include "Error.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <sched.h>
#include <string_view>
#include <thread>

namespace graft::runtime {

static size_t countAllowedProcessors() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
    return CPU_COUNT(&allowed);
  return std::thread::hardware_concurrency();
}

/// A container may see every processor, yet be throttled to a few.
static size_t countProcessorsInQuota() {
  std::ifstream file("/sys/fs/cgroup/cpu.max");
  size_t quota = 0, period = 0;
  if (file >> quota >> period && period > 0)
    return (quota + period - 1) / period;
  return maxThreads;
}

size_t chooseThreadCount(size_t requested) {
  if (requested > maxThreads)
    throw Error(GRAFT_ERROR_INVALID_ARGUMENT, requested,
                " threads are too many; use at most ", maxThreads);
  if (requested > 0)
    return requested;

  const char *variable = std::getenv("GRAFT_NUM_THREADS");
  if (!variable || !*variable)
    return std::clamp<size_t>(
        std::min(countAllowedProcessors(), countProcessorsInQuota()), 1,
        maxThreads);

  std::string_view text = variable;
  size_t count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() ||
      count < 1 || count > maxThreads)
    throw Error(GRAFT_ERROR_INVALID_ARGUMENT, "GRAFT_NUM_THREADS is '", text,
                "'; set it to a number from 1 to ", maxThreads);
  return count;
}

} // namespace graft::runtime
