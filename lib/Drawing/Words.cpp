#include "Words.h"

#include "graft/Dialect/TG/IR/TGOps.h"
#include "graft/Editing/DTypes.h"
#include "graft/Editing/Edges.h"
#include "graft/TensorFlow/OpTable.h"
#include "graft/TensorFlow/Transforms/NodeUtils.h"
#include "graft/TensorFlow/Variables.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Unicode.h"

namespace mlir::graft::draw {

/// A constant with more elements shows just its shape.
static constexpr int64_t kMaxShownElements = 4;

std::string describeBriefly(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return tg::isList(type) ? "list" : "";
  Type element = edit::getBaseType(tensor.getElementType());
  std::string sizes;
  for (int64_t size :
       tensor.hasRank() ? tensor.getShape() : ArrayRef<int64_t>())
    sizes +=
        (sizes.empty() ? "" : "×") + (size < 0 ? "?" : std::to_string(size));
  if (!element.isF32() && !isa<tg::UnknownType>(element))
    return edit::getDTypeName(element) +
           (sizes.empty() ? "" : "[" + sizes + "]");
  return sizes.empty() && tensor.hasRank() ? "scalar" : sizes;
}

std::string describeOp(Operation *op) {
  if (edit::isArgument(op))
    return "argument";
  std::string title = edit::getOpType(op).str();
  if (auto compare = dyn_cast<tg::CompareOp>(op))
    return title + " " + stringifyPredicate(compare.getPredicate()).str();
  if (auto kind = op->getAttrOfType<tg::ReductionAttr>("kind"))
    return title + " " + stringifyReduction(kind.getValue()).str();
  return title;
}

/// The elements of a small constant, or else "".
static std::string listElements(ElementsAttr constant) {
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(constant);
  if (!dense || dense.size() > kMaxShownElements ||
      dense.getType().getRank() > 1 || !dense.getElementType().isIntOrFloat())
    return "";
  SmallVector<std::string> items;
  for (Attribute item : dense.getValues<Attribute>()) {
    llvm::raw_string_ostream stream(items.emplace_back());
    if (auto number = dyn_cast<FloatAttr>(item))
      stream << llvm::format("%.4g", number.getValueAsDouble());
    else
      item.print(stream, /*elideType=*/true);
  }
  return dense.getType().getRank() == 0 ? items.front()
                                        : "[" + llvm::join(items, ", ") + "]";
}

std::string describeData(Operation *op) {
  auto node = dyn_cast<tg::NodeOp>(op);
  auto constant = dyn_cast<tg::ConstantOp>(op);
  ElementsAttr value = constant ? constant.getValue() : tf::getConstValue(op);
  if (std::string elements = value ? listElements(value) : "";
      !elements.empty())
    return elements;
  if (!value && !tf::isVariable(op))
    return "";
  Type type = value ? Type(value.getType()) : tf::getDeclaredType(node);
  StringRef name = getLastName(edit::getName(op));
  return ((constant || name.empty() ? "constant" : name) + " " +
          (type ? describeBriefly(type) : ""))
      .str();
}

/// The first character of `text`, or nothing if it cannot be printed.
static StringRef takePrintable(StringRef text) {
  const llvm::UTF8 *next = text.bytes_begin();
  llvm::UTF32 code = 0;
  if (llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                llvm::strictConversion) != llvm::conversionOK ||
      !llvm::sys::unicode::isPrintable(static_cast<int>(code)))
    return "";
  return text.take_front(next - text.bytes_begin());
}

std::string escape(StringRef text, size_t maxLength) {
  SmallVector<std::string> characters;
  while (!text.empty()) {
    StringRef character = takePrintable(text);
    llvm::raw_string_ostream stream(characters.emplace_back());
    // Graphviz gives a backslash a meaning even in HTML.
    if (character.empty())
      stream << "\\\\x" << llvm::toHex(text.take_front(), /*LowerCase=*/true);
    else if (character == "\\")
      stream << "\\\\";
    else
      llvm::printHTMLEscaped(character, stream);
    text = text.drop_front(std::max<size_t>(character.size(), 1));
  }
  if (characters.size() > maxLength) {
    auto *middle = characters.begin() + maxLength / 2;
    *middle = "…";
    characters.erase(middle + 1, middle + 1 + characters.size() - maxLength);
  }
  return llvm::join(characters, "");
}

} // namespace mlir::graft::draw
