// Single elements, to and from text.

#ifndef GRAFT_RUN_ELEMENT_H
#define GRAFT_RUN_ELEMENT_H

#include "graft/runtime.h"

#include <string>
#include <string_view>

namespace graft::run {

/// Writes one element. Fails unless `text` is a value that `dtype` can hold.
void parseElement(std::string_view text, GraftDType dtype, char *element);

/// Text that parses to the same element.
std::string formatElement(GraftDType dtype, const char *element);

/// The value of a float16 or a bfloat16.
float readNarrowFloat(GraftDType dtype, const char *element);

} // namespace graft::run

#endif // GRAFT_RUN_ELEMENT_H
