#include "Progress.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <unistd.h>

using namespace std::chrono_literals;

namespace graft::run {

Progress::Progress(std::span<const std::string> files, bool isWanted)
    : isShown(isWanted && isatty(STDERR_FILENO)) {
  if (!isShown)
    return;
  std::error_code unknown;
  for (size_t index = 0; index < files.size() && !unknown; ++index)
    totalBytes += std::filesystem::file_size(files[index], unknown);
  if (unknown)
    totalBytes = 0;
  draw(0);
}

Progress::~Progress() {
  if (isShown)
    std::fputc('\n', stderr);
}

void Progress::draw(double fraction) const {
  double seconds = std::chrono::duration<double>(Clock::now() - start).count();
  std::fputc('\r', stderr);
  if (totalBytes > 0)
    std::fprintf(stderr, "%3d%%  ", static_cast<int>(100 * fraction));
  // The escape clears what is left of a longer line.
  std::fprintf(stderr, "%" PRIu64 " records, %.0f a second\033[K", records,
               records > 0 ? records / seconds : 0);
}

void Progress::add(size_t count, uint64_t fileBytes) {
  records += count;
  if (!isShown || Clock::now() < nextDraw)
    return;
  nextDraw = Clock::now() + 100ms;
  // Reading runs ahead of computing, so only `finish` says that all is done.
  draw(std::min(0.99, static_cast<double>(fileBytes) /
                          std::max<uint64_t>(totalBytes, 1)));
}

void Progress::finish() {
  if (isShown)
    draw(1);
}

} // namespace graft::run
