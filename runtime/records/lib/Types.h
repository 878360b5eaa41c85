#ifndef GRAFT_RECORDS_LIB_TYPES_H
#define GRAFT_RECORDS_LIB_TYPES_H

#include "graft/records/Parser.h"

namespace graft::records {

/// The product of `sizes` and `factor`. Throws if no memory could hold it.
size_t multiply(std::span<const int64_t> sizes, int64_t factor = 1);

/// Adds a tensor to `column`, and returns its uninitialised elements.
template <typename T>
T *addTensor(Column &column, Type type, std::vector<int64_t> sizes) {
  Buffer elements(multiply(sizes, sizeof(T)));
  column.push_back({type, std::move(sizes), std::move(elements)});
  return reinterpret_cast<T *>(column.back().elements.data());
}

/// As in "[2, ?]".
std::string formatShape(std::span<const int64_t> sizes);

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_TYPES_H
