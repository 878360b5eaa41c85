#include "Files.h"

#include "Failure.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <unistd.h>

namespace fs = std::filesystem;

namespace graft::run {
namespace {

struct CloseFile {
  void operator()(FILE *file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, CloseFile>;

/// Files that are written beside their destinations. While any exists, signals
/// that would end the process and leave it behind are held back.
class Drafts {
public:
  Drafts() {
    sigset_t held;
    sigemptyset(&held);
    for (int number : {SIGINT, SIGTERM, SIGHUP})
      sigaddset(&held, number);
    pthread_sigmask(SIG_BLOCK, &held, &savedMask);
  }

  ~Drafts() {
    for (const auto &[draft, destination] : paths)
      std::remove(draft.c_str());
    pthread_sigmask(SIG_SETMASK, &savedMask, nullptr);
  }

  /// Returns where to write what `commit` moves to `destination`.
  fs::path add(const fs::path &destination) {
    std::string name = ".graft-run-" + std::to_string(getpid()) + "-" +
                       std::to_string(paths.size());
    return paths.emplace_back(destination.parent_path() / name, destination)
        .first;
  }

  void commit() {
    for (const auto &[draft, destination] : paths)
      if (std::rename(draft.c_str(), destination.c_str()) != 0)
        fail("cannot write '", destination.string(),
             "': ", std::strerror(errno));
  }

private:
  sigset_t savedMask = {};
  std::vector<std::pair<fs::path, fs::path>> paths;
};

} // namespace

std::vector<char> readFile(const std::string &path) {
  File file(std::fopen(path.c_str(), "rb"));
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

static void write(const OutputFile &output, const fs::path &path) {
  File file(std::fopen(path.c_str(), "wb"));
  auto put = [&](std::string_view bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file.get()) ==
           bytes.size();
  };
  if (!file || !put(output.header) || !put(output.body) ||
      std::fclose(file.release()) != 0)
    fail("cannot write '", output.path, "': ", std::strerror(errno));
}

/// Pipes and devices, such as /dev/null, cannot be replaced.
static bool isReplaceable(const fs::path &path) {
  std::error_code ignored;
  fs::file_status status = fs::status(path, ignored);
  return !fs::exists(status) || fs::is_regular_file(status);
}

static fs::path followLinks(const fs::path &path) {
  std::error_code error;
  fs::path target = fs::canonical(path, error);
  return error ? path : target;
}

void writeFiles(std::span<const OutputFile> files) {
  for (const OutputFile &file : files)
    if (!isReplaceable(file.path))
      write(file, file.path);
  Drafts drafts;
  for (const OutputFile &file : files)
    if (isReplaceable(file.path))
      write(file, drafts.add(followLinks(file.path)));
  drafts.commit();
}

} // namespace graft::run
