// The input is read as a TFRecord file. Few changes get past a checksum, so it
// is also taken as a recipe for a file of sound records and of damage.

#include "Framing.h"
#include "Require.h"
#include "graft/records/Reader.h"

#include <fuzzer/FuzzedDataProvider.h>
#include <zlib.h>

using namespace graft::records;
using graft::fuzz::require;

namespace {

/// Like a pipe, it gives a little at a time.
class Trickle : public Source {
public:
  Trickle(std::string_view file, size_t step)
      : whole(openMemory(file)), step(step) {}

  size_t read(char *destination, size_t room) override {
    return whole->read(destination, std::min(room, step));
  }

private:
  std::unique_ptr<Source> whole;
  size_t step;
};

struct Contents {
  bool operator==(const Contents &) const = default;

  std::vector<std::string> payloads;
  bool isDamaged = false;
};

enum class Part { Record, LongRecord, Header, Junk, kMaxValue = Junk };

} // namespace

/// Reads to the end, past any damage.
static Contents readAll(std::string_view file, size_t step) {
  Reader reader(std::make_unique<Trickle>(file, step), "fuzzed");
  Contents contents;
  while (true) {
    try {
      std::optional<Block> block = reader.read();
      if (!block)
        return contents;
      for (const Record &record : block->records)
        contents.payloads.emplace_back(record.payload);
    } catch (const Error &error) {
      require(error.kind == Error::Damage && error.place,
              "a bad file is damaged at some place");
      contents.isDamaged = true;
    }
  }
}

template <typename Word>
static std::string encode(Word word) {
  return {reinterpret_cast<const char *>(&word), sizeof(word)};
}

static std::string seal(const std::string &bytes) {
  return bytes + encode(computeChecksum(bytes));
}

static std::string compress(std::string bytes, bool isGzip) {
  z_stream stream = {};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + (isGzip ? 16 : 0),
               /*memLevel=*/1, Z_DEFAULT_STRATEGY);
  std::string compressed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef *>(bytes.data());
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef *>(compressed.data());
  stream.avail_out = compressed.size();
  require(deflate(&stream, Z_FINISH) == Z_STREAM_END, "zlib compresses");
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

/// Follows the rest of `recipe`. `written` gets the records before any damage.
static std::string writeParts(FuzzedDataProvider &recipe, Contents &written) {
  // Two of the reader's blocks, and more.
  constexpr size_t mostBytes = 600 << 10;
  std::string file;
  while (recipe.remaining_bytes() > 0 && file.size() < mostBytes) {
    auto part = recipe.ConsumeEnum<Part>();
    std::string bytes = recipe.ConsumeRandomLengthString();
    if (part == Part::LongRecord)
      bytes.resize(recipe.ConsumeIntegralInRange<size_t>(0, mostBytes));
    written.isDamaged |= part == Part::Header || part == Part::Junk;
    if (!written.isDamaged)
      written.payloads.push_back(bytes);

    if (part == Part::Header)
      file += seal(bytes.append(lengthBytes, '\0').substr(0, lengthBytes));
    else if (part == Part::Junk)
      file += bytes;
    else
      file += seal(encode<uint64_t>(bytes.size())) + seal(bytes);
  }
  return file;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Contents whole = readAll({data, size}, SIZE_MAX);
  require(whole.isDamaged || readAll({data, size}, 7) == whole,
          "a pipe reads as a file does");

  FuzzedDataProvider recipe(reinterpret_cast<const uint8_t *>(data), size);
  bool isCompressed = recipe.ConsumeBool(), isGzip = recipe.ConsumeBool();
  size_t step = size_t{1} << recipe.ConsumeIntegralInRange(0, 20);
  size_t split = recipe.ConsumeIntegral<uint8_t>();
  Contents written;
  std::string file = writeParts(recipe, written);
  // One stream may follow another, in the middle of a record too.
  if (isCompressed)
    file = compress(file.substr(0, split), isGzip) +
           compress(file.substr(std::min(split, file.size())), isGzip);

  Contents read = readAll(file, std::max(step, file.size() / 256));
  if (written.isDamaged) {
    read.payloads.resize(
        std::min(read.payloads.size(), written.payloads.size()));
    read.isDamaged = true;
  }
  require(read == written, "all records before any damage are read");
  return 0;
}
