#include "Json.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace graft::records {

/// The length of the UTF-8 character that starts `text`, or 0 if none does.
static size_t measureCharacter(std::string_view text) {
  auto first = static_cast<uint8_t>(text[0]);
  size_t length = std::countl_one(first);
  if (length == 0)
    return 1;
  if (length == 1 || length > 4 || length > text.size())
    return 0;
  uint32_t code = first & (0x7F >> length);
  for (char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80)
      return 0;
    code = code << 6 | (next & 0x3F);
  }
  constexpr std::array<uint32_t, 5> least = {0, 0, 0x80, 0x800, 0x10000};
  bool isSurrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least[length] && code <= 0x10FFFF && !isSurrogate ? length : 0;
}

std::string formatName(std::string_view name) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "\"";
  while (!name.empty()) {
    size_t length = measureCharacter(name);
    auto byte = static_cast<uint8_t>(name[0]);
    if (length == 0 || byte < ' ' || byte == 0x7F)
      text.append(length == 0 ? "\\udc" : "\\u00")
          .append({digits[byte >> 4], digits[byte & 15]});
    else
      text.append(byte == '"' || byte == '\\', '\\').append(name, 0, length);
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return text + '"';
}

std::string formatBase64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text = "\"";
  for (size_t start = 0; start < bytes.size(); start += 3) {
    std::string_view group = bytes.substr(start, 3);
    uint32_t bits = 0;
    for (size_t index = 0; index < group.size(); ++index)
      bits |= static_cast<uint8_t>(group[index]) << (16 - 8 * index);
    for (size_t index = 0; index < 4; ++index)
      text +=
          index <= group.size() ? digits[bits >> (18 - 6 * index) & 63] : '=';
  }
  return text + '"';
}

std::string formatBytes(std::string_view bytes) {
  for (size_t start = 0, length = 0; start < bytes.size(); start += length)
    if ((length = measureCharacter(bytes.substr(start))) == 0)
      return "{\"base64\": " + formatBase64(bytes) + "}";
  return formatName(bytes);
}

static std::string join(const auto &items, auto formatItem) {
  std::string text;
  for (const auto &item : items)
    text.append(text.empty() ? "" : ", ").append(formatItem(item));
  return text;
}

static std::string format(const std::string &value) {
  return formatBytes(value);
}

static std::string format(int64_t value) { return std::to_string(value); }

static std::string format(float value) {
  if (!std::isfinite(value))
    return std::isnan(value) ? "\"nan\"" : value > 0 ? "\"inf\"" : "\"-inf\"";
  std::array<char, 32> digits;
  std::string text(digits.data(),
                   std::to_chars(digits.begin(), digits.end(), value).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

static std::string format(const Values &values) {
  return std::visit(
      [&]<typename List>(const List &list) -> std::string {
        if constexpr (std::is_same_v<List, std::monostate>)
          return "{}";
        else
          return "{" + formatName(getKindName(values.index())) + ": [" +
                 join(list, [](const auto &value) { return format(value); }) +
                 "]}";
      },
      values);
}

static std::string format(const std::vector<Values> &steps) {
  return "[" + join(steps, [](const Values &step) { return format(step); }) +
         "]";
}

static std::string formatMap(const auto &map) {
  return "{" +
         join(map,
              [](const auto &entry) {
                return formatName(entry.first) + ": " + format(entry.second);
              }) +
         "}";
}

std::string formatMembers(const Example &example) {
  std::string text = "\"features\": " + formatMap(example.features);
  if (!example.featureLists.empty())
    text += ", \"feature_lists\": " + formatMap(example.featureLists);
  return text;
}

std::string formatMembers(const ExampleList &list) {
  auto formatFeatures = [](std::string_view example) {
    return formatMap(decodeExample(example).features);
  };
  return "\"features\": " + formatFeatures(list.context) + ", \"items\": [" +
         join(list.items, formatFeatures) + "]";
}

} // namespace graft::records
