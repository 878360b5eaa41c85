#include "Npy.h"

#include "Failure.h"
#include "Scanner.h"

#include <array>
#include <charconv>
#include <cstring>
#include <span>
#include <utility>

namespace graft::run {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// Each dtype's code without a byte order, indexed by GraftDType.
constexpr auto typeCodes = std::to_array<std::string_view>(
    {"", "b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "V2", "f4",
     "f8", "c8", "c16"});
static_assert(typeCodes.size() == GRAFT_DTYPE_COMPLEX128 + 1);

struct Header {
  GraftDType dtype = GRAFT_DTYPE_INVALID;
  bool bigEndian = false;
  bool fortranOrder = false;
  std::vector<int64_t> sizes;
};

/// Reads the Python dictionary that describes the array.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : scanner(text) {}

  Header parse() {
    bool hasShape = false;
    require(scanner.consume("{"));
    while (!scanner.consume("}")) {
      std::string_view key = parseString();
      require(scanner.consume(":"));
      if (key == "descr") {
        parseType();
      } else if (key == "fortran_order") {
        header.fortranOrder = scanner.consume("True");
        require(header.fortranOrder || scanner.consume("False"));
      } else {
        require(key == "shape" && !std::exchange(hasShape, true));
        parseShape();
      }
      scanner.consume(",");
    }
    require(hasShape && header.dtype != GRAFT_DTYPE_INVALID);
    return header;
  }

private:
  static void require(bool valid) {
    if (!valid)
      fail("its .npy header is damaged");
  }

  std::string_view parseString() {
    require(scanner.consume("'") || scanner.consume("\""));
    std::string_view text = scanner.takeUntil("'\"");
    require(scanner.consume("'") || scanner.consume("\""));
    return text;
  }

  void parseType() {
    if (scanner.consume("["))
      fail("it holds records; save a plain numeric array");
    std::string_view type = parseString();
    header.bigEndian = type.starts_with('>');
    std::string_view code = type.substr(type.find_first_of("<>|=") == 0);
    const auto *found = std::find(typeCodes.begin() + 1, typeCodes.end(), code);
    if (found == typeCodes.end())
      fail("its dtype, '", type, "', is not one of Graft's numeric types");
    header.dtype = static_cast<GraftDType>(found - typeCodes.begin());
  }

  void parseShape() {
    require(scanner.consume("("));
    while (!scanner.consume(")")) {
      std::string_view digits = scanner.takeUntil(",) L");
      int64_t size = -1;
      require(std::from_chars(digits.begin(), digits.end(), size).ptr ==
                  digits.end() &&
              size >= 0);
      header.sizes.push_back(size);
      scanner.consume("L"); // Python 2 wrote long integers so.
      scanner.consume(",");
    }
  }

  Scanner scanner;
  Header header;
};

} // namespace

/// Returns the header's text, which ends where the elements begin.
static std::string_view findHeader(std::string_view file) {
  if (file.starts_with("PK"))
    fail("it is a .npz archive; save the array alone, with numpy.save");
  if (!file.starts_with(magic))
    fail("it is not a .npy file; write one with numpy.save");
  auto take = [&](size_t bytes) {
    if (file.size() < bytes)
      fail("it is truncated: it ends inside the header");
    return std::exchange(file, file.substr(bytes)).substr(0, bytes);
  };
  unsigned version = static_cast<uint8_t>(take(magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3)
    fail("its .npy version, ", version, ", is unknown");
  std::string_view lengthBytes = take(version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, lengthBytes.data(), lengthBytes.size());
  return take(length);
}

static void swapBytes(Array &array) {
  size_t parts = typeCodes[array.dtype].starts_with('c') ? 2 : 1;
  auto width = static_cast<ptrdiff_t>(graft_dtype_bytes(array.dtype) / parts);
  for (auto part = array.bytes.begin(); part != array.bytes.end();
       part += width)
    std::reverse(part, part + width);
}

static void reorderFromFortran(Array &array) {
  size_t rank = array.sizes.size(), width = graft_dtype_bytes(array.dtype);
  std::vector<size_t> strides(rank, width);
  for (size_t axis = rank; axis-- > 1;)
    strides[axis - 1] = strides[axis] * array.sizes[axis];

  std::vector<char> reordered(array.bytes.size());
  std::vector<int64_t> index(rank);
  for (size_t from = 0, to = 0; from < reordered.size(); from += width) {
    std::memcpy(&reordered[to], &array.bytes[from], width);
    for (size_t axis = 0; axis < rank; ++axis) {
      to += strides[axis];
      if (++index[axis] < array.sizes[axis])
        break;
      to -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  array.bytes = std::move(reordered);
}

Array parseNpy(std::vector<char> contents) {
  std::string_view text = findHeader({contents.data(), contents.size()});
  Header header = HeaderParser(text).parse();
  contents.erase(contents.begin(),
                 contents.begin() + (text.end() - contents.data()));

  Array array = {header.dtype, std::move(header.sizes), std::move(contents)};
  size_t wanted = countBytes(array.view());
  if (array.bytes.size() != wanted)
    fail(array.bytes.size() < wanted ? "it is truncated" : "it is damaged",
         ": it has ", array.bytes.size(), " bytes of elements instead of ",
         wanted);
  if (header.bigEndian)
    swapBytes(array);
  if (header.fortranOrder)
    reorderFromFortran(array);
  if (array.dtype == GRAFT_DTYPE_BOOL)
    for (char &element : array.bytes)
      element = element != 0 ? 1 : 0;
  return array;
}

std::string makeNpyHeader(const GraftTensor &tensor, size_t leastBytes) {
  std::string text = "{'descr': '";
  text += graft_dtype_bytes(tensor.dtype) == 1 ? '|' : '<';
  text += typeCodes[tensor.dtype];
  text += "', 'fortran_order': False, 'shape': (";
  for (int64_t size : std::span(tensor.sizes, tensor.rank))
    text += std::to_string(size) + ", ";
  text += "), }";

  // Version 1.0, padded so that the elements are aligned.
  constexpr size_t prefixBytes = magic.size() + 4, alignment = 64;
  text.append(alignment - 1 - (prefixBytes + text.size()) % alignment, ' ');
  while (prefixBytes + text.size() + 1 < leastBytes)
    text.append(alignment, ' ');
  text += '\n';
  return std::string(magic) + '\1' + '\0' + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

} // namespace graft::run
