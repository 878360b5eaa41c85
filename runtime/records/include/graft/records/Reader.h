// Reads the records of one TFRecord stream, in order, on the caller's thread.

#ifndef GRAFT_RECORDS_READER_H
#define GRAFT_RECORDS_READER_H

#include "graft/records/Buffer.h"
#include "graft/records/Error.h"

#include <atomic>
#include <string_view>
#include <vector>

namespace graft::records {

/// The default limit on a record's payload, and on a decoded image.
inline constexpr uint64_t defaultMaxRecordBytes = uint64_t{256} << 20;

/// A stream of bytes.
class Source {
public:
  virtual ~Source() = default;
  /// Reads at most `room` bytes, and none only at the end.
  virtual size_t read(char *destination, size_t room) = 0;
};

/// Opens a file or a pipe. Setting `cancelled` fails reads, even one that
/// waits.
std::unique_ptr<Source> openFile(const std::string &path,
                                 const std::atomic<bool> *cancelled = nullptr);
/// Borrows `bytes`.
std::unique_ptr<Source> openMemory(std::string_view bytes);

struct Record {
  std::string_view payload;
  uint64_t number;
  uint64_t offset;
};

/// Records that follow one another, whose checksums are right.
struct Block {
  std::vector<Record> records;
  /// Holds the payloads.
  Buffer bytes;
  /// How much of the source was read for them.
  uint64_t sourceBytes = 0;
};

class Input;

class Reader {
public:
  /// Tells plain records from GZIP and ZLIB by their first bytes. `name` is for
  /// errors.
  Reader(std::unique_ptr<Source> source, std::string name,
         uint64_t maxRecordBytes = defaultMaxRecordBytes);
  ~Reader();

  /// At least one record, or nothing at the end. Throws only once every record
  /// before the fault has been returned. After an Error::Damage, the next call
  /// goes on from the next sound record.
  std::optional<Block> read();

private:
  enum class Verdict { Sound, Short, BadLength, TooLong, BadPayload };
  struct Frame {
    Verdict verdict;
    /// Of the whole record, as far as that is known.
    uint64_t bytes;
  };

  Frame inspect() const;
  void fill(uint64_t wanted);
  Block takeBlock(std::vector<Record> records);
  std::string explain(Frame frame) const;
  void passDamage(Frame frame);
  void dropUnwanted();
  void advance(size_t bytes);

  std::unique_ptr<Input> input;
  std::string name;
  uint64_t maxRecordBytes;

  Buffer buffer;
  /// The part of `buffer` that is read but not yet framed.
  std::string_view window;
  uint64_t number = 0, offset = 0, reportedSourceBytes = 0;
  size_t longestRecord = 0, lastBlockRecords = 0;
  /// What is left of a record that was too long.
  uint64_t unwantedBytes = 0;
  /// Whether the bytes ahead belong to damage that was reported already.
  bool searching = false;
  bool ended = false;
  /// Why the input ended, if not cleanly.
  std::optional<Error> inputError;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_READER_H
