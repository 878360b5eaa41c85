// The files that are open, which idle threads read ahead in.

#ifndef GRAFT_RECORDS_LIB_READAHEAD_H
#define GRAFT_RECORDS_LIB_READAHEAD_H

#include "graft/records/Loader.h"

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

namespace graft::records {

/// What a loader's threads share.
struct Monitor {
  std::mutex mutex;
  /// Notified when a thread may find work, or a block that it waits for.
  std::condition_variable changed;
  std::atomic<bool> stopping = false;
};

/// Thrown to leave the work at hand when the loader stops.
struct Stopped {};

class ReadAhead {
public:
  /// One file, for one epoch.
  class Stream {
  public:
    explicit Stream(size_t file) : file(file) {}
    const size_t file;

  private:
    friend ReadAhead;
    struct Item {
      std::shared_ptr<const Block> block;
      std::exception_ptr error;
    };

    std::unique_ptr<Reader> reader;
    std::deque<Item> items;
    bool isBusy = false, hasEnded = false;
  };

  ReadAhead(Monitor &monitor, std::span<const std::string> files,
            const LoaderOptions &options)
      : monitor(monitor), files(files), options(options) {}

  Stream *open(size_t file);

  /// As Reader::read, which it calls if no thread has done so yet. The null at
  /// the end closes the stream.
  std::shared_ptr<const Block> take(Stream *stream);

  /// Reads one block ahead, and says whether any stream had room for one.
  /// Releases `lock` meanwhile.
  bool help(std::unique_lock<std::mutex> &lock);

private:
  void advance(Stream &stream, std::unique_lock<std::mutex> &lock);

  Monitor &monitor;
  std::span<const std::string> files;
  const LoaderOptions &options;
  std::list<Stream> streams;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_READAHEAD_H
