// A parser's features, prepared for finding them in records.

#ifndef GRAFT_RECORDS_LIB_SCHEMA_H
#define GRAFT_RECORDS_LIB_SCHEMA_H

#include "ValueList.h"
#include "graft/records/Parser.h"

namespace graft::records {

/// Where one record has one key's Feature or FeatureList.
class Slot {
public:
  bool isPresent() const { return data != nullptr; }
  std::string_view getBytes() const { return {data, isBlanked ? 0 : size}; }
  /// Where a key repeats and the last has no kind, TensorFlow gives a dense
  /// feature the values from before.
  std::string_view getDenseBytes() const { return {data, size}; }

  void set(std::string_view bytes) {
    isBlanked = bytes.empty() && isPresent();
    if (!isBlanked) {
      data = bytes.data();
      size = bytes.size();
    }
  }

private:
  const char *data = nullptr;
  size_t size : 63 = 0;
  size_t isBlanked : 1 = 0;
};

/// A hash table from keys to their slots' numbers.
class KeyTable {
public:
  static constexpr size_t absent = SIZE_MAX;

  explicit KeyTable(size_t mostKeys);

  bool empty() const { return isEmpty; }
  size_t find(std::string_view key) const { return buckets[probe(key)].slot; }
  /// Borrows `key`.
  void insert(std::string_view key, size_t slot);

private:
  struct Bucket {
    std::string_view key;
    size_t slot = absent;
  };

  size_t probe(std::string_view key) const;

  std::vector<Bucket> buckets;
  bool isEmpty = true;
};

struct PreparedFeature : Feature {
  /// Features that have one key share a slot.
  size_t slot = 0;
  /// The values in a record if it is Fixed, and otherwise in a step.
  size_t stride = 1;
  /// `fill` as a serialized Feature.
  std::string fillBytes = {};

  /// Throws unless the Feature `bytes` has this feature's kind, or none.
  template <typename T>
  [[gnu::always_inline]] static ValueList read(std::string_view bytes) {
    ValueList list(bytes);
    if (list.getKind() != kindOf<T> && list.getKind() != NoKind) [[unlikely]]
      fail(Error::Mismatch, "it holds ", getKindName(list.getKind()),
           " values, but must hold ", getKindName(kindOf<T>), " values");
    return list;
  }

  void requirePresent(Slot own) const {
    if (!own.isPresent() && !allowMissing)
      fail(Error::Mismatch,
           layout == Layout::Sequence ? "the feature list" : "it",
           " is missing");
  }

  /// How many of a record's `steps` to keep. Throws if they are too many.
  int64_t fit(size_t steps) const;
};

class Schema {
public:
  Schema(std::vector<Feature> features, uint64_t maxImageBytes);
  Schema(const Schema &) = delete;
  Schema &operator=(const Schema &) = delete;

  /// Sets `slots[stride * slot]` for each of the keys that `payload` has.
  void locate(std::string_view payload, Slot *slots, size_t stride) const;

  bool has(Layout layout) const;

  std::vector<PreparedFeature> features;
  size_t slotCount = 0;
  uint64_t maxImageBytes;

private:
  KeyTable featureKeys, listKeys;
};

/// Runs `step`, and names `feature` and the record `*row` in what it throws.
template <typename Step>
auto blame(const Feature *feature, const size_t *row, Step step) {
  try {
    return step();
  } catch (const Error &error) {
    throw Error(error.kind, error.reason,
                feature ? std::optional(feature->key) : std::nullopt,
                row && error.kind != Error::Usage
                    ? std::optional(Place{"", *row})
                    : std::nullopt);
  }
}

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_SCHEMA_H
