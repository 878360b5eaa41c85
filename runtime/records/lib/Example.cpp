#include "graft/records/Example.h"

#include "ValueList.h"

#include <array>

namespace graft::records {

const char *getKindName(size_t kind) {
  return std::array{"no kind", "bytes", "float", "int64"}.at(kind);
}

size_t countValues(const Values &values) {
  return std::visit(
      []<typename List>(const List &list) -> size_t {
        if constexpr (std::is_same_v<List, std::monostate>)
          return 0;
        else
          return list.size();
      },
      values);
}

template <typename T>
static std::vector<T> decodeAll(const ValueList &list) {
  std::vector<T> values(list.count());
  list.decode(values.data(), values.size());
  return values;
}

static Values decodeFeature(std::string_view feature) {
  ValueList list(feature);
  if (list.getKind() == FloatKind)
    return decodeAll<float>(list);
  if (list.getKind() == Int64Kind)
    return decodeAll<int64_t>(list);
  if (list.getKind() == NoKind)
    return {};
  auto views = decodeAll<std::string_view>(list);
  return std::vector<std::string>(views.begin(), views.end());
}

Example decodeExample(std::string_view payload) {
  using View = std::string_view;
  Example example;
  wire::forEach(payload, wire::featuresTag, [&](View map) {
    wire::forEachEntry(map, [&](View key, View feature) {
      example.features[std::string(key)] = decodeFeature(feature);
    });
  });
  wire::forEach(payload, wire::listsTag, [&](View map) {
    wire::forEachEntry(map, [&](View key, View list) {
      std::vector<Values> &steps = example.featureLists[std::string(key)];
      steps.clear();
      wire::forEach(list, wire::itemTag,
                    [&](View step) { steps.push_back(decodeFeature(step)); });
    });
  });
  return example;
}

static void appendVarint(std::string &message, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    message += static_cast<char>(value | 0x80);
  message += static_cast<char>(value);
}

static void appendField(std::string &message, uint64_t tag,
                        std::string_view bytes) {
  appendVarint(message, tag);
  appendVarint(message, bytes.size());
  message += bytes;
}

std::string encodeFeature(const Values &values) {
  std::string feature, list, packed;
  if (const auto *strings = std::get_if<BytesKind>(&values))
    for (const std::string &value : *strings)
      appendField(list, wire::itemTag, value);
  if (const auto *floats = std::get_if<FloatKind>(&values))
    packed.append(reinterpret_cast<const char *>(floats->data()),
                  floats->size() * sizeof(float));
  if (const auto *integers = std::get_if<Int64Kind>(&values))
    for (int64_t value : *integers)
      appendVarint(packed, value);
  if (!packed.empty())
    appendField(list, wire::itemTag, packed);
  if (values.index() != NoKind)
    appendField(feature, wire::makeTag(values.index()), list);
  return feature;
}

static std::string encodeSteps(const std::vector<Values> &steps) {
  std::string list;
  for (const Values &step : steps)
    appendField(list, wire::itemTag, encodeFeature(step));
  return list;
}

static void appendMap(std::string &message, uint64_t tag, const auto &entries,
                      auto encodeValue) {
  std::string map, entry;
  for (const auto &[key, value] : entries) {
    entry.clear();
    appendField(entry, wire::keyTag, key);
    appendField(entry, wire::valueTag, encodeValue(value));
    appendField(map, wire::itemTag, entry);
  }
  if (!map.empty())
    appendField(message, tag, map);
}

std::string encodeExample(const Example &example) {
  std::string message;
  appendMap(message, wire::featuresTag, example.features, encodeFeature);
  appendMap(message, wire::listsTag, example.featureLists, encodeSteps);
  return message;
}

ExampleList splitExampleList(std::string_view payload) {
  ExampleList list;
  wire::forEach(payload, wire::makeTag(1),
                [&](std::string_view item) { list.items.push_back(item); });
  wire::forEach(payload, wire::makeTag(2),
                [&](std::string_view context) { list.context = context; });
  return list;
}

bool isExampleList(std::string_view payload) {
  // Read as an Example, a list has no values, and whole entries for keys.
  bool hasValue = false, hasEntryForKey = false;
  wire::forEach(payload, wire::featuresTag, [&](std::string_view map) {
    wire::forEachEntry(map, [&](std::string_view key, std::string_view value) {
      hasValue |= !value.empty();
      hasEntryForKey |= key.starts_with(static_cast<char>(wire::keyTag));
    });
  });
  return hasEntryForKey && !hasValue;
}

} // namespace graft::records
