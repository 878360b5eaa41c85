#include "Element.h"

#include "Failure.h"

#include <array>
#include <charconv>
#include <cmath>
#include <complex>
#include <cstring>

namespace graft::run {
namespace {

/// A 16-bit float, which C++20 has no type for.
template <int fractionBits>
struct NarrowFloat {
  static constexpr int bias = (1 << (14 - fractionBits)) - 1;
  static constexpr unsigned one = 1 << fractionBits;
  static constexpr unsigned infinity = 0x8000 - one;

  /// Rounds to nearest, ties to even.
  static NarrowFloat round(double value) {
    double magnitude = infinity + (std::isnan(value) ? one >> 1 : 0);
    if (std::isfinite(value)) {
      int exponent = std::max(std::ilogb(value), 1 - bias);
      // The leading one, and any carry, add themselves to the exponent.
      magnitude = std::min<double>(
          infinity,
          std::rint(std::ldexp(std::abs(value), fractionBits - exponent)) +
              (exponent + bias - 1) * one);
    }
    return {static_cast<uint16_t>((std::signbit(value) ? 0x8000 : 0) +
                                  static_cast<int>(magnitude))};
  }

  float widen() const {
    unsigned fraction = bits % one;
    int exponent = (bits & 0x7fff) >> fractionBits;
    float magnitude =
        std::ldexp(static_cast<float>(fraction + (exponent ? one : 0)),
                   std::max(exponent, 1) - bias - fractionBits);
    if ((bits & infinity) == infinity)
      magnitude = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
  }

  uint16_t bits;
};

/// Calls `action` with a value of the C++ type that holds `dtype`.
template <typename Action>
auto withType(GraftDType dtype, Action action) {
  // clang-format off
  switch (dtype) {
  case GRAFT_DTYPE_BOOL: return action(bool{});
  case GRAFT_DTYPE_INT8: return action(int8_t{});
  case GRAFT_DTYPE_INT16: return action(int16_t{});
  case GRAFT_DTYPE_INT32: return action(int32_t{});
  case GRAFT_DTYPE_INT64: return action(int64_t{});
  case GRAFT_DTYPE_UINT8: return action(uint8_t{});
  case GRAFT_DTYPE_UINT16: return action(uint16_t{});
  case GRAFT_DTYPE_UINT32: return action(uint32_t{});
  case GRAFT_DTYPE_UINT64: return action(uint64_t{});
  case GRAFT_DTYPE_FLOAT16: return action(NarrowFloat<10>{});
  case GRAFT_DTYPE_BFLOAT16: return action(NarrowFloat<7>{});
  case GRAFT_DTYPE_FLOAT32: return action(float{});
  case GRAFT_DTYPE_FLOAT64: return action(double{});
  case GRAFT_DTYPE_COMPLEX64: return action(std::complex<float>{});
  case GRAFT_DTYPE_COMPLEX128: return action(std::complex<double>{});
  case GRAFT_DTYPE_INVALID: break;
  }
  // clang-format on
  fail("unknown dtype");
}

//===----------------------------------------------------------------------===//
// Parsing
//===----------------------------------------------------------------------===//

bool parse(std::string_view text, bool &value) {
  value = text == "true" || text == "True" || text == "1";
  return value || text == "false" || text == "False" || text == "0";
}

template <typename Number>
bool parse(std::string_view text, Number &value) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

template <int fractionBits>
bool parse(std::string_view text, NarrowFloat<fractionBits> &value) {
  double wide = 0;
  if (!parse(text, wide))
    return false;
  value = NarrowFloat<fractionBits>::round(wide);
  return std::isinf(wide) == std::isinf(value.widen());
}

/// As Python writes them: "1", "2j" or "1+2j".
template <typename Real>
bool parse(std::string_view text, std::complex<Real> &value) {
  Real real = 0, imaginary = 0;
  bool parsed = false;
  if (text.ends_with('j')) {
    text.remove_suffix(1);
    parsed = parse(text, imaginary);
    for (size_t sign = 1; !parsed && sign < text.size(); ++sign)
      parsed = (text[sign] == '+' || text[sign] == '-') &&
               parse(text.substr(0, sign), real) &&
               parse(text.substr(sign), imaginary);
  } else {
    parsed = parse(text, real);
  }
  value = {real, imaginary};
  return parsed;
}

//===----------------------------------------------------------------------===//
// Formatting
//===----------------------------------------------------------------------===//

std::string format(bool value) { return value ? "true" : "false"; }

template <typename Number>
std::string format(Number value) {
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> text;
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

template <int fractionBits>
std::string format(NarrowFloat<fractionBits> value) {
  return format(value.widen());
}

template <typename Real>
std::string format(std::complex<Real> value) {
  std::string imaginary = format(value.imag());
  return format(value.real()) + (imaginary.starts_with('-') ? "" : "+") +
         imaginary + "j";
}

} // namespace

void parseElement(std::string_view text, GraftDType dtype, char *element) {
  withType(dtype, [&](auto value) {
    if (!parse(text, value))
      fail("'", text, "' is not a value of dtype ", graft_dtype_name(dtype));
    std::memcpy(element, &value, sizeof(value));
  });
}

std::string formatElement(GraftDType dtype, const char *element) {
  return withType(dtype, [&](auto value) {
    std::memcpy(&value, element, sizeof(value));
    return format(value);
  });
}

float readNarrowFloat(GraftDType dtype, const char *element) {
  uint16_t bits = 0;
  std::memcpy(&bits, element, sizeof(bits));
  return dtype == GRAFT_DTYPE_FLOAT16 ? NarrowFloat<10>{bits}.widen()
                                      : NarrowFloat<7>{bits}.widen();
}

} // namespace graft::run
