// graft-run's text for the element types that C++ cannot parse or print.

#include "graft-run/Element.h"

#include <gmock/gmock.h>

#include <array>

namespace graft::run {

static uint16_t parseBits(std::string_view text, GraftDType dtype) {
  uint16_t bits = 0;
  parseElement(text, dtype, reinterpret_cast<char *>(&bits));
  return bits;
}

TEST(Element, EveryNarrowFloatSurvivesPrinting) {
  for (GraftDType dtype : {GRAFT_DTYPE_FLOAT16, GRAFT_DTYPE_BFLOAT16}) {
    int numbers = 0;
    for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
      std::string text = formatElement(dtype, reinterpret_cast<char *>(&bits));
      if (text == "nan")
        continue;
      ++numbers;
      ASSERT_EQ(parseBits(text, dtype), bits) << text;
    }
    EXPECT_EQ(numbers, 65536 - (dtype == GRAFT_DTYPE_FLOAT16 ? 2046 : 254));
  }
}

TEST(Element, NarrowFloatsRoundToNearestEven) {
  EXPECT_EQ(parseBits("0.1", GRAFT_DTYPE_FLOAT16), 0x2e66);
  EXPECT_EQ(parseBits("2047.9", GRAFT_DTYPE_FLOAT16), 0x6800);
  EXPECT_EQ(parseBits("2049", GRAFT_DTYPE_FLOAT16), 0x6800);
  EXPECT_EQ(parseBits("2051", GRAFT_DTYPE_FLOAT16), 0x6802);
  EXPECT_EQ(parseBits("6e-8", GRAFT_DTYPE_FLOAT16), 0x0001);
  EXPECT_EQ(parseBits("nan", GRAFT_DTYPE_FLOAT16), 0x7e00);
  EXPECT_EQ(parseBits("257", GRAFT_DTYPE_BFLOAT16), 0x4380);
  EXPECT_EQ(parseBits("-259", GRAFT_DTYPE_BFLOAT16), 0xc382);
  EXPECT_THROW(parseBits("65520", GRAFT_DTYPE_FLOAT16), std::runtime_error);
}

TEST(Element, ComplexNumbersAreWrittenAsInPython) {
  auto reprint = [](std::string_view text) {
    std::array<char, 8> element = {};
    parseElement(text, GRAFT_DTYPE_COMPLEX64, element.data());
    return formatElement(GRAFT_DTYPE_COMPLEX64, element.data());
  };
  EXPECT_EQ(reprint("3"), "3+0j");
  EXPECT_EQ(reprint("-2j"), "0-2j");
  EXPECT_EQ(reprint("5e-1+2.5e+1j"), "0.5+25j");
  EXPECT_THROW(reprint("1+j"), std::runtime_error);
}

} // namespace graft::run
