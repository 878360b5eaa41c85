// A record is its length, that length's checksum, its payload, and the
// payload's checksum.

#ifndef GRAFT_RECORDS_LIB_FRAMING_H
#define GRAFT_RECORDS_LIB_FRAMING_H

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <isa-l/crc.h>
#include <string_view>

namespace graft::records {

static_assert(std::endian::native == std::endian::little);

inline constexpr size_t lengthBytes = 8, checksumBytes = 4;
inline constexpr size_t headerBytes = lengthBytes + checksumBytes;
inline constexpr size_t framingBytes = headerBytes + checksumBytes;

template <typename Word>
Word load(const char *bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

/// TensorFlow's masked CRC-32C. ISA-L chooses the processor's instructions.
inline uint32_t computeChecksum(std::string_view bytes) {
  constexpr size_t mostAtOnce = 1 << 30;
  uint32_t crc = ~0U;
  while (!bytes.empty()) {
    size_t count = std::min(bytes.size(), mostAtOnce);
    crc = crc32_iscsi(
        reinterpret_cast<unsigned char *>(const_cast<char *>(bytes.data())),
        static_cast<int>(count), crc);
    bytes.remove_prefix(count);
  }
  return std::rotr(~crc, 15) + 0xA282EAD8;
}

/// Whether the `count` bytes at `bytes` are followed by their checksum.
inline bool isIntact(const char *bytes, size_t count) {
  return computeChecksum({bytes, count}) == load<uint32_t>(bytes + count);
}

inline bool startsWithHeader(std::string_view bytes) {
  return bytes.size() >= headerBytes && isIntact(bytes.data(), lengthBytes);
}

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_FRAMING_H
