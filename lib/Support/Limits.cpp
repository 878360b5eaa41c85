#include "graft/Support/Limits.h"

#include "graft/Support/Storage.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir::graft {

LogicalResult verifyTensorLimits(Type type, Location location) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return success();
  if (tensor.getRank() > kMaxRank)
    return emitError(location) << "a tensor has rank " << tensor.getRank()
                               << ", which is over the limit of " << kMaxRank;
  // Room for the bytes of the widest element, a complex128.
  int64_t bytes = 16;
  for (int64_t size : tensor.getShape())
    if (llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
      return emitError(location) << "the size of " << type
                                 << " overflows 64 bits; give a smaller shape";
  return success();
}

LogicalResult verifyConstantLimits(ElementsAttr constant, Location location) {
  if (failed(verifyTensorLimits(constant.getType(), location)))
    return failure();
  Type element = constant.getElementType();
  if (!isa<SplatElementsAttr>(constant) ||
      !isa<IntegerType, FloatType, ComplexType>(element) ||
      constant.getNumElements() * getStorageBytes(element) <= kMaxRepeatedBytes)
    return success();
  return emitError(location)
         << "one value is repeated to fill " << constant.getType()
         << ", which is over the limit of " << (kMaxRepeatedBytes >> 30)
         << " GiB; give a smaller shape";
}

LogicalResult verifyRegionDepth(Operation *function) {
  SmallVector<std::pair<Operation *, unsigned>> pending{{function, 0}};
  while (!pending.empty()) {
    auto [op, depth] = pending.pop_back_val();
    if (depth > kMaxRegionDepth)
      return emitError(op->getLoc())
             << "loops and branches nest more than " << kMaxRegionDepth
             << " deep here; flatten them";
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        if (inner.getNumRegions() > 0)
          pending.emplace_back(&inner, depth + 1);
  }
  return success();
}

/// The position of the quote that closes the string which opens at `start`.
static size_t skipString(StringRef text, size_t start) {
  size_t end = text.find_first_of("\"\\", start + 1);
  while (end != StringRef::npos && text[end] == '\\')
    end = text.find_first_of("\"\\", end + 2);
  return end;
}

llvm::Error verifyBracketDepth(StringRef text) {
  constexpr StringRef kOpeners = "([{<", kClosers = ")]}>";
  std::string awaited;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.drop_front(at);
    if (rest.starts_with("//"))
      at = std::min(text.find_first_of("\r\n", at), text.size());
    else if (rest.starts_with("\""))
      at = std::min(skipString(text, at), text.size());
    else if (rest.starts_with("->") || rest.starts_with("<="))
      ++at;
    else if (size_t kind = kOpeners.find(rest[0]); kind != StringRef::npos)
      awaited += kClosers[kind];
    else if (awaited.ends_with(rest[0]))
      awaited.pop_back();
    if (awaited.size() > kMaxBracketDepth)
      return llvm::createStringError(
          "loops, branches or other brackets nest more than " +
          Twine(kMaxBracketDepth) + " deep at line " +
          Twine(text.take_front(at).count('\n') + 1) + "; flatten them");
  }
  return llvm::Error::success();
}

} // namespace mlir::graft
