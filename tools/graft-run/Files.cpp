#include "Files.h"

#include "Failure.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <set>

namespace fs = std::filesystem;

namespace graft::run {

std::vector<char> readFile(const std::string &path) {
  auto close = [](FILE *file) { std::fclose(file); };
  std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file)
    fail(std::strerror(errno));
  std::error_code sizeUnknown;
  uintmax_t expected = fs::file_size(path, sizeUnknown);
  std::vector<char> contents(sizeUnknown ? 4096 : expected + 1);
  size_t filled = 0;
  while (true) {
    filled +=
        std::fread(&contents[filled], 1, contents.size() - filled, file.get());
    if (std::ferror(file.get()))
      fail(std::strerror(errno));
    if (std::feof(file.get()))
      break;
    contents.resize(2 * contents.size());
  }
  contents.resize(filled);
  return contents;
}

void checkOutputs(const Options &options,
                  std::span<const std::string> records) {
  std::set<fs::path> taken;
  auto isNew = [&](const std::string &path) {
    std::error_code unresolved;
    fs::path real = fs::weakly_canonical(fs::absolute(path), unresolved);
    return unresolved || fs::is_character_file(real, unresolved) ||
           taken.insert(real).second;
  };
  for (const std::string &path : records)
    isNew(path);
  isNew(options.module);
  for (const std::string &path : options.outputs)
    if (!isNew(path))
      fail("--output=", path, " would replace ",
           records.empty() ? "" : "the records, ",
           "the module or another output; choose another name");
}

} // namespace graft::run
