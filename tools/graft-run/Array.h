#ifndef GRAFT_RUN_ARRAY_H
#define GRAFT_RUN_ARRAY_H

#include "graft/runtime.h"

#include <vector>

namespace graft::run {

/// A tensor that owns its elements.
struct Array {
  GraftTensor view() const {
    return {dtype, sizes.size(), sizes.data(), bytes.data()};
  }

  GraftDType dtype = GRAFT_DTYPE_INVALID;
  std::vector<int64_t> sizes;
  std::vector<char> bytes;
};

/// The size of a tensor's elements. Fails if it overflows.
size_t countBytes(const GraftTensor &tensor);

} // namespace graft::run

#endif // GRAFT_RUN_ARRAY_H
