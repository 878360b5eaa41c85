#include "graft/Support/Storage.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::graft {

Type getStorageType(Type element) {
  return element.isInteger(1) ? IntegerType::get(element.getContext(), 8)
                              : element;
}

int64_t getStorageBytes(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return 2 * getStorageBytes(complex.getElementType());
  return getStorageType(element).getIntOrFloatBitWidth() / 8;
}

ArrayRef<char> getStoredBytes(ElementsAttr constant,
                              SmallVectorImpl<char> &scratch) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(constant))
    return resource.getData();
  auto dense = cast<DenseElementsAttr>(constant);
  if (dense.getElementType().isInteger(1)) {
    for (bool bit : dense.getValues<bool>())
      scratch.push_back(bit ? 1 : 0);
    return scratch;
  }
  if (!dense.isSplat())
    return dense.getRawData();
  ArrayRef<char> one = dense.getRawData();
  size_t size = dense.getNumElements() * one.size();
  scratch.reserve(size);
  scratch.assign(one.begin(), one.begin() + std::min(one.size(), size));
  while (scratch.size() < size)
    llvm::append_range(scratch,
                       ArrayRef(scratch).take_front(size - scratch.size()));
  return scratch;
}

} // namespace mlir::graft
