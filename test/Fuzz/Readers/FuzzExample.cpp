// The input's field 1 holds a batch of Examples or SequenceExamples, and its
// field 2 the features to parse from them.

#include "Fields.h"
#include "Require.h"
#include "graft/records/Parser.h"

#include <algorithm>

using namespace graft::records;
using graft::fuzz::require;

/// A byte for each of the layout, the type, the size, the length and the
/// options, and then the key.
static Feature describeFeature(std::string bytes) {
  constexpr size_t settings = 5;
  bytes.resize(std::max(bytes.size(), settings));
  auto choose = [&](size_t position, int count) {
    return static_cast<uint8_t>(bytes[position]) % count;
  };
  int size = choose(2, 5), length = choose(3, 9), options = choose(4, 32);
  Feature feature = {
      .key = bytes.substr(settings),
      .layout = Layout{choose(0, static_cast<int>(Layout::SparseSequence) + 1)},
      .type = Type{choose(1, static_cast<int>(Type::Float64) + 1)},
      .length = length > 0 ? length : anySize,
      .truncate = (options & 1) != 0,
      .allowMissing = (options & 2) != 0,
      .pad = (options & 4) != 0};
  if (feature.layout == Layout::Image)
    feature.shape = {feature.length, anySize, size};
  else if (size > 0)
    feature.shape = {size};
  if (options & 8)
    feature.fill = std::vector<int64_t>{1};
  else if (options & 16)
    feature.fill = std::vector<std::string>{"fill"};
  return feature;
}

/// Gives nothing if any payload is malformed.
static std::optional<std::vector<Example>>
decodeAll(std::span<const std::string_view> payloads) try {
  std::vector<Example> examples;
  for (std::string_view payload : payloads) {
    if (isExampleList(payload))
      for (std::string_view item : splitExampleList(payload).items)
        decodeExample(item);
    std::string encoded =
        encodeExample(examples.emplace_back(decodeExample(payload)));
    require(encodeExample(decodeExample(encoded)) == encoded,
            "an Example is written as it was read");
  }
  return examples;
} catch (const Error &error) {
  require(error.kind == Error::Damage, "a malformed Example is damaged");
  return std::nullopt;
}

/// The fast way to a ragged feature's values must agree with the plain one.
template <typename Decoded, typename Parsed = Decoded>
static void compareValues(std::span<Example> examples, const std::string &key,
                          const Tensor &parsed) {
  std::vector<Decoded> all;
  for (Example &example : examples)
    if (auto *own = std::get_if<std::vector<Decoded>>(&example.features[key]))
      all.insert(all.end(), own->begin(), own->end());
  require(std::ranges::equal(all, parsed.getElements<Parsed>()),
          "parsing and decoding give the same values");
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  auto fields = graft::fuzz::splitFields({data, size});
  // A string has room to spare, which would hide a read past its end.
  std::vector<Buffer> copies;
  std::vector<std::string_view> payloads;
  for (const std::string &payload : fields[1]) {
    Buffer &copy = copies.emplace_back(payload.size());
    payloads.emplace_back(copy.data(), payload.copy(copy.data(), copy.size()));
  }
  auto examples = decodeAll(payloads);

  std::vector<Feature> features(fields[2].size());
  std::ranges::transform(fields[2], features.begin(), describeFeature);
  try {
    Parser parser(features, /*maxImageBytes=*/1 << 20);
    std::vector<Column> columns = parser.parse(payloads);
    for (size_t index = 0; examples && index < features.size(); ++index) {
      const Feature &feature = features[index];
      const Tensor &values = columns[index][0];
      if (feature.layout == Layout::Ragged && feature.type == Type::Int64)
        compareValues<int64_t>(*examples, feature.key, values);
      if (feature.layout == Layout::Ragged && feature.type == Type::Bytes)
        compareValues<std::string, std::string_view>(*examples, feature.key,
                                                     values);
    }
  } catch (const Error &error) {
    require(error.kind == Error::Usage || error.place,
            "a bad Example is named by its number");
  }
  return 0;
}
