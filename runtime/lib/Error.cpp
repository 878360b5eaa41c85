#include "Error.h"

#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <system_error>

namespace graft::runtime {

static std::string formatNumber(char kind, int64_t bits) {
  std::array<char, 32> text = {};
  auto format = [&](auto number) {
    return std::string(text.begin(),
                       std::to_chars(text.begin(), text.end(), number).ptr);
  };
  switch (kind) {
  case 'b':
    return bits != 0 ? "True" : "False";
  case 'd':
    return format(std::bit_cast<double>(bits));
  case 'f':
    return format(std::bit_cast<float>(static_cast<int32_t>(bits)));
  case 'u':
    return format(static_cast<uint64_t>(bits));
  default:
    return format(bits);
  }
}

/// Appends a tensor's first elements. `format` starts after the "{%" of its
/// hole, and both it and `values` are advanced.
static void appendTensor(std::string &message, const char *&format,
                         const int64_t *&values) {
  char *kind = nullptr;
  int64_t shown = std::strtol(format, &kind, 10), count = *values++;
  for (int64_t index = 0; index < std::min(shown, count); ++index)
    message.append(index > 0 ? " " : "")
        .append(formatNumber(*kind, values[index]));
  if (count > shown)
    message += "...";
  values += shown;
  format = kind + 2;
}

Error makeCheckError(const char *node, const char *format,
                     const int64_t *values) {
  std::string message;
  if (*node)
    message.append("node '").append(node).append("': ");
  while (*format) {
    if (format[0] != '{' || (format[1] != '}' && format[1] != '%')) {
      message += *format++;
      continue;
    }
    bool isTensor = format[1] == '%';
    format += 2;
    if (isTensor)
      appendTensor(message, format, values);
    else
      message += std::to_string(*values++);
  }
  return {GRAFT_ERROR_CHECK_FAILED, message};
}

std::string describeSystemError() {
  return std::generic_category().message(errno);
}

} // namespace graft::runtime
