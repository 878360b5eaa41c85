// Cuts the epochs' records into batches, and parses those.

#ifndef GRAFT_RECORDS_LIB_BATCHER_H
#define GRAFT_RECORDS_LIB_BATCHER_H

#include "Epoch.h"

namespace graft::records {

/// A batch, which may be empty, and what went with reading it.
struct Parcel {
  Batch batch;
  uint64_t payloadBytes = 0;
  Skipped skipped;
  /// What ends the data after this batch.
  std::exception_ptr fault;
};

class Packer;

class Batcher {
public:
  Batcher(ReadAhead &readAhead, std::span<const std::string> files,
          const Parser *parser, const LoaderOptions &options);

  /// Adds at least one batch that is not parsed yet. Returns false if no more
  /// will follow. One thread calls it at a time.
  bool gather(std::deque<Parcel> &parcels);

  /// Makes the columns. Many threads call it at once.
  void parse(Parcel &parcel) const;

private:
  enum class Fit { Fits, NoRoom, Faulty };

  bool fill(Parcel &parcel);
  Fit tryPacking(Packer &packer) const;
  bool screen(std::string_view payload, Key key, Skipped &skipped) const;
  void dropDamaged(Parcel &parcel) const;
  Error locate(const Error &error, Key key) const;

  ReadAhead &readAhead;
  std::span<const std::string> files;
  const Parser *parser;
  const LoaderOptions &options;
  bool packs;
  /// Whether damaged Examples must go before batches are cut, which is slower.
  bool screensEarly;

  std::optional<Epoch> epoch;
  uint64_t epochNumber = 0;
  Tally tally;
  HeldRecord record;
  /// Whether `record` did not fit the last batch, and starts the next.
  bool isHeldOver = false;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_BATCHER_H
