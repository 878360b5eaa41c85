#include "SortedTable.h"

#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"

#include <isa-l/crc.h>
#include <snappy-c.h>

#include <bit>

namespace mlir::graft::tf {

using llvm::createStringError;
using llvm::DataExtractor;
using llvm::support::endian::read32le;

using Visitor = function_ref<llvm::Error(StringRef, StringRef)>;

uint32_t computeChecksum(StringRef bytes) {
  uint32_t crc = ~0U;
  while (!bytes.empty()) {
    StringRef piece = bytes.take_front(size_t{1} << 30);
    crc = crc32_iscsi(const_cast<unsigned char *>(piece.bytes_begin()),
                      static_cast<int>(piece.size()), crc);
    bytes = bytes.drop_front(piece.size());
  }
  constexpr uint32_t kMask = 0xA282EAD8;
  return std::rotr(~crc, 15) + kMask;
}

static DataExtractor extract(StringRef bytes) {
  return {bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8};
}

static llvm::Expected<std::string> uncompress(StringRef bytes) {
  size_t size = 0;
  // Validating first keeps a false length from being allocated.
  if (snappy_validate_compressed_buffer(bytes.data(), bytes.size()) !=
          SNAPPY_OK ||
      snappy_uncompressed_length(bytes.data(), bytes.size(), &size) !=
          SNAPPY_OK)
    return createStringError("a block is not valid Snappy data");
  std::string block(size, '\0');
  snappy_uncompress(bytes.data(), bytes.size(), block.data(), &size);
  return block;
}

/// The block whose offset and size are the last of `count` pairs in `handles`.
static llvm::Expected<std::string> readBlock(StringRef file, StringRef handles,
                                             unsigned count) {
  DataExtractor::Cursor cursor(0);
  uint64_t offset = 0, size = 0;
  while (count-- > 0) {
    offset = extract(handles).getULEB128(cursor);
    size = extract(handles).getULEB128(cursor);
  }
  // A byte for the compression follows the block, and then a checksum of both.
  constexpr uint64_t kTrailerBytes = 5;
  StringRef stored = file.substr(offset);
  if (llvm::errorToBool(cursor.takeError()) || size > stored.size() ||
      stored.size() - size < kTrailerBytes)
    return createStringError("a block lies outside the file");
  if (computeChecksum(stored.take_front(size + 1)) !=
      read32le(stored.data() + size + 1))
    return createStringError("a block's checksum is wrong");
  if (stored[size] == 0)
    return stored.take_front(size).str();
  if (stored[size] == 1)
    return uncompress(stored.take_front(size));
  return createStringError("a block has an unknown compression");
}

static llvm::Error visitBlock(llvm::Expected<std::string> block,
                              Visitor visit) {
  if (!block)
    return block.takeError();
  // The block ends in a count of 32-bit offsets, which only a search needs.
  StringRef entries = *block;
  uint64_t offsets = entries.size() < 4 ? 0 : read32le(entries.end() - 4);
  if (entries.size() < 4 * (offsets + 1))
    return createStringError("a block is cut short");
  DataExtractor data = extract(entries.drop_back(4 * (offsets + 1)));

  std::string key;
  for (uint64_t position = 0; position < data.size();) {
    DataExtractor::Cursor cursor(position);
    uint64_t sharedBytes = data.getULEB128(cursor);
    uint64_t newBytes = data.getULEB128(cursor);
    uint64_t valueBytes = data.getULEB128(cursor);
    StringRef suffix = data.getBytes(cursor, newBytes);
    StringRef value = data.getBytes(cursor, valueBytes);
    if (llvm::errorToBool(cursor.takeError()) || sharedBytes > key.size())
      return createStringError("an entry is cut short");
    key.replace(sharedBytes, std::string::npos, suffix);
    if (llvm::Error error = visit(key, value))
      return error;
    position = cursor.tell();
  }
  return llvm::Error::success();
}

llvm::Error readSortedTable(StringRef file, Visitor visit) {
  // The footer has the handles of an unused block and of the list of blocks.
  constexpr size_t kFooterBytes = 48;
  constexpr StringRef kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
  if (file.size() < kFooterBytes || !file.ends_with(kMagic))
    return createStringError("it is cut short, or is not an index");
  return visitBlock(readBlock(file, file.take_back(kFooterBytes), 2),
                    [&](StringRef, StringRef handle) {
                      return visitBlock(readBlock(file, handle, 1), visit);
                    });
}

} // namespace mlir::graft::tf
