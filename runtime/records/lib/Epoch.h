// The order of the records in one pass over the files.

#ifndef GRAFT_RECORDS_LIB_EPOCH_H
#define GRAFT_RECORDS_LIB_EPOCH_H

#include "ReadAhead.h"

#include <random>

namespace graft::records {

/// A record, and what keeps its payload alive.
struct HeldRecord {
  std::string_view payload;
  Key key = {};
  std::shared_ptr<const void> owner;
};

/// What reading has met since it was last asked.
struct Tally {
  Skipped skipped;
  uint64_t fileBytes = 0;
};

class Epoch {
public:
  Epoch(ReadAhead &readAhead, size_t fileCount, const LoaderOptions &options,
        uint64_t number, Tally &tally);

  /// Overwrites `record`, or returns false at the end. A fault is thrown after
  /// the records that were read before it.
  bool next(HeldRecord &record);

  /// Whether `next` can go on without reading.
  bool hasRecordAtHand() const;

private:
  /// One of the files that take turns.
  struct Lane {
    ReadAhead::Stream *stream = nullptr;
    std::shared_ptr<const Block> block = {};
    std::span<const Record> rest = {};
  };

  ReadAhead::Stream *takeStream();
  bool refill(Lane &lane);
  bool nextInterleaved(HeldRecord &record);
  bool nextShuffled(HeldRecord &record);
  size_t draw(size_t bound);

  ReadAhead &readAhead;
  const LoaderOptions &options;
  Tally &tally;
  std::mt19937_64 random;
  bool sharesRecords;

  std::deque<size_t> unopened;
  /// Open already, so that idle threads can start on them.
  std::deque<ReadAhead::Stream *> upcoming;
  std::vector<Lane> lanes;
  size_t turn = 0;

  std::vector<HeldRecord> pool;
  std::exception_ptr fault;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_EPOCH_H
