#include "Literal.h"

#include "Element.h"
#include "Failure.h"
#include "Scanner.h"

#include <algorithm>
#include <array>
#include <optional>

namespace graft::run {
namespace {

class LiteralParser {
public:
  LiteralParser(std::string_view text, GraftDType dtype) : scanner(text) {
    array.dtype = dtype;
  }

  Array parse() {
    parseValue(0);
    if (!scanner.atEnd())
      fail("unexpected '", scanner.getRest(), "' after the value");
    return std::move(array);
  }

private:
  static constexpr size_t maxRank = 254;
  static constexpr int64_t unknown = -1;

  void parseValue(size_t depth) {
    if (scanner.consume("["))
      parseList(depth);
    else
      parseScalar(depth);
  }

  void parseScalar(size_t depth) {
    std::string_view word = scanner.takeUntil("[], \t\r\n");
    if (word.empty())
      fail("expected a value ", scanner.describePlace());
    require(depth == array.sizes.size());
    scalarDepth = depth;
    size_t start = array.bytes.size();
    array.bytes.resize(start + graft_dtype_bytes(array.dtype));
    parseElement(word, array.dtype, &array.bytes[start]);
  }

  void parseList(size_t depth) {
    if (depth == maxRank)
      fail("its lists are nested more than ", maxRank, " deep");
    require(depth != scalarDepth);
    if (depth == array.sizes.size())
      array.sizes.push_back(unknown);
    int64_t length = 0;
    for (; !scanner.consume("]"); ++length) {
      if (length > 0 && !scanner.consume(","))
        fail("expected ',' or ']' ", scanner.describePlace());
      parseValue(depth + 1);
    }
    require(array.sizes[depth] == unknown || array.sizes[depth] == length);
    array.sizes[depth] = length;
  }

  static void require(bool regular) {
    if (!regular)
      fail("its rows differ in length or depth");
  }

  Scanner scanner;
  Array array;
  std::optional<size_t> scalarDepth;
};

} // namespace

bool looksLikeLiteral(std::string_view text) {
  if (text.starts_with('['))
    return true;
  if (text.starts_with('-') || text.starts_with('+'))
    text.remove_prefix(1);
  constexpr auto words = std::to_array<std::string_view>(
      {"true", "True", "false", "False", "inf", "nan"});
  return std::ranges::count(words, text) > 0 ||
         (text.find_first_of("0123456789") <= 1 &&
          text.find_first_not_of("0123456789.eEj+-,") == text.npos);
}

Array parseLiteral(std::string_view text, const GraftTensorSpec &port) {
  Array array = LiteralParser(text, port.dtype).parse();
  if (array.bytes.empty())
    for (size_t axis = array.sizes.size(); axis < port.rank; ++axis)
      array.sizes.push_back(std::max<int64_t>(port.sizes[axis], 0));
  return array;
}

} // namespace graft::run
