// NumPy's .npy format. bfloat16 is stored as ml_dtypes stores it, as "V2".

#ifndef GRAFT_RUN_NPY_H
#define GRAFT_RUN_NPY_H

#include "Array.h"

#include <string>

namespace graft::run {

/// Accepts versions 1 to 3, either byte order, and C or Fortran order.
Array parseNpy(std::vector<char> contents);

/// What comes before the tensor's elements in a file, padded to `leastBytes`.
std::string makeNpyHeader(const GraftTensor &tensor, size_t leastBytes = 0);

} // namespace graft::run

#endif // GRAFT_RUN_NPY_H
