#include "Run.h"

#include "Failure.h"
#include "Files.h"
#include "Inputs.h"
#include "Npy.h"
#include "OutputFile.h"
#include "Print.h"
#include "Profile.h"
#include "Records.h"

#include <algorithm>
#include <chrono>
#include <list>

using namespace std::chrono_literals;

namespace graft::run {
namespace {

using Module = std::unique_ptr<GraftModule, decltype(&graft_module_free)>;

/// A function with its inputs, and the outcome of its last call.
class Caller {
public:
  Caller(const GraftFunction *function, std::span<const Array> arrays)
      : function(function), results(graft_function_output_count(function)) {
    for (const Array &array : arrays)
      inputs.push_back(array.view());
  }
  ~Caller() { freeResults(); }
  Caller(const Caller &) = delete;
  Caller &operator=(const Caller &) = delete;

  void call(Profile *profile = nullptr) {
    freeResults();
    GraftCallOptions options = {sizeof(options), nullptr, &statistics};
    if (profile)
      profile->listenTo(options);
    check(graft_call(function, inputs.data(), inputs.size(), results.data(),
                     results.size(), &options));
  }

  const GraftTensor &getResult(size_t index) const {
    return *graft_result_tensor(results[index]);
  }
  const GraftStatistics &getStatistics() const { return statistics; }

private:
  void freeResults() { std::ranges::for_each(results, graft_result_free); }

  const GraftFunction *function;
  std::vector<GraftTensor> inputs;
  std::vector<GraftResult *> results;
  GraftStatistics statistics = {.struct_size = sizeof(GraftStatistics)};
};

} // namespace

static Module load(const Options &options) {
  GraftLoadOptions loadOptions = {sizeof(loadOptions), options.threads,
                                  options.device ? &*options.device : nullptr};
  GraftModule *module = nullptr;
  check(graft_module_load_file(options.module.c_str(), &loadOptions, &module));
  if (options.seed)
    graft_module_seed(module, *options.seed);
  return {module, graft_module_free};
}

/// Replaces no file until all have been written.
static void writeResults(const Caller &caller,
                         std::span<const std::string> paths) {
  std::list<OutputFile> files;
  for (const std::string &path : paths) {
    const GraftTensor &tensor = caller.getResult(files.size());
    OutputFile &file = files.emplace_back(path);
    file.append(makeNpyHeader(tensor));
    file.append({static_cast<const char *>(tensor.data), countBytes(tensor)});
    file.flush();
  }
  std::ranges::for_each(files, &OutputFile::commit);
}

static void benchmark(Caller &caller) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t leastCalls = 3, mostCalls = 1'000'000;
  std::vector<std::chrono::duration<double>> times;
  Clock::time_point deadline = Clock::now() + 1s;
  while (times.size() < leastCalls ||
         (times.size() < mostCalls && Clock::now() < deadline)) {
    Clock::time_point start = Clock::now();
    caller.call();
    times.emplace_back(Clock::now() - start);
  }
  std::ranges::sort(times);
  printTime(times[times.size() / 2].count(), times.size());
}

void runModule(const Options &options) {
  Module module = load(options);
  if (options.describe) {
    printDescription(module.get());
    return;
  }

  const GraftFunction *function = nullptr;
  check(graft_module_find_function(
      module.get(), options.function ? options.function->c_str() : nullptr,
      &function));
  if (!options.records.empty())
    return runOnRecords(function, options);
  size_t outputCount = graft_function_output_count(function);
  if (!options.outputs.empty() && options.outputs.size() != outputCount)
    fail("the function has ", outputCount,
         outputCount == 1 ? " output" : " outputs", ", but --output names ",
         options.outputs.size(), "; give it once for each, or not at all");
  checkOutputs(options, {});
  std::vector<Array> inputs = readInputs(function, options.inputs);
  const char *device = nullptr;
  check(graft_module_open_device(module.get(), &device));

  Caller caller(function, inputs);
  caller.call();
  if (options.outputs.empty())
    for (size_t index = 0; index < outputCount; ++index)
      printTensor(graft_function_output(function, index)->name,
                  caller.getResult(index));
  else
    writeResults(caller, options.outputs);

  if (options.benchmark)
    benchmark(caller);
  if (options.profile) {
    // A call of its own is warm, and leaves the others at full speed.
    Profile profile;
    caller.call(&profile);
    profile.print(device, graft_module_threads(module.get()),
                  caller.getStatistics());
  }
}

} // namespace graft::run
