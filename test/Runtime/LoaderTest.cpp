#include "Harness.h"

#include <filesystem>
#include <fstream>

namespace graft::test {

static std::string refusal(const std::string &file) {
  GraftModule *module = nullptr;
  Outcome outcome(
      graft_module_load_memory(file.data(), file.size(), nullptr, &module));
  EXPECT_EQ(outcome.code, GRAFT_ERROR_INVALID_MODULE);
  EXPECT_EQ(module, nullptr);
  return outcome.message;
}

TEST(Loader, KeepsWorkingAfterItsFileIsRemoved) {
  std::string path =
      testing::TempDir() + "graft-" + std::to_string(getpid()) + ".graft";
  std::ofstream(path, std::ios::binary) << Parts().pack();
  GraftModule *loaded = nullptr;
  Outcome outcome(graft_module_load_file(path.c_str(), nullptr, &loaded));
  std::filesystem::remove(path);
  ASSERT_EQ(outcome.message, "");
  Module module(loaded, graft_module_free);
  EXPECT_THAT(call(module, "aliases", {}, 0).getFloats(1), ElementsAre(10, 20));
  EXPECT_THAT(
      Outcome(graft_module_load_file(path.c_str(), nullptr, &loaded)).message,
      HasSubstr(path + "': No such file"));
}

TEST(Loader, KeepsEachModulesCodeApart) {
  std::vector<Module> modules;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    Parts parts;
    parts.code[parts.code.find("d:0")] = letter;
    modules.push_back(load(parts));
    EXPECT_EQ(graft_function_output(find(modules.back(), "aliases"), 3)->name,
              letter + std::string(":0"));
  }
}

TEST(Loader, RefusesForeignFiles) {
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
  EXPECT_THAT(refusal("node { name: 'x' }"), HasSubstr("not a Graft module"));
}

TEST(Loader, RefusesEveryTruncation) {
  std::string file = Parts().pack();
  for (size_t length = 1; length < file.size(); length += length / 16 + 1)
    EXPECT_THAT(refusal(file.substr(0, length)), HasSubstr("truncated"));
}

TEST(Loader, RefusesAChangeToAnySection) {
  std::string file = Parts().pack();
  for (size_t position :
       {size_t{20}, size_t{128}, file.size() / 2, file.size() - 1}) {
    std::string damaged = file;
    damaged[position] ^= 1;
    EXPECT_THAT(refusal(damaged), HasSubstr("checksum"));
  }
}

TEST(Loader, RefusesAnotherFormatVersion) {
  std::string file = Parts().pack();
  editHeader(file, [](GraftModuleHeader &h) { h.format_version = 99; });
  EXPECT_THAT(refusal(file), HasSubstr("format version 99"));
}

TEST(Loader, RefusesRangesOutOfBounds) {
  std::string file = Parts().pack();
  editHeader(file, [](GraftModuleHeader &h) { h.code.bytes = UINT64_MAX; });
  EXPECT_THAT(refusal(file), HasSubstr("code section is out of bounds"));

  Parts parts;
  parts.weights.pop_back();
  EXPECT_THAT(refusal(parts.pack()), HasSubstr("outside the weights"));
}

TEST(Loader, RefusesAnotherArchitecture) {
  Parts parts;
  parts.machine = "riscv64";
  EXPECT_THAT(refusal(parts.pack()), HasSubstr("compiled for riscv64"));
}

#if defined(__x86_64__)
TEST(Loader, NamesMissingFeaturesAndIgnoresUnknownOnes) {
  Parts parts;
  parts.machine += ",sse3,not-invented-yet";
  EXPECT_TRUE(load(parts));
  // No processor has both.
  parts.machine += ",xop,avx512f";
  EXPECT_THAT(refusal(parts.pack()),
              testing::ContainsRegex("lacks \\((xop|avx512f)"));
}
#endif

TEST(Loader, RefusesCodeThatIsNoLibrary) {
  Parts parts;
  parts.code = std::string(4096, 'x');
  EXPECT_THAT(refusal(parts.pack()), HasSubstr("code does not load"));
}

TEST(Loader, ChecksEverythingElseBeforeItTouchesTheCode) {
  // Any attempt to load this would be the error that is reported.
  Parts parts;
  parts.code = std::string(4096, 'x');
  std::string file = parts.pack(), damaged = file, newer = file;
  EXPECT_THAT(refusal(file + '\0'), HasSubstr("bytes instead of"));
  damaged.back() ^= 1;
  EXPECT_THAT(refusal(damaged), HasSubstr("weights section's checksum"));
  editHeader(newer, [](GraftModuleHeader &h) { ++h.format_version; });
  EXPECT_THAT(refusal(newer), HasSubstr("format version"));
#if defined(__x86_64__)
  parts.machine += ",xop,avx512f";
  EXPECT_THAT(refusal(parts.pack()), HasSubstr("CPU features"));
#endif
}

} // namespace graft::test
