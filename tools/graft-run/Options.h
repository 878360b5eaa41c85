// graft-run's command line.

#ifndef GRAFT_RUN_OPTIONS_H
#define GRAFT_RUN_OPTIONS_H

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace graft::run {

struct Options {
  std::string module;
  std::optional<std::string> function;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> records;
  std::optional<size_t> batchSize;
  std::optional<size_t> maxRecordBytes;
  bool skipDamaged = false;
  size_t threads = 0;
  std::optional<size_t> device;
  std::optional<size_t> seed;
  bool describe = false;
  bool benchmark = false;
  bool profile = false;
  bool listDevices = false;
  bool help = false;
};

extern const char *const usage;

Options parseOptions(std::span<char *const> arguments);

} // namespace graft::run

#endif // GRAFT_RUN_OPTIONS_H
