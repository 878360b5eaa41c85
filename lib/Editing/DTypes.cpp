#include "graft/Editing/DTypes.h"

#include "graft/Dialect/TG/IR/NodeOps.h"
#include "graft/Dialect/TG/IR/Shapes.h"
#include "mlir/AsmParser/AsmParser.h"

namespace mlir::graft::edit {

/// Each name, and its type in MLIR's text.
static constexpr std::pair<StringRef, StringRef> kDTypes[] = {
    {"float32", "f32"},
    {"int32", "i32"},
    {"int64", "i64"},
    {"bool", "i1"},
    {"float64", "f64"},
    {"float16", "f16"},
    {"bfloat16", "bf16"},
    {"complex64", "complex<f32>"},
    {"complex128", "complex<f64>"},
    {"int8", "i8"},
    {"int16", "i16"},
    {"uint8", "ui8"},
    {"uint16", "ui16"},
    {"uint32", "ui32"},
    {"uint64", "ui64"},
    {"string", "!tg.string"},
    {"resource", "!tg.resource"},
    {"variant", "!tg.variant"},
    {"qint8", "!tg.quantized<i8>"},
    {"qint16", "!tg.quantized<i16>"},
    {"qint32", "!tg.quantized<i32>"},
    {"quint8", "!tg.quantized<ui8>"},
    {"quint16", "!tg.quantized<ui16>"},
    {"int2", "i2"},
    {"int4", "i4"},
    {"uint2", "ui2"},
    {"uint4", "ui4"},
    {"float4_e2m1fn", "f4E2M1FN"},
    {"float8_e4m3b11fnuz", "f8E4M3B11FNUZ"},
    {"float8_e4m3fn", "f8E4M3FN"},
    {"float8_e4m3fnuz", "f8E4M3FNUZ"},
    {"float8_e5m2", "f8E5M2"},
    {"float8_e5m2fnuz", "f8E5M2FNUZ"},
    {"unknown", "!tg.unknown"}};

std::string getDTypeName(Type element) {
  if (auto reference = dyn_cast<tg::RefType>(element))
    return getDTypeName(reference.getElementType()) + "_ref";
  std::string text;
  llvm::raw_string_ostream(text) << element;
  for (auto [name, spelling] : kDTypes)
    if (spelling == text)
      return name.str();
  return text;
}

Type parseDType(StringRef name, MLIRContext *context) {
  bool isReference = name.consume_back("_ref");
  for (auto [known, spelling] : kDTypes) {
    if (known != name)
      continue;
    Type type = parseType(spelling, context);
    return isReference ? tg::RefType::get(context, type) : type;
  }
  return {};
}

Type getBaseType(Type element) {
  auto reference = dyn_cast<tg::RefType>(element);
  return reference ? reference.getElementType() : element;
}

bool areCompatibleDTypes(Type lhs, Type rhs) {
  lhs = getBaseType(lhs);
  rhs = getBaseType(rhs);
  return lhs == rhs || isa<tg::UnknownType>(lhs) || isa<tg::UnknownType>(rhs);
}

bool areCompatibleTypes(Type lhs, Type rhs) {
  auto first = dyn_cast<TensorType>(lhs);
  auto second = dyn_cast<TensorType>(rhs);
  if (!first || !second)
    return tg::areCompatible(lhs, rhs);
  return areCompatibleDTypes(first.getElementType(), second.getElementType()) &&
         succeeded(verifyCompatibleShape(first, second));
}

std::string describeType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return getDTypeName(type);
  return getDTypeName(tensor.getElementType()) +
         (tensor.hasRank() ? tg::formatShape(tensor.getShape()) : "");
}

} // namespace mlir::graft::edit
