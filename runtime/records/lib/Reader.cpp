#include "graft/records/Reader.h"

#include "Framing.h"
#include "Input.h"

#include <utility>

namespace graft::records {

/// Small enough to stay in a core's cache from the read to the parse.
static constexpr size_t blockBytes = 256 << 10;

Reader::Reader(std::unique_ptr<Source> source, std::string name,
               uint64_t maxRecordBytes)
    : input(std::make_unique<Input>(std::move(source))), name(std::move(name)),
      maxRecordBytes(std::min<uint64_t>(maxRecordBytes, INT64_MAX)) {}

Reader::~Reader() = default;

Reader::Frame Reader::inspect() const {
  if (window.size() < headerBytes)
    return {Verdict::Short, headerBytes};
  auto length = load<uint64_t>(window.data());
  // A search tries every byte, and most fail the cheaper test.
  if ((searching && length > maxRecordBytes) || !startsWithHeader(window))
    return {Verdict::BadLength, headerBytes};
  if (length > maxRecordBytes)
    return {Verdict::TooLong, headerBytes};
  uint64_t bytes = length + framingBytes;
  if (window.size() < bytes)
    return {Verdict::Short, bytes};
  return {isIntact(window.data() + headerBytes, length) ? Verdict::Sound
                                                        : Verdict::BadPayload,
          bytes};
}

/// Reads more, towards a window of `wanted` bytes. The buffer grows with what
/// really arrives, so a length that lies costs no memory.
void Reader::fill(uint64_t wanted) {
  size_t trusted = std::max(2 * window.size(), longestRecord + headerBytes);
  size_t capacity =
      std::max(blockBytes, std::min<size_t>(wanted + headerBytes, trusted));
  size_t start = window.empty() ? 0 : window.data() - buffer.data();
  if (buffer.size() - start < std::min<size_t>(wanted, capacity)) {
    Buffer larger(capacity);
    window.copy(larger.data(), window.size());
    buffer = std::move(larger);
    start = 0;
  }
  size_t end = start + window.size(), count = 0;
  try {
    count = input->read(buffer.data() + end, buffer.size() - end);
  } catch (const Error &error) {
    inputError = error;
  }
  ended = count == 0;
  window = {buffer.data() + start, window.size() + count};
}

Block Reader::takeBlock(std::vector<Record> records) {
  Buffer next(std::max(window.size(), ended ? 0 : blockBytes));
  window = {next.data(), window.copy(next.data(), window.size())};
  lastBlockRecords = records.size();
  uint64_t total = input->getSourceBytes();
  return {std::move(records), std::exchange(buffer, std::move(next)),
          total - std::exchange(reportedSourceBytes, total)};
}

void Reader::advance(size_t bytes) {
  window.remove_prefix(bytes);
  offset += bytes;
}

std::string Reader::explain(Frame frame) const {
  using std::to_string;
  if (frame.verdict == Verdict::BadPayload)
    return "its contents do not match their checksum";
  if (frame.verdict == Verdict::BadLength)
    return std::string("its length does not match its checksum") +
           (offset == 0 ? "; is this a TFRecord file?" : "");
  if (frame.verdict == Verdict::TooLong)
    return "its length, " + to_string(load<uint64_t>(window.data())) +
           " bytes, is past the limit of " + to_string(maxRecordBytes) +
           "; raise max_record_bytes or --max-record-bytes to read it";
  return "the file is truncated: it ends after " + to_string(window.size()) +
         " of the " + to_string(frame.bytes) + " bytes of this record" +
         (frame.bytes == headerBytes ? "'s header" : "");
}

/// Moves on from a frame that is not sound, and throws unless it is a part of
/// the damage that was last reported.
void Reader::passDamage(Frame frame) {
  bool hasInputFailed = frame.verdict == Verdict::Short && inputError;
  if (searching && frame.verdict != Verdict::BadPayload && !hasInputFailed)
    return advance(1);

  Place place = {name, number, offset};
  if (hasInputFailed) {
    advance(window.size());
    throw std::exchange(inputError, std::nullopt)->at(place);
  }
  Error error(Error::Damage, explain(frame), std::nullopt, place);
  ++number;
  if (frame.verdict == Verdict::TooLong) {
    // A search would take any records that its payload holds for the file's.
    unwantedBytes = load<uint64_t>(window.data());
    unwantedBytes += std::min(checksumBytes, UINT64_MAX - unwantedBytes);
    advance(headerBytes);
    throw std::move(error);
  }
  // If bytes were lost or added, a sound length still points at nothing.
  searching = frame.verdict != Verdict::BadPayload ||
              !(window.size() == frame.bytes ||
                startsWithHeader(window.substr(frame.bytes)));
  advance(searching ? 1 : frame.bytes);
  throw std::move(error);
}

void Reader::dropUnwanted() {
  while (unwantedBytes > 0 && !(window.empty() && ended)) {
    if (window.empty())
      fill(blockBytes);
    size_t count = std::min<uint64_t>(unwantedBytes, window.size());
    advance(count);
    unwantedBytes -= count;
  }
}

std::optional<Block> Reader::read() {
  dropUnwanted();
  std::vector<Record> records;
  records.reserve(lastBlockRecords + lastBlockRecords / 8);
  while (true) {
    Frame frame = inspect();
    if (frame.verdict == Verdict::Sound) {
      records.push_back(
          {{window.data() + headerBytes, frame.bytes - framingBytes},
           number++,
           offset});
      longestRecord = std::max(longestRecord, frame.bytes);
      advance(frame.bytes);
      searching = false;
      continue;
    }
    if (!records.empty())
      return takeBlock(std::move(records));

    uint64_t wanted =
        frame.bytes + (frame.verdict == Verdict::BadPayload ? headerBytes : 0);
    if (window.size() < wanted && !ended)
      fill(wanted);
    else if (window.empty() && !inputError)
      return std::nullopt;
    else
      passDamage(frame);
  }
}

} // namespace graft::records
