#include "Input.h"

#include "Framing.h"

#include <isa-l/igzip_lib.h>

namespace graft::records {

static constexpr std::string_view gzipMagic = "\x1F\x8B";
static constexpr uint8_t deflateMethod = 8;
/// Room before the pending bytes, for those that ISA-L took and did not use.
static constexpr size_t pushBackBytes = sizeof(inflate_state::read_in);
static constexpr size_t compressedReadBytes = 128 << 10;

static bool isZlibHeader(uint8_t method, uint8_t flags) {
  constexpr uint8_t needsDictionary = 0x20;
  return (method & 0x8F) == deflateMethod && !(flags & needsDictionary) &&
         (method << 8 | flags) % 31 == 0;
}

Input::Input(std::unique_ptr<Source> source) : source(std::move(source)) {}
Input::~Input() = default;

size_t Input::readSource(char *destination, size_t room) {
  size_t count = source->read(destination, room);
  sourceBytes += count;
  return count;
}

Input::Format Input::detectFormat() {
  buffer = Buffer(pushBackBytes + compressedReadBytes);
  char *start = buffer.data() + pushBackBytes;
  size_t filled = 0;
  for (size_t count = 1; count > 0 && filled < headerBytes; filled += count)
    count = readSource(start + filled, headerBytes - filled);
  pending = {start, filled};

  // A plain length may begin with either wrapper's first bytes.
  if (filled < 2 || startsWithHeader(pending))
    return Format::Plain;
  if (pending.starts_with(gzipMagic))
    return Format::Gzip;
  bool isDamagedLength =
      filled >= lengthBytes && load<uint64_t>(start) <= UINT32_MAX;
  return isZlibHeader(start[0], start[1]) && !isDamagedLength ? Format::Zlib
                                                              : Format::Plain;
}

bool Input::refill() {
  char *start = buffer.data() + pushBackBytes;
  if (pending.empty())
    pending = {start, readSource(start, compressedReadBytes)};
  return !pending.empty();
}

void Input::failStream(const char *problem) const {
  fail(Error::Damage, "the ", format == Format::Gzip ? "GZIP" : "ZLIB",
       " stream ", problem);
}

uint8_t Input::takeByte() {
  if (!refill())
    failStream("is truncated");
  uint8_t byte = pending.front();
  pending.remove_prefix(1);
  return byte;
}

uint32_t Input::takeWord(size_t bytes) {
  uint32_t word = 0;
  for (size_t index = 0; index < bytes; ++index)
    word |= uint32_t{takeByte()} << (8 * index);
  return word;
}

/// Reads what follows the magic number, as RFC 1952 has it.
void Input::readGzipHeader() {
  enum { HasChecksum = 2, HasExtra = 4, HasName = 8, HasComment = 16 };
  constexpr uint8_t reservedFlags = 0xE0;
  constexpr size_t timeAndSystemBytes = 6;
  auto skip = [&](size_t bytes) {
    while (bytes-- > 0)
      takeByte();
  };
  uint8_t method = takeByte(), flags = takeByte();
  if (method != deflateMethod || (flags & reservedFlags))
    failStream("has a damaged header");
  skip(timeAndSystemBytes);
  if (flags & HasExtra)
    skip(takeWord(2));
  for (int text : {HasName, HasComment})
    while ((flags & text) && takeByte() != 0) {
    }
  if (flags & HasChecksum)
    skip(2);
}

void Input::startStream() {
  bool isGzip = format == Format::Gzip;
  uint8_t first = takeByte(), second = refill() ? takeByte() : 0;
  if (isGzip ? (first | second << 8) != load<uint16_t>(gzipMagic.data())
             : !isZlibHeader(first, second))
    failStream("is followed by bytes that are not another");
  if (isGzip)
    readGzipHeader();
  if (!state)
    state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = isGzip ? ISAL_GZIP_NO_HDR : ISAL_ZLIB_NO_HDR;
  inStream = true;
}

size_t Input::inflateSome(char *destination, size_t room) {
  state->next_in =
      reinterpret_cast<uint8_t *>(const_cast<char *>(pending.data()));
  state->avail_in = pending.size();
  state->next_out = reinterpret_cast<uint8_t *>(destination);
  state->avail_out = std::min<size_t>(room, INT32_MAX);
  isCorrupt = isal_inflate(state.get()) < 0;
  pending.remove_prefix(isCorrupt ? 0 : pending.size() - state->avail_in);
  return reinterpret_cast<char *>(state->next_out) - destination;
}

void Input::finishStream() {
  size_t unusedBytes = state->read_in_length / 8;
  uint64_t unused = state->read_in >> (state->read_in_length % 8);
  char *start = const_cast<char *>(pending.data()) - unusedBytes;
  std::memcpy(start, &unused, unusedBytes);
  pending = {start, unusedBytes + pending.size()};

  uint32_t checksum = takeWord(4);
  if (format == Format::Gzip
          ? takeWord(4) != state->total_out || checksum != state->crc
          : __builtin_bswap32(checksum) != state->crc)
    failStream("has the wrong checksum");
  inStream = false;
}

size_t Input::read(char *destination, size_t room) {
  if (format == Format::Unknown)
    format = detectFormat();
  if (format == Format::Plain) {
    size_t count = pending.copy(destination, room);
    pending.remove_prefix(count);
    return count > 0 ? count : readSource(destination, room);
  }

  while (!isCorrupt) {
    if (!inStream && !refill())
      return 0;
    if (!inStream)
      startStream();
    if (state->block_state == ISAL_BLOCK_FINISH)
      finishStream();
    else if (size_t count = inflateSome(destination, room))
      return count;
    else if (!isCorrupt && state->block_state != ISAL_BLOCK_FINISH && !refill())
      failStream("is truncated");
  }
  failStream("is damaged");
}

} // namespace graft::records
