#include "Machine.h"

#include "Error.h"
#include "Sanitizer.h"
#include "graft/module_format.h"

#include <algorithm>
#include <array>

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

namespace graft::runtime {
namespace {

#if defined(__x86_64__)

constexpr std::string_view architecture = "x86_64";

enum Register : uint8_t { EAX, EBX, ECX, EDX };

// The bits of XCR0 that say that the system saves these registers.
constexpr unsigned ymmState = 0x6, zmmState = 0xe6, tileState = 0x60000;

struct Feature {
  std::string_view name;
  unsigned leaf, subleaf;
  Register word;
  unsigned bit;
  unsigned state = 0;
};

constexpr auto features = std::to_array<Feature>({
    {"sse3", 1, 0, ECX, 0},
    {"pclmul", 1, 0, ECX, 1},
    {"ssse3", 1, 0, ECX, 9},
    {"fma", 1, 0, ECX, 12, ymmState},
    {"cx16", 1, 0, ECX, 13},
    {"sse4.1", 1, 0, ECX, 19},
    {"sse4.2", 1, 0, ECX, 20},
    {"crc32", 1, 0, ECX, 20},
    {"movbe", 1, 0, ECX, 22},
    {"popcnt", 1, 0, ECX, 23},
    {"avx", 1, 0, ECX, 28, ymmState},
    {"f16c", 1, 0, ECX, 29, ymmState},
    {"bmi", 7, 0, EBX, 3},
    {"avx2", 7, 0, EBX, 5, ymmState},
    {"bmi2", 7, 0, EBX, 8},
    {"avx512f", 7, 0, EBX, 16, zmmState},
    {"avx512dq", 7, 0, EBX, 17, zmmState},
    {"adx", 7, 0, EBX, 19},
    {"avx512ifma", 7, 0, EBX, 21, zmmState},
    {"avx512cd", 7, 0, EBX, 28, zmmState},
    {"avx512bw", 7, 0, EBX, 30, zmmState},
    {"avx512vl", 7, 0, EBX, 31, zmmState},
    {"avx512vbmi", 7, 0, ECX, 1, zmmState},
    {"avx512vbmi2", 7, 0, ECX, 6, zmmState},
    {"gfni", 7, 0, ECX, 8},
    {"vpclmulqdq", 7, 0, ECX, 10, ymmState},
    {"avx512vnni", 7, 0, ECX, 11, zmmState},
    {"avx512bitalg", 7, 0, ECX, 12, zmmState},
    {"avx512vpopcntdq", 7, 0, ECX, 14, zmmState},
    {"avx512vp2intersect", 7, 0, EDX, 8, zmmState},
    {"amx-bf16", 7, 0, EDX, 22, tileState},
    {"avx512fp16", 7, 0, EDX, 23, zmmState},
    {"amx-tile", 7, 0, EDX, 24, tileState},
    {"amx-int8", 7, 0, EDX, 25, tileState},
    {"avxvnni", 7, 1, EAX, 4, ymmState},
    {"avx512bf16", 7, 1, EAX, 5, zmmState},
    {"avxifma", 7, 1, EAX, 23, ymmState},
    {"avxvnniint8", 7, 1, EDX, 4, ymmState},
    {"avxneconvert", 7, 1, EDX, 5, ymmState},
    {"avxvnniint16", 7, 1, EDX, 10, ymmState},
    {"avx10.1", 7, 1, EDX, 19, zmmState},
    {"egpr", 7, 1, EDX, 21},
    {"sahf", 0x80000001, 0, ECX, 0},
    {"lzcnt", 0x80000001, 0, ECX, 5},
    {"sse4a", 0x80000001, 0, ECX, 6},
    {"xop", 0x80000001, 0, ECX, 11, ymmState},
    {"fma4", 0x80000001, 0, ECX, 16, ymmState},
    {"tbm", 0x80000001, 0, ECX, 21},
});

bool testBit(unsigned leaf, unsigned subleaf, Register word, unsigned bit) {
  std::array<unsigned, 4> words = {};
  return __get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX],
                           &words[EDX]) &&
         (words[word] >> bit & 1);
}

unsigned getSavedState() {
  unsigned low = 0, high = 0;
  if (testBit(1, 0, ECX, /*OSXSAVE*/ 27))
    asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

bool isPresent(const Feature &feature) {
  static const unsigned saved = getSavedState();
  return (saved & feature.state) == feature.state &&
         testBit(feature.leaf, feature.subleaf, feature.word, feature.bit);
}

#else

constexpr std::string_view architecture = "aarch64";

struct Feature {
  std::string_view name;
  unsigned long word;
  unsigned bit;
};

constexpr auto features = std::to_array<Feature>({
    {"neon", AT_HWCAP, 1},
    {"crc", AT_HWCAP, 7},
    {"lse", AT_HWCAP, 8},
    {"fullfp16", AT_HWCAP, 10},
    {"rdm", AT_HWCAP, 12},
    {"complxnum", AT_HWCAP, 14},
    {"rcpc", AT_HWCAP, 15},
    {"sha3", AT_HWCAP, 17},
    {"dotprod", AT_HWCAP, 20},
    {"sve", AT_HWCAP, 22},
    {"fp16fml", AT_HWCAP, 23},
    {"sve2", AT_HWCAP2, 1},
    {"i8mm", AT_HWCAP2, 13},
    {"bf16", AT_HWCAP2, 14},
    {"sme", AT_HWCAP2, 23},
});

bool isPresent(const Feature &feature) {
  return getauxval(feature.word) >> feature.bit & 1;
}

#endif

std::string_view takeName(std::string_view &list) {
  std::string_view name = list.substr(0, list.find(','));
  list.remove_prefix(std::min(name.size() + 1, list.size()));
  return name;
}

} // namespace

void checkMachine(std::string_view machine) {
  std::string_view wanted = takeName(machine);
  if (wanted != architecture)
    throw Error(GRAFT_ERROR_INVALID_MODULE, "it was compiled for ", wanted,
                ", but this machine is ", architecture,
                "; compile it again with a --triple for this machine");

  std::string missing;
  while (!machine.empty()) {
    std::string_view name = takeName(machine);
    if (name == GRAFT_FEATURE_ADDRESS_SANITIZER && !hasAddressSanitizer())
      throw Error(GRAFT_ERROR_INVALID_MODULE,
                  "it was compiled with --sanitize=address, and this process "
                  "lacks AddressSanitizer; run it with LD_PRELOAD=$(clang "
                  "-print-file-name=libclang_rt.asan-",
                  architecture, ".so)");
    for (const Feature &feature : features)
      if (feature.name == name && !isPresent(feature))
        missing.append(missing.empty() ? "" : ", ").append(name);
  }
  if (!missing.empty())
    throw Error(GRAFT_ERROR_INVALID_MODULE,
                "it needs CPU features that this machine lacks (", missing,
                "); compile it again here, or with an older --cpu");
}

} // namespace graft::runtime
