#include "Array.h"

#include "Failure.h"

#include <algorithm>
#include <span>

namespace graft::run {

size_t countBytes(const GraftTensor &tensor) {
  std::span sizes(tensor.sizes, tensor.rank);
  if (std::ranges::count(sizes, 0) > 0)
    return 0;
  size_t bytes = graft_dtype_bytes(tensor.dtype);
  for (int64_t size : sizes)
    if (__builtin_mul_overflow(bytes, size, &bytes))
      fail("its shape is too large for any memory");
  return bytes;
}

} // namespace graft::run
