// A bool, a number or bytes stands for itself. Any other attribute is a list of
// its kind and its contents, as python/graft/_attributes.py writes them.

#include "Calls.h"
#include "graft/Editing/DTypes.h"
#include "graft/Support/Storage.h"
#include "graft/TensorFlow/Import.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::graft::bridge {

static LogicalResult decodeTensor(const Datum &contents, Attribute &result) {
  TensorType stated;
  const Datum *elements = nullptr;
  if (failed(decodeAll(expect<List>(contents), stated, elements)))
    return failure();
  auto type = cast<RankedTensorType>(stated);
  if (isa<tg::StringType>(type.getElementType())) {
    SmallVector<StringRef> strings;
    if (failed(decode(*elements, strings)))
      return failure();
    result = DenseStringElementsAttr::get(type, strings);
    return success();
  }
  StringRef bytes;
  if (failed(decode(*elements, bytes)))
    return failure();
  result = tf::createElements(type, "constant", bytes);
  return success();
}

static LogicalResult decodeDictionary(const Datum &contents,
                                      MLIRContext *context,
                                      DictionaryAttr &result) {
  SmallVector<const Datum *> entries;
  if (failed(decode(contents, entries)))
    return failure();
  NamedAttrList attrs;
  for (const Datum *entry : entries) {
    StringRef name;
    Attribute value;
    if (failed(decodeAll(expect<List>(*entry), name, value)))
      return failure();
    attrs.set(name, value);
  }
  result = attrs.getDictionary(context);
  return success();
}

template <typename T, typename Make>
static LogicalResult decodeWith(const Datum &contents, Attribute &result,
                                Make make) {
  T value;
  if (failed(decode(contents, value)))
    return failure();
  result = make(value);
  return success();
}

static LogicalResult decodeKind(StringRef kind, const Datum &contents,
                                Builder builder, Attribute &result) {
  if (kind == "tensor")
    return decodeTensor(contents, result);
  if (kind == "type")
    return decodeWith<Type>(contents, result, TypeAttr::get);
  if (kind == "shape")
    return decodeWith<TensorType>(contents, result, [&](TensorType type) {
      return builder.getAttr<tg::ShapeAttr>(
          type.hasRank(),
          type.hasRank() ? type.getShape() : ArrayRef<int64_t>());
    });
  if (kind == "func")
    return decodeWith<StringRef>(contents, result, [&](StringRef name) {
      return builder.getAttr<tg::FuncAttr>(
          FlatSymbolRefAttr::get(builder.getContext(), name),
          builder.getDictionaryAttr({}));
    });
  if (kind == "list")
    return decodeWith<SmallVector<Attribute>>(
        contents, result,
        [&](ArrayRef<Attribute> items) { return builder.getArrayAttr(items); });
  DictionaryAttr dictionary;
  if (failed(decodeDictionary(contents, builder.getContext(), dictionary)))
    return failure();
  result = dictionary;
  return success();
}

LogicalResult decode(const Datum &datum, Attribute &attribute) {
  Builder builder(getSharedContext().get());
  if (const auto *flag = std::get_if<bool>(&datum.value)) {
    attribute = builder.getBoolAttr(*flag);
  } else if (const auto *integer = std::get_if<int64_t>(&datum.value)) {
    attribute = builder.getI64IntegerAttr(*integer);
  } else if (const auto *number = std::get_if<double>(&datum.value)) {
    attribute = builder.getF32FloatAttr(static_cast<float>(*number));
  } else if (const auto *bytes = std::get_if<Bytes>(&datum.value)) {
    attribute = builder.getStringAttr(bytes->data);
  } else {
    StringRef kind;
    const Datum *contents = nullptr;
    return failure(failed(decodeAll(expect<List>(datum), kind, contents)) ||
                   failed(decodeKind(kind, *contents, builder, attribute)));
  }
  return success();
}

/// Where all the elements are equal, one stands for them.
static Datum encodeElements(ElementsAttr constant) {
  if (auto strings = dyn_cast<DenseStringElementsAttr>(constant)) {
    List items;
    for (StringRef text : strings.getRawStringData())
      items.push_back({Bytes{text.str()}});
    return {std::move(items)};
  }
  if (auto splat = dyn_cast<SplatElementsAttr>(constant))
    constant = splat.resizeSplat(splat.getType().clone(ArrayRef<int64_t>()));
  SmallVector<char> scratch;
  ArrayRef<char> bytes = getStoredBytes(constant, scratch);
  return {Bytes{{bytes.begin(), bytes.end()}}};
}

Datum encode(Attribute attribute) {
  if (!attribute)
    return {};
  auto tag = [](StringRef kind, Datum contents) {
    return Datum{List{encode(kind), std::move(contents)}};
  };
  return TypeSwitch<Attribute, Datum>(attribute)
      .Case([](BoolAttr flag) { return Datum{flag.getValue()}; })
      .Case([](IntegerAttr number) {
        return Datum{number.getValue().getSExtValue()};
      })
      .Case([](FloatAttr number) { return Datum{number.getValueAsDouble()}; })
      .Case([](StringAttr text) { return Datum{Bytes{text.str()}}; })
      .Case([&](TypeAttr type) {
        return tag("type", {edit::getDTypeName(type.getValue())});
      })
      .Case([&](tg::ShapeAttr shape) {
        return tag("shape", encodeShape(shape.withElementType(
                                Float32Type::get(shape.getContext()))));
      })
      .Case([&](tg::FuncAttr function) {
        return tag("func", encode(function.getName().getValue()));
      })
      .Case([&](ArrayAttr items) {
        return tag("list", encode(items.getValue()));
      })
      .Case([&](ElementsAttr constant) {
        return tag("tensor",
                   {List{{edit::getDTypeName(constant.getElementType())},
                         encodeShape(cast<TensorType>(constant.getType())),
                         encodeElements(constant)}});
      })
      .Default([&](Attribute) { return tag("opaque", {}); });
}

} // namespace mlir::graft::bridge
