// A source's bytes, decompressed if they are GZIP or ZLIB.

#ifndef GRAFT_RECORDS_LIB_INPUT_H
#define GRAFT_RECORDS_LIB_INPUT_H

#include "graft/records/Reader.h"

struct inflate_state;

namespace graft::records {

/// ISA-L inflates. The wrappers are read here, since ISA-L loses track of the
/// bytes that follow one, and those may be another stream or damage.
class Input {
public:
  explicit Input(std::unique_ptr<Source> source);
  ~Input();

  /// As Source::read. Throws only once all bytes before the fault are given.
  size_t read(char *destination, size_t room);

  uint64_t getSourceBytes() const { return sourceBytes; }

private:
  enum class Format { Unknown, Plain, Gzip, Zlib };

  Format detectFormat();
  size_t readSource(char *destination, size_t room);
  bool refill();
  uint8_t takeByte();
  uint32_t takeWord(size_t bytes);
  void readGzipHeader();
  void startStream();
  size_t inflateSome(char *destination, size_t room);
  void finishStream();
  [[noreturn]] void failStream(const char *problem) const;

  std::unique_ptr<Source> source;
  uint64_t sourceBytes = 0;
  Format format = Format::Unknown;
  Buffer buffer;
  /// What has been read from the source and not used yet.
  std::string_view pending;
  std::unique_ptr<inflate_state> state;
  bool inStream = false, isCorrupt = false;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_INPUT_H
