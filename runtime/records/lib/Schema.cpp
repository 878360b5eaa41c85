#include "Schema.h"

#include "Types.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace graft::records {

KeyTable::KeyTable(size_t mostKeys)
    : buckets(std::bit_ceil(4 * mostKeys + 1)) {}

/// Keys are short, and a call of memcmp costs more than their comparison.
static bool isSameKey(std::string_view lhs, std::string_view rhs) {
  constexpr size_t wordBytes = sizeof(uint64_t);
  size_t size = lhs.size();
  if (size != rhs.size() || size < wordBytes || size > 2 * wordBytes)
    return lhs == rhs;
  auto isSameAt = [&](size_t start) {
    return load<uint64_t>(&lhs[start]) == load<uint64_t>(&rhs[start]);
  };
  return isSameAt(0) && isSameAt(size - wordBytes);
}

[[gnu::always_inline]] inline size_t
KeyTable::probe(std::string_view key) const {
  size_t mask = buckets.size() - 1;
  size_t index = XXH3_64bits(key.data(), key.size()) & mask;
  while (buckets[index].slot != absent && !isSameKey(buckets[index].key, key))
    index = (index + 1) & mask;
  return index;
}

void KeyTable::insert(std::string_view key, size_t slot) {
  buckets[probe(key)] = {key, slot};
  isEmpty = false;
}

int64_t PreparedFeature::fit(size_t steps) const {
  auto count = static_cast<int64_t>(steps);
  if (length == anySize || count <= length)
    return count;
  if (!truncate)
    fail(Error::Mismatch, "its length is ", steps, ", but a row holds ",
         length);
  return length;
}

static void checkShape(const Feature &feature) {
  const std::vector<int64_t> &shape = feature.shape;
  if (feature.layout == Layout::Image) {
    if (feature.type != Type::UInt8 || shape.size() != 3 || shape[2] < 1 ||
        shape[2] > 4 || std::min(shape[0], shape[1]) < anySize)
      fail(Error::Usage,
           "an image is uint8 with a height, a width and 1 to 4 channels, not ",
           getTypeName(feature.type), formatShape(shape));
    return;
  }
  bool hasSteps =
      feature.layout == Layout::Padded || feature.layout == Layout::Sequence;
  int64_t least = hasSteps ? 1 : 0;
  if (std::ranges::any_of(shape, [&](int64_t size) { return size < least; }))
    fail(Error::Usage, "its shape ", formatShape(shape),
         " needs known sizes of at least ", least);
  if (!hasSteps && feature.layout != Layout::Fixed && !shape.empty())
    fail(Error::Usage, "a ", getLayoutName(feature.layout),
         " feature has no shape");
  if (feature.length < 1 &&
      (feature.length != anySize || feature.layout == Layout::Packed))
    fail(Error::Usage, "its length must be at least 1");
}

/// Checks `fill` by reading it, as a record's values would be.
static void checkFill(const PreparedFeature &feature) {
  bool isDefault = feature.layout == Layout::Fixed;
  const char *noun = isDefault ? "its default" : "its padding";
  size_t count = countValues(feature.fill);
  if (count != 1 && !(isDefault && count == feature.stride))
    fail(Error::Usage, noun, " has ", count, " values, but must have 1",
         isDefault && feature.stride != 1
             ? " or " + std::to_string(feature.stride)
             : "");
  try {
    visitType(feature.type, [&]<typename T>(T) {
      feature.read<T>(feature.fillBytes)
          .decode(std::make_unique<T[]>(count).get(), count);
    });
  } catch (const Error &error) {
    fail(Error::Usage, noun, " is wrong: ", error.reason);
  }
}

static void prepare(PreparedFeature &feature) {
  checkShape(feature);
  if (feature.layout != Layout::Image)
    feature.stride = multiply(feature.shape);
  feature.fillBytes = encodeFeature(feature.fill);
  if (!feature.fillBytes.empty())
    checkFill(feature);
}

Schema::Schema(std::vector<Feature> given, uint64_t maxImageBytes)
    : maxImageBytes(maxImageBytes), featureKeys(given.size()),
      listKeys(given.size()) {
  for (Feature &feature : given)
    features.push_back({std::move(feature)});
  for (PreparedFeature &feature : features) {
    blame(&feature, nullptr, [&] { prepare(feature); });
    bool isList = feature.layout == Layout::Sequence ||
                  feature.layout == Layout::SparseSequence;
    KeyTable &keys = isList ? listKeys : featureKeys;
    if (keys.find(feature.key) == KeyTable::absent)
      keys.insert(feature.key, slotCount++);
    feature.slot = keys.find(feature.key);
  }
}

bool Schema::has(Layout layout) const {
  return std::ranges::count(features, layout, &Feature::layout) > 0;
}

[[gnu::flatten]] void Schema::locate(std::string_view payload, Slot *slots,
                                     size_t stride) const {
  for (wire::Fields maps(payload); !maps.atEnd();) {
    wire::Field map = maps.read();
    bool isLists = map.tag == wire::listsTag && !listKeys.empty();
    if (map.tag != wire::featuresTag && !isLists)
      continue;
    const KeyTable &keys = isLists ? listKeys : featureKeys;
    wire::forEachEntry(
        map.bytes, [&](std::string_view key, std::string_view value) {
          if (size_t slot = keys.find(key); slot != KeyTable::absent)
            slots[stride * slot].set(value);
        });
  }
}

} // namespace graft::records
