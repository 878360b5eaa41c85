#ifndef GRAFT_RUN_PROGRESS_H
#define GRAFT_RUN_PROGRESS_H

#include <chrono>
#include <span>
#include <string>

namespace graft::run {

/// One line on standard error, if that is a terminal.
class Progress {
public:
  Progress(std::span<const std::string> files, bool isWanted);
  /// Ends the line, so that an error has its own.
  ~Progress();
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;

  /// `fileBytes` is how much of the files has been read.
  void add(size_t count, uint64_t fileBytes);
  void finish();

private:
  using Clock = std::chrono::steady_clock;

  void draw(double fraction) const;

  bool isShown;
  /// 0 if it is unknown.
  uint64_t totalBytes = 0;
  uint64_t records = 0;
  Clock::time_point start = Clock::now(), nextDraw = start;
};

} // namespace graft::run

#endif // GRAFT_RUN_PROGRESS_H
