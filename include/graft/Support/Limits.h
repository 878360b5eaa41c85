// What keeps a small file from costing unbounded memory, time or stack.
// docs/limits.md lists these for users.

#ifndef GRAFT_SUPPORT_LIMITS_H
#define GRAFT_SUPPORT_LIMITS_H

#include "mlir/IR/BuiltinAttributeInterfaces.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace mlir::graft {

/// TensorFlow's limit.
inline constexpr int64_t kMaxRank = 254;

/// In a file's graph and its functions together.
inline constexpr int64_t kMaxNodes = 2'000'000;
inline constexpr int64_t kMaxOutputs = 10'000'000;

/// Functions that each call the next twice grow exponentially when inlined.
inline constexpr size_t kMaxInlinedNodes = 1'000'000;

/// A short list of values stands for a whole tensor, whose last value repeats.
/// This is for all that one file has to be filled up with.
inline constexpr int64_t kMaxFilledBytes = int64_t{512} << 20;

/// For a constant of one value, which costs nothing until it is written out.
inline constexpr int64_t kMaxRepeatedBytes = int64_t{4} << 30;

/// MLIR recurses over regions, and its parser over all brackets.
inline constexpr unsigned kMaxRegionDepth = 256;
inline constexpr size_t kMaxBracketDepth = 1000;

/// Refuses a tensor type whose rank is over the limit or whose size overflows.
LogicalResult verifyTensorLimits(Type type, Location location);

/// Refuses a large constant that repeats one value.
LogicalResult verifyConstantLimits(ElementsAttr constant, Location location);

/// Refuses loops and branches that nest too deeply within `function`.
LogicalResult verifyRegionDepth(Operation *function);

/// Refuses MLIR text that would overflow the parser's stack.
llvm::Error verifyBracketDepth(StringRef text);

} // namespace mlir::graft

#endif // GRAFT_SUPPORT_LIMITS_H
