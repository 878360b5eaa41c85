#include "ModuleWriter.h"

#include "graft/Support/Storage.h"
#include "graft/module_format.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>

namespace mlir::graft {
namespace {

static_assert(std::endian::native == std::endian::little,
              "the header and the weights are written as they lie in memory");

using Sink = function_ref<void(StringRef)>;

/// Feeds `sink` the weights section piece by piece, so that it is never whole
/// in memory a second time.
void streamWeights(ArrayRef<Weight> weights, Sink sink) {
  int64_t end = 0;
  for (const Weight &weight : weights) {
    sink(std::string(weight.offset - end, '\0'));
    SmallVector<char> scratch;
    ArrayRef<char> bytes = getStoredBytes(weight.value, scratch);
    sink({bytes.data(), bytes.size()});
    end = weight.offset + weight.bytes;
  }
}

} // namespace

void writeModule(BackendOptions::Target target, StringRef machine,
                 StringRef code, ArrayRef<Weight> weights,
                 raw_ostream &output) {
  GraftModuleHeader header{};
  std::memcpy(header.magic, GRAFT_MODULE_MAGIC, sizeof header.magic);
  header.format_version = GRAFT_FORMAT_VERSION;
  header.target = target == BackendOptions::Target::Vulkan
                      ? GRAFT_FORMAT_TARGET_VULKAN
                      : GRAFT_FORMAT_TARGET_CPU;
  const std::pair<GraftSection &, std::function<void(Sink)>> sections[] = {
      {header.machine, [&](Sink sink) { sink(machine); }},
      {header.code, [&](Sink sink) { sink(code); }},
      {header.weights, [&](Sink sink) { streamWeights(weights, sink); }}};

  header.file_bytes = sizeof header;
  for (const auto &[section, stream] : sections) {
    section.offset = llvm::alignTo(header.file_bytes, GRAFT_SECTION_ALIGNMENT);
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    stream([&](StringRef piece) {
      XXH3_64bits_update(&hash, piece.data(), piece.size());
      section.bytes += piece.size();
    });
    section.checksum = XXH3_64bits_digest(&hash);
    header.file_bytes = section.offset + section.bytes;
  }
  header.header_checksum =
      XXH3_64bits(&header, offsetof(GraftModuleHeader, header_checksum));

  output.reserveExtraSpace(header.file_bytes);
  output.write(reinterpret_cast<const char *>(&header), sizeof header);
  uint64_t written = sizeof header;
  for (const auto &[section, stream] : sections) {
    output.write_zeros(section.offset - written);
    stream([&](StringRef piece) { output << piece; });
    written = section.offset + section.bytes;
  }
}

} // namespace mlir::graft
