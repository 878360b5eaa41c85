// Reads many files into batches, on threads of its own.

#ifndef GRAFT_RECORDS_LOADER_H
#define GRAFT_RECORDS_LOADER_H

#include "graft/records/Parser.h"

#include <functional>

namespace graft::records {

struct LoaderOptions {
  /// In records, or in rows if a feature is Packed.
  size_t batchSize = 1;
  /// Whether to leave out each epoch's last batch if it is short.
  bool dropRemainder = false;
  /// A batch ends early once its payloads reach this, unless `dropRemainder`.
  uint64_t maxBatchBytes = UINT64_MAX;
  /// Nothing repeats until an epoch gives no batch.
  std::optional<uint64_t> epochs = 1;
  /// How many records to draw from at random. Above 0, files are shuffled too.
  size_t shuffle = 0;
  uint64_t seed = 0;
  /// Which share of the records to read: of the files if there are enough.
  size_t shardIndex = 0, shardCount = 1;
  /// How many files give a record each in turn.
  size_t readers = 1;
  /// 0 is for the runtime's default. The order does not depend on it.
  size_t threads = 0;
  bool skipDamaged = false;
  uint64_t maxRecordBytes = defaultMaxRecordBytes;
};

/// Which record a payload is. The fields are as in Place.
struct Key {
  /// A position in the loader's files.
  uint64_t file;
  uint64_t record;
  uint64_t offset;
};

/// Never empty, and never from two epochs.
struct Batch {
  std::vector<std::string_view> payloads;
  std::vector<Key> keys;
  std::vector<Column> columns;
  uint64_t epoch = 0;
  /// How much of the files had been read for this batch and those before.
  uint64_t fileBytes = 0;
  /// What the payloads point into.
  std::vector<std::shared_ptr<const void>> owners;
};

/// The damage that was passed over. A stretch in which no record's header
/// survives counts once.
struct Skipped {
  static constexpr size_t mostErrors = 100;

  void add(const Error &error);
  void add(const Skipped &later);

  uint64_t count = 0;
  /// The first `mostErrors`.
  std::vector<Error> errors;
};

/// Any thread may call any method.
class Loader {
public:
  /// Starts reading. Without a parser, batches have no columns.
  Loader(std::vector<std::string> files, std::optional<Parser> parser,
         const LoaderOptions &options);
  ~Loader();

  /// Nothing at the end. A fault ends the data: the records before it come
  /// first, then it is thrown. While this waits it calls `whileWaiting` now and
  /// then, which may throw.
  std::optional<Batch> next(const std::function<void()> &whileWaiting = {});

  /// Up to the last batch that `next` gave.
  Skipped getSkipped() const;

  /// Ends the data early, and waits for the threads.
  void stop();

private:
  class Pipeline;
  std::unique_ptr<Pipeline> pipeline;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_LOADER_H
