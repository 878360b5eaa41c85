// A loaded module: what all its calls share.

#ifndef GRAFT_RUNTIME_MODULE_H
#define GRAFT_RUNTIME_MODULE_H

#include "Function.h"
#include "ModuleFile.h"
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
  std::span<const GraftTensor> inputs;
  /// All null at first. The caller frees what a failed call leaves here.
  std::span<Result *> results;
  /// Non-zero to cancel the call.
  const int64_t *cancelled;
  GraftStatistics statistics = {};
};

class Module {
public:
  Module(ModuleFile contents, const GraftLoadOptions &options);
  ~Module();

  const ModuleFile &getFile() const { return file; }
  size_t getThreads() const { return threads; }
  std::span<const Bytes> getConstants() const { return constants; }
  std::span<const Function> getFunctions() const { return functions; }
  const std::shared_ptr<ResultPool> &getResultPool() const { return results; }
  RandomStreams &getRandomStreams() const { return randomStreams; }
  const Variables &getVariables() const { return variables; }

  /// A null `name` asks for the only function. Throws if there is none.
  const Function &findFunction(const char *name) const;

  /// Opens the device on first use. Returns null for a CPU module.
  vulkan::Program *openDevice();

  void call(const Function &function, Call &call);
  void resetVariables() { variables.reset(); }

private:
  void run(const Function &function, Call &call);
  void runWithVariables(const Function &function, Call &call);
  std::unique_ptr<Context> takeContext();
  void returnContext(std::unique_ptr<Context> context);

  ModuleFile file;
  size_t threads;
  std::optional<size_t> deviceNumber;
  SharedObject code;
  const GraftProgram &program;
  std::vector<Bytes> constants;
  Variables variables;
  std::vector<Function> functions;
  std::shared_ptr<ResultPool> results = std::make_shared<ResultPool>();
  mutable RandomStreams randomStreams;

  std::mutex deviceMutex;
  std::unique_ptr<vulkan::Program> deviceProgram;
  /// As many as have run at once. Guarded by the pool mutex.
  std::vector<std::unique_ptr<Context>> idleContexts;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_MODULE_H
