#include "Files.h"

#include "Failure.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

namespace graft::run {

std::vector<char> readFile(const std::string &path) {
  auto close = [](FILE *file) { std::fclose(file); };
  std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file)
    fail(std::strerror(errno));
  std::error_code sizeUnknown;
  uintmax_t expected = std::filesystem::file_size(path, sizeUnknown);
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

} // namespace graft::run
