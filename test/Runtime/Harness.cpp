#include "Harness.h"

#include <array>
#include <cstring>
#include <fstream>
#include <numeric>
#include <sys/utsname.h>
#include <sys/wait.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace graft::test {

Parts::Parts() {
  utsname system = {};
  uname(&system);
  machine = system.machine;
  std::ifstream program(GRAFT_TEST_PROGRAM, std::ios::binary);
  code.assign(std::istreambuf_iterator<char>(program), {});
  const std::array<float, 2> constant = {10, 20};
  weights.assign(64, '\0').append(
      reinterpret_cast<const char *>(constant.data()), sizeof(constant));
}

std::string Parts::pack() const {
  std::string file(sizeof(GraftModuleHeader), '\0');
  auto append = [&](const std::string &bytes) {
    file.append(-file.size() % GRAFT_SECTION_ALIGNMENT, '\0').append(bytes);
    return GraftSection{file.size() - bytes.size(), bytes.size(),
                        XXH3_64bits(bytes.data(), bytes.size())};
  };
  GraftModuleHeader header = {.format_version = GRAFT_FORMAT_VERSION,
                              .target = target,
                              .machine = append(machine),
                              .code = append(code),
                              .weights = append(weights)};
  std::memcpy(header.magic, GRAFT_MODULE_MAGIC, sizeof(header.magic));
  header.file_bytes = file.size();
  std::memcpy(file.data(), &header, sizeof(header));
  editHeader(file, [](GraftModuleHeader &) {});
  return file;
}

void editHeader(std::string &file, void (*edit)(GraftModuleHeader &)) {
  GraftModuleHeader header;
  std::memcpy(&header, file.data(), sizeof(header));
  edit(header);
  header.header_checksum =
      XXH3_64bits(&header, offsetof(GraftModuleHeader, header_checksum));
  std::memcpy(file.data(), &header, sizeof(header));
}

Outcome::Outcome(GraftError *error) {
  if (!error)
    return;
  code = graft_error_code(error);
  message = graft_error_message(error);
  graft_error_free(error);
}

Floats Outcome::getFloats(size_t index) const {
  if (code != 0)
    throw std::runtime_error(message);
  const GraftTensor &tensor = *graft_result_tensor(results[index].get());
  Floats floats(tensor.sizes[0]);
  if (GraftError *error =
          graft_result_read(results[index].get(), floats.data()))
    throw std::runtime_error(Outcome(error).message);
  return floats;
}

static void require(GraftError *error) {
  if (error)
    throw std::runtime_error(Outcome(error).message);
}

Module load(const Parts &parts, size_t threads, const size_t *device) {
  std::string file = parts.pack();
  GraftLoadOptions options = {sizeof(options), threads, device};
  GraftModule *module = nullptr;
  require(
      graft_module_load_memory(file.data(), file.size(), &options, &module));
  return {module, graft_module_free};
}

const GraftFunction *find(const Module &module, const char *name) {
  const GraftFunction *function = nullptr;
  require(graft_module_find_function(module.get(), name, &function));
  return function;
}

static Outcome callWith(GraftCallOptions options, const GraftFunction *function,
                        const std::vector<GraftTensor> &inputs) {
  std::vector<GraftResult *> results(graft_function_output_count(function));
  GraftStatistics statistics = {sizeof(statistics)};
  options.struct_size = sizeof(options);
  options.statistics = &statistics;
  Outcome outcome(graft_call(function, inputs.data(), inputs.size(),
                             results.data(), results.size(), &options));
  for (GraftResult *result : results)
    outcome.results.emplace_back(result, graft_result_free);
  outcome.statistics = statistics;
  return outcome;
}

Outcome callWith(GraftCallOptions options, const Module &module,
                 const char *name, const Floats &x, int64_t n) {
  int64_t length = std::ssize(x);
  return callWith(options, find(module, name),
                  {{GRAFT_DTYPE_FLOAT32, 1, &length, x.data()},
                   {GRAFT_DTYPE_INT64, 0, nullptr, &n}});
}

Outcome call(const GraftFunction *function,
             const std::vector<GraftTensor> &inputs,
             const GraftCancelFlag *cancel) {
  return callWith({.cancel = cancel}, function, inputs);
}

Outcome call(const Module &module, const char *name, const Floats &x, int64_t n,
             const GraftCancelFlag *cancel) {
  return callWith({.cancel = cancel}, module, name, x, n);
}

Floats iota(size_t length) {
  Floats values(length);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

bool succeedsInChild(const std::function<bool()> &body) {
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

} // namespace graft::test
