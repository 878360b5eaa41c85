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
  for (int64_t i = 0; i < dense.getNumElements(); ++i)
    llvm::append_range(scratch, dense.getRawData());
  return scratch;
}

} // namespace mlir::graft
