// The element types' part of the C API.

#include "graft/runtime.h"

#include <array>
#include <cstring>

namespace {
struct DTypeInfo {
  const char *name;
  size_t bytes;
};
} // namespace

/// Indexed by GraftDType.
static constexpr auto dtypes = std::to_array<DTypeInfo>({
    {"invalid", 0},
    {"bool", 1},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"float16", 2},
    {"bfloat16", 2},
    {"float32", 4},
    {"float64", 8},
    {"complex64", 8},
    {"complex128", 16},
});
static_assert(dtypes.size() == GRAFT_DTYPE_COMPLEX128 + 1);

static const DTypeInfo &getInfo(GraftDType dtype) {
  auto index = static_cast<size_t>(dtype);
  return dtypes[index < dtypes.size() ? index : 0];
}

const char *graft_dtype_name(GraftDType dtype) { return getInfo(dtype).name; }

size_t graft_dtype_bytes(GraftDType dtype) { return getInfo(dtype).bytes; }

GraftDType graft_dtype_from_name(const char *name) {
  for (size_t index = 0; index < dtypes.size(); ++index)
    if (std::strcmp(dtypes[index].name, name) == 0)
      return static_cast<GraftDType>(index);
  return GRAFT_DTYPE_INVALID;
}
