#include "AttributeExporter.h"

#include "../Import/AttributeImporter.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::graft::tf {

AttributeExporter::AttributeExporter(MLIRContext *context) {
  scratch.loadDialect<tg::TGDialect>();
  for (MLIRContext *owner : {context, &scratch})
    for (int dtype = pb::DataType_MIN; dtype <= pb::DataType_MAX; ++dtype)
      if (pb::DataType_IsValid(dtype))
        dtypes[importDataType(pb::DataType(dtype), owner)] =
            pb::DataType(dtype);
}

static void exportSizes(ArrayRef<int64_t> sizes, pb::Shape &proto) {
  for (int64_t size : sizes)
    proto.add_dim()->set_size(ShapedType::isDynamic(size) ? -1 : size);
}

static void exportShape(tg::ShapeAttr shape, pb::Shape &proto) {
  proto.set_unknown_rank(!shape.getRanked());
  exportSizes(shape.getSizes(), proto);
}

/// By way of a double, a NaN could lose bits.
static float exportFloat(FloatAttr number) {
  return number.getType().isF32()
             ? number.getValue().convertToFloat()
             : static_cast<float>(number.getValueAsDouble());
}

template <typename Number>
static void unpack(StringRef bytes,
                   google::protobuf::RepeatedField<Number> &values) {
  values.Resize(static_cast<int>(bytes.size() / sizeof(Number)), Number());
  std::memcpy(values.mutable_data(), bytes.data(), bytes.size());
}

/// Adds one raw element to the list that goes with the tensor's dtype.
static void addToList(StringRef bytes, Type element, pb::Tensor &tensor) {
  auto asInt = [&] {
    uint32_t bits = 0;
    std::memcpy(&bits, bytes.data(), bytes.size());
    return element.isSignlessInteger()
               ? llvm::SignExtend32(bits, 8 * bytes.size())
               : static_cast<int32_t>(bits);
  };
  // clang-format off
  switch (tensor.dtype()) {
  case pb::DT_INT64: return unpack(bytes, *tensor.mutable_int64_val());
  case pb::DT_UINT32: return unpack(bytes, *tensor.mutable_uint32_val());
  case pb::DT_UINT64: return unpack(bytes, *tensor.mutable_uint64_val());
  case pb::DT_BFLOAT16:
  case pb::DT_HALF: return tensor.add_half_val(asInt());
  case pb::DT_FLOAT: return unpack(bytes, *tensor.mutable_float_val());
  case pb::DT_DOUBLE: return unpack(bytes, *tensor.mutable_double_val());
  case pb::DT_COMPLEX64: return unpack(bytes, *tensor.mutable_scomplex_val());
  case pb::DT_COMPLEX128: return unpack(bytes, *tensor.mutable_dcomplex_val());
  default:
    return isa<FloatType>(element) ? tensor.set_float8_val(bytes.str())
                                   : tensor.add_int_val(asInt());
  }
  // clang-format on
}

/// All the elements, or one for all. Nothing for a resource without its data.
static std::optional<StringRef> getBytes(ElementsAttr value) {
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    return StringRef(dense.getRawData().data(), dense.getRawData().size());
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource || !resource.getRawHandle().getBlob())
    return std::nullopt;
  return StringRef(resource.getData().data(), resource.getData().size());
}

bool AttributeExporter::exportTensor(ElementsAttr value,
                                     pb::Tensor &proto) const {
  Type element = value.getElementType();
  proto.set_dtype(exportType(element));
  exportSizes(value.getShapedType().getShape(), *proto.mutable_tensor_shape());
  if (proto.dtype() == pb::DT_INVALID)
    return false;
  if (value.empty())
    return true;
  if (auto strings = dyn_cast<DenseStringElementsAttr>(value)) {
    for (StringRef text : strings.getRawStringData())
      proto.add_string_val(text.str());
    return true;
  }
  if (auto dense = dyn_cast<DenseElementsAttr>(value);
      dense && element.isInteger(1)) {
    for (int64_t index : llvm::seq(dense.isSplat() ? 1 : dense.size()))
      proto.add_bool_val(dense.getValues<bool>()[index]);
    return true;
  }

  std::optional<StringRef> bytes = getBytes(value);
  size_t width = getElementBytes(element);
  size_t size = value.size() * width;
  if (!bytes || width == 0 || (bytes->size() != width && bytes->size() != size))
    return false;
  if (!element.isInteger(1) && isListedOnce(*bytes, width, size)) {
    addToList(bytes->take_front(width), element, proto);
    return true;
  }
  while (proto.tensor_content().size() < size)
    proto.mutable_tensor_content()->append(*bytes);
  return true;
}

bool AttributeExporter::exportFunction(tg::FuncAttr function,
                                       pb::FunctionRef &proto) const {
  proto.set_name(function.getName().getValue().str());
  bool isWhole = true;
  for (NamedAttribute attr : function.getAttrs()) {
    pb::NamedAttr &entry = *proto.add_attr();
    entry.set_key(attr.getName().str());
    isWhole &= exportValue(attr.getValue(), *entry.mutable_value());
  }
  return isWhole;
}

bool AttributeExporter::exportItem(Attribute item, pb::Attr::List &list) const {
  pb::Attr value;
  bool isWhole = exportValue(item, value);
  // clang-format off
  switch (value.value_case()) {
  case pb::Attr::kS: list.add_s(value.s()); break;
  case pb::Attr::kI: list.add_i(value.i()); break;
  case pb::Attr::kF: list.add_f(value.f()); break;
  case pb::Attr::kB: list.add_b(value.b()); break;
  case pb::Attr::kType: list.add_type(value.type()); break;
  case pb::Attr::kShape: list.add_shape()->Swap(value.mutable_shape()); break;
  case pb::Attr::kTensor: list.add_tensor()->Swap(value.mutable_tensor()); break;
  case pb::Attr::kFunc: list.add_func()->Swap(value.mutable_func()); break;
  default: return false;
  }
  // clang-format on
  return isWhole;
}

bool AttributeExporter::exportValue(Attribute value, pb::Attr &proto) const {
  if (auto type = dyn_cast<TypeAttr>(value)) {
    proto.set_type(exportType(type.getValue()));
    return proto.type() != pb::DT_INVALID;
  }
  if (auto list = dyn_cast<ArrayAttr>(value)) {
    pb::Attr::List &items = *proto.mutable_list();
    return llvm::count_if(list, [&](Attribute item) {
             return !exportItem(item, items);
           }) == 0;
  }
  if (auto function = dyn_cast<tg::FuncAttr>(value))
    return exportFunction(function, *proto.mutable_func());

  if (auto text = dyn_cast<StringAttr>(value))
    proto.set_s(text.str());
  else if (auto flag = dyn_cast<BoolAttr>(value))
    proto.set_b(flag.getValue());
  else if (auto integer = dyn_cast<IntegerAttr>(value))
    proto.set_i(integer.getValue().getSExtValue());
  else if (auto number = dyn_cast<FloatAttr>(value))
    proto.set_f(exportFloat(number));
  else if (auto shape = dyn_cast<tg::ShapeAttr>(value))
    exportShape(shape, *proto.mutable_shape());
  else if (auto parameter = dyn_cast<tg::ParameterAttr>(value))
    proto.set_placeholder(parameter.getName().str());
  else if (auto tensor = dyn_cast<ElementsAttr>(value))
    return exportTensor(tensor, *proto.mutable_tensor());
  else
    return false;
  return true;
}

/// Whether importing `original` gives the value that is exported as `usual`.
bool AttributeExporter::isSpellingOf(const pb::NamedAttr &original,
                                     const pb::Attr &usual) {
  Attribute value = importAttribute(original, UnknownLoc::get(&scratch));
  if (!value)
    return false;
  pb::Attr again;
  exportValue(value, again);
  return again.SerializeAsString() == usual.SerializeAsString();
}

/// The entry for `name` that a node carries, or else the one in its residue.
static std::optional<pb::NamedAttr>
findOriginal(StringAttr name, DictionaryAttr opaque, const pb::Node &residue) {
  if (auto bytes = opaque ? opaque.getAs<StringAttr>(name) : nullptr) {
    pb::NamedAttr entry;
    entry.set_key(name.str());
    if (entry.mutable_value()->ParseFromString(bytes.str()))
      return entry;
  }
  for (const pb::NamedAttr &entry : llvm::reverse(residue.attr()))
    if (entry.key() == name.getValue())
      return entry;
  return std::nullopt;
}

FailureOr<bool> AttributeExporter::exportAttributes(tg::NodeOp node,
                                                    const pb::Node &residue,
                                                    pb::Node &proto) {
  auto opaque = dyn_cast_if_present<DictionaryAttr>(
      node->getDiscardableAttr(kOpaqueAttr));
  bool isUnchanged = true;
  for (NamedAttribute attr : node.getNodeAttrs()) {
    pb::NamedAttr &entry = *proto.add_attr();
    entry.set_key(attr.getName().str());
    bool isWhole = exportValue(attr.getValue(), *entry.mutable_value());
    if (auto original = findOriginal(attr.getName(), opaque, residue)) {
      if (isSpellingOf(*original, entry.value())) {
        entry = std::move(*original);
        continue;
      }
      isUnchanged = false;
    }
    if (!isWhole)
      return emitError(node.getLoc())
             << "attribute '" << entry.key() << "' is " << attr.getValue()
             << ", which a GraphDef cannot hold; give it a value of a kind "
                "that TensorFlow has";
    // A tensor of quantized numbers is held as one of plain integers.
    if (auto dtype = node.getNodeAttrs().getAs<TypeAttr>("dtype");
        dtype && isa<tg::QuantizedType>(dtype.getValue()) &&
        entry.value().has_tensor())
      entry.mutable_value()->mutable_tensor()->set_dtype(
          exportType(dtype.getValue()));
  }
  return isUnchanged;
}

} // namespace mlir::graft::tf
