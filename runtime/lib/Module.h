// A loaded module: what all its calls share.

#ifndef GRAFT_RUNTIME_MODULE_H
#define GRAFT_RUNTIME_MODULE_H

#include "Function.h"
#include "ModuleFile.h"
#include "Profiler.h"
#include "RandomStreams.h"
#include "Result.h"
#include "SharedObject.h"
#include "Variables.h"

#include <mutex>

namespace graft::runtime {
namespace vulkan {
class Program;
} // namespace vulkan

class Context;

/// Everything that passes between a caller and one call.
struct Call {
  const Value *getValue(size_t input) const {
    return values.empty() ? nullptr : values[input];
  }
  const GraftTensor &getTensor(size_t input) const {
    return getValue(input) ? values[input]->tensor : inputs[input];
  }

  std::span<const GraftTensor> inputs;
  /// All null at first. The caller frees what a failed call leaves here.
  std::span<Result *> results;
  /// Non-zero to cancel the call.
  const int64_t *cancelled;
  /// Empty, or for each input null or a value that stands in for it.
  std::span<const Value *const> values = {};
  /// Whether the outputs may stay on the device, as variables do.
  bool keepsOnDevice = false;
  Profiler profiler = {};
  GraftStatistics statistics = {};
};

class Module {
public:
  Module(ModuleFile contents, const GraftLoadOptions &options);
  ~Module();

  const ModuleFile &getFile() const { return file; }
  size_t getThreads() const { return threads; }
  std::span<const Bytes> getConstants() const {
    return std::span(weights).first(program.constant_count);
  }
  std::span<const Function> getFunctions() const { return functions; }
  const std::shared_ptr<ResultPool> &getResultPool() const { return results; }
  RandomStreams &getRandomStreams() const { return randomStreams; }
  const Variables &getVariables() const { return variables; }

  /// A null `name` asks for the only function. Throws if there is none.
  const Function &findFunction(const char *name) const;

  /// Opens the device on first use, and again after it was lost. Returns null
  /// for a CPU module.
  std::shared_ptr<vulkan::Program> openDevice();

  void call(const Function &function, Call &call);
  void resetVariables() { variables.reset(); }

private:
  void run(const Function &function, Call &call);
  void runWithVariables(const Function &function, Call &call);
  std::unique_ptr<Context> takeIdleContext();
  std::unique_ptr<Context> takeContext();
  void returnContext(std::unique_ptr<Context> context);

  ModuleFile file;
  size_t threads;
  std::optional<size_t> deviceNumber;
  SharedObject code;
  const GraftProgram &program;
  /// The constants, then the saved values of the variables.
  std::vector<Bytes> weights;
  Variables variables;
  std::vector<Function> functions;
  std::shared_ptr<ResultPool> results = std::make_shared<ResultPool>();
  mutable RandomStreams randomStreams;

  std::mutex deviceMutex;
  std::shared_ptr<vulkan::Program> deviceProgram;
  /// As many as have run at once. Guarded by the pool mutex.
  std::vector<std::unique_ptr<Context>> idleContexts;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_MODULE_H
