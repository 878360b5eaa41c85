#include "Profile.h"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <vector>

namespace graft::run {

void Profile::listenTo(GraftCallOptions &options) {
  options.profiler_data = this;
  options.profiler = [](void *self, const GraftKernelTime *time) noexcept {
    auto [entry, isNew] = static_cast<Profile *>(self)->rows.try_emplace(
        {time->node, time->on_device}, Row{time->node, time->on_device});
    ++entry->second.runs;
    entry->second.seconds += time->seconds;
  };
}

void Profile::printKernels() const {
  std::vector<Row> sorted;
  double total = 0;
  for (const auto &[key, row] : rows)
    total += sorted.emplace_back(row).seconds;
  std::ranges::sort(sorted, std::greater(), &Row::seconds);

  std::cout << "   time (us)   share     runs  where   node\n"
            << std::fixed << std::setprecision(1);
  for (const Row &row : sorted)
    std::cout << std::setw(12) << 1e6 * row.seconds << std::setw(7)
              << (total > 0 ? 100 * row.seconds / total : 0) << '%'
              << std::setw(9) << row.runs
              << (row.onDevice ? "  device  " : "  host    ")
              << (row.node.empty() ? "(unnamed)" : row.node) << '\n';
}

void Profile::print(const char *device, size_t threads,
                    const GraftStatistics &statistics) const {
  if (!rows.empty())
    printKernels();
  if (device == std::string_view("cpu"))
    std::cout << "Kernels too small to share among threads are compiled in "
                 "line, and are neither timed nor counted.\n";
  std::cout << "device: " << device << "\nthreads: " << threads
            << "\nallocations: " << statistics.allocations
            << "\nsystem allocations: " << statistics.system_allocations
            << "\nhost kernels: " << statistics.host_kernels
            << "\nparallel kernels: " << statistics.parallel_kernels
            << "\ndispatches: " << statistics.dispatches
            << "\nbarriers: " << statistics.barriers
            << "\nsubmissions: " << statistics.submissions
            << "\nreused submissions: " << statistics.reused_submissions
            << "\nhost waits: " << statistics.host_waits
            << "\nqueue waits: " << statistics.queue_waits
            << "\nuploaded bytes: " << statistics.uploaded_bytes
            << "\ndownloaded bytes: " << statistics.downloaded_bytes << '\n';
}

} // namespace graft::run
