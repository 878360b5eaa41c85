#include "Vulkan/PipelineCache.h"

#include "FileDescriptor.h"

#include <algorithm>
#include <cstdlib>
#include <fcntl.h>
#include <sys/stat.h>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace graft::runtime::vulkan {

namespace fs = std::filesystem;

/// Past this, the files that were used longest ago are removed.
static constexpr uint64_t mostFolderBytes = uint64_t{256} << 20;
static constexpr std::string_view prefix = "graft-pipelines-";

/// Empty if the cache is off.
static fs::path findFolder() {
  if (const char *chosen = secure_getenv("GRAFT_CACHE_DIR"))
    return chosen;
  if (const char *base = secure_getenv("XDG_CACHE_HOME"); base && *base == '/')
    return fs::path(base) / "graft";
  if (const char *home = secure_getenv("HOME"); home && *home == '/')
    return fs::path(home) / ".cache" / "graft";
  return {};
}

static std::string getFileName(const VkPhysicalDeviceProperties &device,
                               std::span<const GraftShader> shaders) {
  uint64_t hash = XXH3_64bits(device.pipelineCacheUUID, VK_UUID_SIZE);
  for (uint32_t id : {device.vendorID, device.deviceID, device.driverVersion})
    hash = XXH3_64bits_withSeed(&id, sizeof(id), hash);
  for (const GraftShader &shader : shaders)
    hash = XXH3_64bits_withSeed(shader.code, shader.code_bytes, hash);
  return std::string(prefix) + std::to_string(hash);
}

/// A file is the driver's data and then its checksum, since drivers may crash
/// on data that is damaged. Returns nothing unless the two agree.
static std::string readChecked(const fs::path &path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status = {};
  uint64_t checksum = 0;
  // The data is code for the device, so another user's is not trusted.
  if (fstat(file.number, &status) != 0 || status.st_uid != geteuid() ||
      std::cmp_less(status.st_size, sizeof(checksum)) ||
      std::cmp_greater(status.st_size, mostFolderBytes))
    return {};
  std::string data(status.st_size - sizeof(checksum), '\0');
  if (read(file.number, data.data(), data.size()) != std::ssize(data) ||
      read(file.number, &checksum, sizeof(checksum)) != sizeof(checksum) ||
      checksum != XXH3_64bits(data.data(), data.size()))
    return {};
  futimens(file.number, nullptr);
  return data;
}

/// Of writers that race, the last one's file stays.
static void writeChecked(const fs::path &path, std::string data) {
  uint64_t checksum = XXH3_64bits(data.data(), data.size());
  data.append(reinterpret_cast<const char *>(&checksum), sizeof(checksum));
  fs::create_directories(path.parent_path());
  std::string draft = path.string() + ".XXXXXX";
  FileDescriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (file.number >= 0 &&
      (write(file.number, data.data(), data.size()) != std::ssize(data) ||
       rename(draft.c_str(), path.c_str()) != 0))
    unlink(draft.c_str());
}

static void prune(const fs::path &folder) {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> files;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder))
    if (entry.path().filename().string().starts_with(prefix) &&
        entry.is_regular_file())
      files.emplace_back(entry.last_write_time(), entry.file_size(), entry);
  std::ranges::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto &[time, bytes, path] : files)
    if ((total += bytes) > mostFolderBytes)
      fs::remove(path);
}

PipelineCache::PipelineCache(const Device &device,
                             std::span<const GraftShader> shaders)
    : device(device), cache(device), path(findFolder()) {
  if (path.empty())
    return;
  path /= getFileName(device.getPhysical().properties, shaders);
  std::string data = readChecked(path);
  VkPipelineCacheCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
      .initialDataSize = data.size(),
      .pInitialData = data.data()};
  cache.create(device.vkCreatePipelineCache, info, "create a pipeline cache");
  savedBytes = std::max(savedBytes, data.size());
}

void PipelineCache::save() noexcept {
  auto getData = [&](size_t &bytes, void *data) {
    return device.vkGetPipelineCacheData(device.getHandle(), cache.get(),
                                         &bytes, data) == VK_SUCCESS;
  };
  size_t bytes = 0;
  if (!cache.get() || !getData(bytes, nullptr) || bytes <= savedBytes)
    return;
  savedBytes = bytes;
  try {
    std::string data(bytes, '\0');
    if (!getData(bytes, data.data()))
      return;
    data.resize(bytes);
    writeChecked(path, std::move(data));
    prune(path.parent_path());
  } catch (const std::exception &) {
    return;
  }
}

} // namespace graft::runtime::vulkan
