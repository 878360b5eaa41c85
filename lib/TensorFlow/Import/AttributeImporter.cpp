#include "AttributeImporter.h"

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Support/Limits.h"
#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"

namespace mlir::graft::tf {

/// Larger constants become resources, since MLIR never frees an attribute.
static constexpr size_t kMaxDenseBytes = 4096;

Type importDataType(pb::DataType dtype, MLIRContext *context) {
  Builder builder(context);
  auto unsignedInt = [&](unsigned width) {
    return builder.getIntegerType(width, /*isSigned=*/false);
  };
  auto quantized = [&](IntegerType storage) {
    return tg::QuantizedType::get(context, storage);
  };
  if (dtype > kRefOffset && pb::DataType_IsValid(dtype))
    return tg::RefType::get(
        context, importDataType(pb::DataType(dtype - kRefOffset), context));

  // clang-format off
  switch (dtype) {
  case pb::DT_BOOL: return builder.getI1Type();
  case pb::DT_INT2: return builder.getI2Type();
  case pb::DT_INT4: return builder.getI4Type();
  case pb::DT_INT8: return builder.getI8Type();
  case pb::DT_INT16: return builder.getI16Type();
  case pb::DT_INT32: return builder.getI32Type();
  case pb::DT_INT64: return builder.getI64Type();
  case pb::DT_UINT2: return unsignedInt(2);
  case pb::DT_UINT4: return unsignedInt(4);
  case pb::DT_UINT8: return unsignedInt(8);
  case pb::DT_UINT16: return unsignedInt(16);
  case pb::DT_UINT32: return unsignedInt(32);
  case pb::DT_UINT64: return unsignedInt(64);
  case pb::DT_QINT8: return quantized(builder.getI8Type());
  case pb::DT_QINT16: return quantized(builder.getI16Type());
  case pb::DT_QINT32: return quantized(builder.getI32Type());
  case pb::DT_QUINT8: return quantized(unsignedInt(8));
  case pb::DT_QUINT16: return quantized(unsignedInt(16));
  case pb::DT_FLOAT4_E2M1FN: return Float4E2M1FNType::get(context);
  case pb::DT_FLOAT8_E4M3B11FNUZ: return Float8E4M3B11FNUZType::get(context);
  case pb::DT_FLOAT8_E4M3FN: return Float8E4M3FNType::get(context);
  case pb::DT_FLOAT8_E4M3FNUZ: return Float8E4M3FNUZType::get(context);
  case pb::DT_FLOAT8_E5M2: return Float8E5M2Type::get(context);
  case pb::DT_FLOAT8_E5M2FNUZ: return Float8E5M2FNUZType::get(context);
  case pb::DT_BFLOAT16: return builder.getBF16Type();
  case pb::DT_HALF: return builder.getF16Type();
  case pb::DT_FLOAT: return builder.getF32Type();
  case pb::DT_DOUBLE: return builder.getF64Type();
  case pb::DT_COMPLEX64: return ComplexType::get(builder.getF32Type());
  case pb::DT_COMPLEX128: return ComplexType::get(builder.getF64Type());
  case pb::DT_STRING: return tg::StringType::get(context);
  case pb::DT_RESOURCE: return tg::ResourceType::get(context);
  case pb::DT_VARIANT: return tg::VariantType::get(context);
  default: return tg::UnknownType::get(context);
  }
  // clang-format on
}

bool hasUnknownFields(const google::protobuf::Message &message) {
  return !message.GetReflection()->GetUnknownFields(message).empty();
}

ElementsAttr createResource(RankedTensorType type, StringRef name,
                            StringRef bytes, std::shared_ptr<void> owner) {
  std::string key = name.str();
  std::ranges::replace_if(key, [](char c) { return !llvm::isAlnum(c); }, '_');
  if (key.empty() || llvm::isDigit(key.front()))
    key.insert(0, "_");
  ArrayRef<char> data(bytes.data(), bytes.size());
  size_t alignment = getElementBytes(type.getElementType());
  if (!owner || !llvm::isAddrAligned(llvm::Align(alignment), data.data()))
    return DenseResourceElementsAttr::get(
        type, key,
        HeapAsmResourceBlob::allocateAndCopyWithAlign(
            data, alignof(std::max_align_t)));
  return DenseResourceElementsAttr::get(
      type, key,
      UnmanagedAsmResourceBlob::allocateWithAlign(
          data, alignment,
          [owner = std::move(owner)](void *, size_t, size_t) {}));
}

ElementsAttr createElements(RankedTensorType type, StringRef name,
                            StringRef bytes, std::shared_ptr<void> owner) {
  if (type.getElementType().isInteger(1))
    return DenseElementsAttr::get(
        type, ArrayRef<bool>(SmallVector<bool>(bytes.begin(), bytes.end())));
  if (bytes.size() > kMaxDenseBytes)
    return createResource(type, name, bytes, std::move(owner));
  return DenseElementsAttr::getFromRawBuffer(type,
                                             {bytes.data(), bytes.size()});
}

int64_t getElementBytes(Type type) {
  if (auto complex = dyn_cast<ComplexType>(type))
    return 2 * getElementBytes(complex.getElementType());
  if (type.isInteger(1))
    return 1;
  return type.isIntOrFloat() ? type.getIntOrFloatBitWidth() / 8 : 0;
}

/// The low `width` bytes of each of `values`.
template <typename Number>
static std::string pack(const google::protobuf::RepeatedField<Number> &values,
                        int64_t width = sizeof(Number)) {
  static_assert(std::endian::native == std::endian::little);
  std::string bytes;
  bytes.reserve(values.size() * width);
  for (const Number &value : values)
    bytes.append(reinterpret_cast<const char *>(&value), width);
  return bytes;
}

/// The values in the list that goes with the tensor's dtype, as raw elements.
static std::string packList(const pb::Tensor &tensor, Type elementType) {
  // clang-format off
  switch (tensor.dtype()) {
  case pb::DT_BOOL: return pack(tensor.bool_val());
  case pb::DT_INT64: return pack(tensor.int64_val());
  case pb::DT_UINT32: return pack(tensor.uint32_val());
  case pb::DT_UINT64: return pack(tensor.uint64_val());
  case pb::DT_BFLOAT16:
  case pb::DT_HALF: return pack(tensor.half_val(), 2);
  case pb::DT_FLOAT: return pack(tensor.float_val());
  case pb::DT_DOUBLE: return pack(tensor.double_val());
  case pb::DT_COMPLEX64: return pack(tensor.scomplex_val());
  case pb::DT_COMPLEX128: return pack(tensor.dcomplex_val());
  default:
    return isa<FloatType>(elementType)
               ? tensor.float8_val()
               : pack(tensor.int_val(), getElementBytes(elementType));
  }
  // clang-format on
}

static bool isSplat(StringRef bytes, size_t width) {
  return bytes.drop_front(width) == bytes.drop_back(width);
}

bool isListedOnce(StringRef bytes, size_t width, size_t size) {
  return size == width || (size > kMaxDenseBytes && isSplat(bytes, width));
}

/// Whether the tensor is written the way that export writes its value: a single
/// element, or one that fills a large tensor, in its list, and others as raw
/// content. That is nearly what TensorFlow's Python API does.
static bool hasUsualEncoding(const pb::Tensor &tensor, RankedTensorType type) {
  std::vector<const google::protobuf::FieldDescriptor *> fields;
  pb::Tensor::GetReflection()->ListFields(tensor, &fields);
  if (fields.size() != 3 || !tensor.has_tensor_shape())
    return false;
  Type element = type.getElementType();
  size_t width = getElementBytes(element);
  size_t size = type.getNumElements() * width;
  if (StringRef content = tensor.tensor_content(); !content.empty())
    return content.size() == size && !element.isInteger(1) &&
           !isListedOnce(content, width, size);
  // The lists of narrower types may hold bits that their elements drop.
  std::string list = packList(tensor, element);
  return (width >= 4 || element.isInteger(1)) && list.size() == width &&
         isListedOnce(list, width, size);
}

namespace {

/// Converts one attribute of a node. Methods give null after an error, and
/// `unit` for a value that MLIR cannot hold.
class AttributeImporter {
public:
  AttributeImporter(const pb::Node &node, const pb::NamedAttr &attr,
                    Location location, int64_t &filledBytes)
      : node(node), attr(attr), location(location), filledBytes(filledBytes),
        builder(location.getContext()) {}

  LogicalResult importInto(NamedAttrList &attrs) {
    return importEntry(attr, attrs);
  }

  /// Whether the result determines the protobuf that it came from.
  bool isExact() const { return exact; }
  /// Whether the result lacks a part of the value, and not just its spelling.
  bool isOpaque() const { return opaque; }

private:
  LogicalResult importEntry(const pb::NamedAttr &entry, NamedAttrList &attrs);
  Attribute importValue(const pb::Attr &value);
  Attribute importList(const pb::Attr::List &list);
  Attribute importType(pb::DataType dtype);
  Attribute importShape(const pb::Shape &shape);
  Attribute importFunction(const pb::FunctionRef &function);
  Attribute importTensor(const pb::Tensor &tensor);
  Attribute importNumbers(const pb::Tensor &tensor, RankedTensorType type);
  Attribute importStrings(const pb::Tensor &tensor, RankedTensorType type);
  LogicalResult countFilling(RankedTensorType type, int64_t listed,
                             int64_t elementBytes);

  Attribute giveUp() {
    opaque = true;
    return builder.getUnitAttr();
  }

  InFlightDiagnostic emitAttrError() {
    return emitError(location) << "attribute '" << attr.key() << "' ";
  }

  const pb::Node &node;
  const pb::NamedAttr &attr;
  Location location;
  int64_t &filledBytes;
  Builder builder;
  bool exact = true;
  bool opaque = false;
};

} // namespace

LogicalResult AttributeImporter::importEntry(const pb::NamedAttr &entry,
                                             NamedAttrList &attrs) {
  if (entry.key().empty())
    return emitError(location) << "an attribute has no name; give it a key";
  Attribute value = importValue(entry.value());
  if (value)
    attrs.set(entry.key(), value);
  return success(value != nullptr);
}

Attribute AttributeImporter::importValue(const pb::Attr &value) {
  exact &= !hasUnknownFields(value);
  switch (value.value_case()) {
  case pb::Attr::kList:
    return importList(value.list());
  case pb::Attr::kS:
    return builder.getStringAttr(value.s());
  case pb::Attr::kI:
    return builder.getI64IntegerAttr(value.i());
  case pb::Attr::kF:
    return builder.getF32FloatAttr(value.f());
  case pb::Attr::kB:
    return builder.getBoolAttr(value.b());
  case pb::Attr::kType:
    return importType(value.type());
  case pb::Attr::kShape:
    return importShape(value.shape());
  case pb::Attr::kTensor:
    return importTensor(value.tensor());
  case pb::Attr::kPlaceholder:
    return builder.getAttr<tg::ParameterAttr>(
        builder.getStringAttr(value.placeholder()));
  case pb::Attr::kFunc:
    return importFunction(value.func());
  case pb::Attr::VALUE_NOT_SET:
    break;
  }
  return giveUp();
}

Attribute AttributeImporter::importList(const pb::Attr::List &list) {
  exact &= !hasUnknownFields(list);
  SmallVector<Attribute> items;
  for (const std::string &text : list.s())
    items.push_back(builder.getStringAttr(text));
  for (int64_t integer : list.i())
    items.push_back(builder.getI64IntegerAttr(integer));
  for (float number : list.f())
    items.push_back(builder.getF32FloatAttr(number));
  for (bool flag : list.b())
    items.push_back(builder.getBoolAttr(flag));
  for (int dtype : list.type())
    items.push_back(importType(pb::DataType(dtype)));
  for (const pb::Shape &shape : list.shape())
    items.push_back(importShape(shape));
  for (const pb::Tensor &tensor : list.tensor())
    items.push_back(importTensor(tensor));
  for (const pb::FunctionRef &function : list.func())
    items.push_back(importFunction(function));
  if (llvm::is_contained(items, Attribute()))
    return {};
  return builder.getArrayAttr(items);
}

Attribute AttributeImporter::importType(pb::DataType dtype) {
  Type type = importDataType(dtype, builder.getContext());
  opaque |= isa<tg::UnknownType>(type);
  return TypeAttr::get(type);
}

Attribute AttributeImporter::importShape(const pb::Shape &shape) {
  exact &= !hasUnknownFields(shape);
  if (shape.unknown_rank() && shape.dim_size() > 0)
    return giveUp();
  SmallVector<int64_t> sizes;
  for (const pb::Shape::Dimension &dimension : shape.dim()) {
    exact &= dimension.name().empty() && dimension.size() >= -1 &&
             !hasUnknownFields(dimension);
    sizes.push_back(dimension.size() < 0 ? ShapedType::kDynamic
                                         : dimension.size());
  }
  return builder.getAttr<tg::ShapeAttr>(!shape.unknown_rank(),
                                        ArrayRef<int64_t>(sizes));
}

Attribute AttributeImporter::importFunction(const pb::FunctionRef &function) {
  exact &= !hasUnknownFields(function);
  if (function.name().empty())
    return giveUp();
  NamedAttrList attrs;
  for (const pb::NamedAttr &entry : function.attr())
    if (failed(importEntry(entry, attrs)))
      return {};
  return builder.getAttr<tg::FuncAttr>(
      FlatSymbolRefAttr::get(builder.getContext(), function.name()),
      attrs.getDictionary(builder.getContext()));
}

Attribute AttributeImporter::importTensor(const pb::Tensor &tensor) {
  exact &= !hasUnknownFields(tensor);
  Type elementType = importDataType(tensor.dtype(), builder.getContext());
  if (auto quantized = dyn_cast<tg::QuantizedType>(elementType)) {
    elementType = quantized.getStorageType();
    exact = false;
  }
  bool isString = isa<tg::StringType>(elementType);
  if (!isString && getElementBytes(elementType) == 0)
    return giveUp();

  auto shape = dyn_cast<tg::ShapeAttr>(importShape(tensor.tensor_shape()));
  if (!shape || !shape.withElementType(elementType).hasStaticShape()) {
    emitAttrError() << "is a tensor of unknown size; give all its dimensions";
    return {};
  }
  int64_t bytes = isString ? 1 : getElementBytes(elementType);
  for (int64_t size : shape.getSizes()) {
    if (llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes)) {
      emitAttrError() << "declares " << shape.withElementType(elementType)
                      << ", whose size overflows 64 bits";
      return {};
    }
  }
  auto type = RankedTensorType::get(shape.getSizes(), elementType);
  return isString ? importStrings(tensor, type) : importNumbers(tensor, type);
}

LogicalResult AttributeImporter::countFilling(RankedTensorType type,
                                              int64_t listed,
                                              int64_t elementBytes) {
  int64_t missing = std::max<int64_t>(type.getNumElements() - listed, 0);
  if (missing > (kMaxFilledBytes - filledBytes) / elementBytes)
    return emitAttrError() << "declares " << type << " but lists " << listed
                           << " values, and filling up a file's constants is "
                              "limited to "
                           << (kMaxFilledBytes >> 20)
                           << " MiB in all; save all the values";
  filledBytes += missing * elementBytes;
  return success();
}

Attribute AttributeImporter::importNumbers(const pb::Tensor &tensor,
                                           RankedTensorType type) {
  exact &= hasUsualEncoding(tensor, type);
  size_t width = getElementBytes(type.getElementType());
  size_t size = type.getNumElements() * width;
  StringRef bytes = tensor.tensor_content();
  if (!bytes.empty() && bytes.size() != size) {
    emitAttrError() << "holds " << bytes.size() << " bytes, but " << type
                    << " takes " << size << "; export the graph again";
    return {};
  }

  // TensorFlow cuts a long list, repeats the last value of a short one, and
  // takes an empty one for zeros.
  std::string list;
  if (bytes.empty() && size > 0) {
    list = packList(tensor, type.getElementType());
    list.resize(std::clamp(list.size() / width * width, width, size));
    bytes = list;
  }
  if (size > 0 && isSplat(bytes, width)) {
    bytes = bytes.take_front(width);
  } else if (bytes.size() < size) {
    if (failed(countFilling(type, bytes.size() / width, width)))
      return {};
    // The run of last values doubles with each copy.
    size_t start = list.size() - width;
    list.reserve(size);
    while (list.size() < size)
      list.append(list, start, size - list.size());
    auto whole = std::make_shared<std::string>(std::move(list));
    return createElements(type, node.name(), *whole, whole);
  }
  return createElements(type, node.name(), bytes);
}

/// Splits raw content: `count` lengths, then all the bytes.
static LogicalResult splitStrings(StringRef content, int64_t count,
                                  SmallVectorImpl<StringRef> &strings) {
  llvm::DataExtractor data(content, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  llvm::DataExtractor::Cursor cursor(0);
  SmallVector<uint64_t> lengths;
  while (cursor && std::ssize(lengths) < count)
    lengths.push_back(data.getULEB128(cursor));
  for (uint64_t length : lengths)
    strings.push_back(data.getBytes(cursor, length));
  return success(!llvm::errorToBool(cursor.takeError()) && data.eof(cursor));
}

Attribute AttributeImporter::importStrings(const pb::Tensor &tensor,
                                           RankedTensorType type) {
  // Strings are few, so the residue always keeps their encoding.
  exact = false;
  int64_t count = type.getNumElements();
  if (count == 0)
    return giveUp();
  SmallVector<StringRef> strings;
  if (tensor.tensor_content().empty()) {
    llvm::append_range(strings, tensor.string_val());
  } else if (failed(splitStrings(tensor.tensor_content(), count, strings))) {
    emitAttrError() << "does not hold the " << count
                    << " strings that it declares; export the graph again";
    return {};
  }

  if (strings.size() <= 1) {
    strings.resize(1);
  } else {
    if (failed(countFilling(type, std::ssize(strings),
                            sizeof(StringRef) + strings.back().size())))
      return {};
    strings.resize(count, StringRef(strings.back()));
  }
  return DenseStringElementsAttr::get(type, strings);
}

Attribute importAttribute(const pb::NamedAttr &attr, Location location) {
  NamedAttrList attrs;
  int64_t filledBytes = 0;
  (void)AttributeImporter(pb::Node::default_instance(), attr, location,
                          filledBytes)
      .importInto(attrs);
  return attrs.get(attr.key());
}

DictionaryAttr takeAttributes(pb::Node &node, Location location,
                              NamedAttrList &opaque, int64_t &filledBytes) {
  MLIRContext *context = location.getContext();
  NamedAttrList attrs;
  google::protobuf::RepeatedPtrField<pb::NamedAttr> residue;
  for (pb::NamedAttr &attr : *node.mutable_attr()) {
    AttributeImporter importer(node, attr, location, filledBytes);
    if (failed(importer.importInto(attrs)))
      return {};
    // These tell export whether the node's full type still holds.
    bool bearsOnFullType =
        node.has_experimental_type() &&
        (attr.value().has_type() || attr.value().list().type_size() > 0);
    if (importer.isOpaque())
      opaque.set(attr.key(),
                 StringAttr::get(context, attr.value().SerializeAsString()));
    else if (!importer.isExact() || bearsOnFullType)
      residue.Add(std::move(attr));
  }
  node.mutable_attr()->Swap(&residue);
  return attrs.getDictionary(context);
}

} // namespace mlir::graft::tf
