// Scalars travel between the host and a shader as 32-bit words, low word first.
// An index takes one, since a shader's indices are 32 bits wide.

#ifndef GRAFT_LIB_TARGET_VULKAN_WORDS_H
#define GRAFT_LIB_TARGET_VULKAN_WORDS_H

#include "graft/Support/ScalarBuilder.h"

namespace mlir::graft::vulkan {

Values toWords(ScalarBuilder &b, Value scalar);

/// Rebuilds a scalar from the words that successive calls of `next` give.
Value fromWords(ScalarBuilder &b, Type type, function_ref<Value()> next);

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_WORDS_H
