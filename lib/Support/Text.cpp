#include "graft/Support/Text.h"

#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

namespace mlir::graft {

StringRef decodeText(StringRef bytes, std::string &storage) {
  ArrayRef<char> raw(bytes.data(), bytes.size());
  if (llvm::hasUTF16ByteOrderMark(raw) &&
      llvm::convertUTF16ToUTF8String(raw, storage))
    return storage;
  bytes.consume_front("\xEF\xBB\xBF");
  return bytes;
}

std::string suggestNames(StringRef name, ArrayRef<StringRef> candidates) {
  constexpr size_t kMaxSuggestions = 3;
  unsigned limit = std::max<unsigned>(2, name.size() / 3);
  SmallVector<std::pair<unsigned, StringRef>> matches;
  for (StringRef candidate : candidates) {
    unsigned distance = name.edit_distance_insensitive(
        candidate, /*AllowReplacements=*/true, limit);
    // A name that lacks only its scope ranks after the misspellings.
    if (distance <= limit)
      matches.emplace_back(distance, candidate);
    else if (name.size() > 2 && candidate.contains_insensitive(name))
      matches.emplace_back(limit + candidate.size(), candidate);
  }
  if (matches.empty())
    return "";

  llvm::sort(matches);
  matches.truncate(std::min(matches.size(), kMaxSuggestions));
  return "; did you mean '" +
         llvm::join(llvm::make_second_range(matches), "' or '") + "'?";
}

std::string getNumPyName(Type element) {
  if (element.isInteger(1))
    return "bool";
  if (element.isBF16())
    return "bfloat16";
  if (auto complex = dyn_cast<ComplexType>(element))
    return complex.getElementType().isF32() ? "complex64" : "complex128";
  StringRef kind = element.isUnsignedInteger() ? "uint" : "int";
  return (isa<FloatType>(element) ? "float" : kind).str() +
         std::to_string(element.getIntOrFloatBitWidth());
}

static StringRef getSeverityName(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Note:
  case DiagnosticSeverity::Remark:
    break;
  }
  return "note";
}

static void printLocation(Location location, raw_ostream &stream) {
  if (auto file = location->findInstanceOf<FileLineColLoc>();
      file && !file.getFilename().empty()) {
    stream << file.getFilename().getValue();
    if (file.getLine() != 0)
      stream << ':' << file.getLine();
    if (file.getLine() != 0 && file.getColumn() != 0)
      stream << ':' << file.getColumn();
    stream << ": ";
  }
  if (auto node = location->findInstanceOf<NameLoc>())
    stream << "node '" << node.getName().getValue() << "': ";
}

void printDiagnostic(const Diagnostic &diagnostic, raw_ostream &stream) {
  stream << getSeverityName(diagnostic.getSeverity()) << ": ";
  printLocation(diagnostic.getLocation(), stream);
  stream << diagnostic << '\n';
  for (const Diagnostic &note : diagnostic.getNotes()) {
    std::string text = note.str();
    if (text.starts_with("see current operation"))
      continue;
    stream << "note: ";
    if (note.getLocation() != diagnostic.getLocation())
      printLocation(note.getLocation(), stream);
    stream << text << '\n';
  }
}

} // namespace mlir::graft
