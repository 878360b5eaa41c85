#include "Types.h"

#include <algorithm>
#include <array>

namespace graft::records {

static constexpr std::array typeNames = {
    "bytes", "bool",   "int8",   "int16",  "int32",   "int64",
    "uint8", "uint16", "uint32", "uint64", "float32", "float64"};
static constexpr std::array layoutNames = {
    "fixed",  "padded", "sparse",   "ragged",
    "packed", "image",  "sequence", "sparse sequence"};

template <typename Enum>
static std::optional<Enum> find(std::span<const char *const> names,
                                std::string_view name) {
  auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end())
    return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

const char *getTypeName(Type type) {
  return typeNames.at(static_cast<size_t>(type));
}

std::optional<Type> findType(std::string_view name) {
  return find<Type>(typeNames, name);
}

const char *getLayoutName(Layout layout) {
  return layoutNames.at(static_cast<size_t>(layout));
}

std::optional<Layout> findLayout(std::string_view name) {
  return find<Layout>(layoutNames, name);
}

size_t multiply(std::span<const int64_t> sizes, int64_t factor) {
  for (int64_t size : sizes)
    if (__builtin_mul_overflow(factor, size, &factor))
      fail(Error::Usage, "the shape ", formatShape(sizes),
           " is too large for any memory");
  return factor;
}

std::string formatShape(std::span<const int64_t> sizes) {
  std::string text = "[";
  for (int64_t size : sizes)
    text.append(text.size() > 1 ? ", " : "")
        .append(size == anySize ? "?" : std::to_string(size));
  return text + "]";
}

} // namespace graft::records
