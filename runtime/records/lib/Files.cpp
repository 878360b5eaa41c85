#include "graft/records/Files.h"

#include "graft/records/Error.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <glob.h>
#include <iomanip>
#include <unordered_set>

namespace fs = std::filesystem;

namespace graft::records {

using Paths = std::vector<std::string>;

/// Nothing if `pattern` is not NAME@COUNT, with or without a suffix.
static Paths findShards(const std::string &pattern) {
  size_t at = pattern.rfind('@');
  if (at == std::string::npos)
    return {};
  unsigned count = 0;
  const char *suffix = std::from_chars(pattern.data() + at + 1,
                                       pattern.data() + pattern.size(), count)
                           .ptr;
  Paths paths;
  if ((*suffix && *suffix != '.') || pattern.find('/', at) != std::string::npos)
    return paths;
  for (unsigned index = 0; index < count; ++index) {
    std::ostringstream path;
    path << pattern.substr(0, at) << std::setfill('0') << '-' << std::setw(5)
         << index << "-of-" << std::setw(5) << count << suffix;
    if (std::error_code ignored; !fs::exists(path.str(), ignored))
      fail(Error::Usage, "'", pattern, "' lacks the shard '", path.str(), "'");
    paths.push_back(path.str());
  }
  return paths;
}

static Paths findMatches(const std::string &pattern) {
  glob_t found = {};
  std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  auto stopsSearch = [](const char *, int error) -> int {
    return error != ENOENT && error != ENOTDIR;
  };
  int status =
      glob(pattern.c_str(), GLOB_BRACE | GLOB_MARK | GLOB_NOSORT | GLOB_TILDE,
           stopsSearch, &found);
  if (status != 0 && status != GLOB_NOMATCH)
    failWithErrno("search the folders of", pattern);
  Paths paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::erase_if(paths, [](auto &path) { return path.ends_with('/'); });
  std::ranges::sort(paths);
  return paths;
}

static Paths expand(const std::string &pattern) {
  std::error_code ignored;
  fs::file_status status = fs::status(pattern, ignored);
  if (fs::is_directory(status))
    fail(Error::Usage, "'", pattern, "' is a folder; name its files, as in '",
         (fs::path(pattern) / "*").string(), "'");
  if (fs::exists(status))
    return {pattern};
  Paths paths = findMatches(pattern);
  if (paths.empty())
    paths = findShards(pattern);
  if (paths.empty())
    fail(Error::Usage, "no file matches '", pattern, "'");
  return paths;
}

Paths findFiles(std::span<const std::string> patterns) {
  if (patterns.empty())
    fail(Error::Usage, "no files were named");
  Paths paths;
  std::unordered_set<std::string> seen;
  for (const std::string &pattern : patterns)
    for (std::string &path : expand(pattern))
      if (seen.insert(fs::absolute(path).lexically_normal()).second)
        paths.push_back(std::move(path));
  return paths;
}

} // namespace graft::records
