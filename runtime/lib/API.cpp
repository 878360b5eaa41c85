// graft/runtime.h, over the runtime's classes.

#include "graft/runtime.h"

#include "Error.h"
#include "Module.h"
#include "Vulkan/Program.h"

#include <atomic>
#include <cstring>
#include <utility>

using namespace graft::runtime;

struct GraftError {
  GraftErrorCode code;
  std::string message;
};

struct GraftModule : Module {
  using Module::Module;
};

struct GraftCancelFlag {
  int64_t value = 0;
};

static const GraftFunction *wrap(const Function *function) {
  return reinterpret_cast<const GraftFunction *>(function);
}

static const Function &unwrap(const GraftFunction *function) {
  return *reinterpret_cast<const Function *>(function);
}

static const Result &unwrap(const GraftResult *result) {
  return *reinterpret_cast<const Result *>(result);
}

template <typename Range>
static auto *getOrNull(const Range &range, size_t index) {
  return index < range.size() ? &range[index] : nullptr;
}

/// Reads a struct that the caller may know in an older, shorter form.
template <typename Options>
static Options readOptions(const Options *given) {
  Options options = {};
  if (!given)
    return options;
  if (given->struct_size == 0)
    throw Error(GRAFT_ERROR_INVALID_ARGUMENT,
                "set struct_size in the options to their sizeof");
  std::memcpy(&options, given, std::min(given->struct_size, sizeof(Options)));
  return options;
}

static void writeStatistics(GraftStatistics statistics,
                            GraftStatistics *destination) {
  if (!destination)
    return;
  statistics.struct_size = destination->struct_size;
  std::memcpy(destination, &statistics,
              std::min(destination->struct_size, sizeof(statistics)));
}

//===----------------------------------------------------------------------===//
// Errors
//===----------------------------------------------------------------------===//

/// Reporting this one allocates nothing.
static GraftError *getOutOfMemory() noexcept {
  static GraftError error = {GRAFT_ERROR_OUT_OF_MEMORY, "out of memory"};
  return &error;
}

/// Runs `action`, and returns what it throws as a value.
template <typename Action>
static GraftError *guard(Action action) noexcept {
  try {
    try {
      action();
      return nullptr;
    } catch (const Error &error) {
      return new GraftError{error.getCode(), error.what()};
    } catch (const std::runtime_error &error) {
      return new GraftError{GRAFT_ERROR_INTERNAL, error.what()};
    }
  } catch (...) {
    // All that is left is std::bad_alloc and std::length_error.
    return getOutOfMemory();
  }
}

GraftErrorCode graft_error_code(const GraftError *error) { return error->code; }

const char *graft_error_message(const GraftError *error) {
  return error->message.c_str();
}

void graft_error_free(GraftError *error) {
  if (error != getOutOfMemory())
    delete error;
}

//===----------------------------------------------------------------------===//
// Devices and modules
//===----------------------------------------------------------------------===//

GraftError *graft_find_device(size_t number, const GraftDevice **device) {
  *device = nullptr;
  return guard([&] {
    if (const auto *physical = getOrNull(vulkan::listDevices(), number))
      *device = &physical->description;
  });
}

GraftError *graft_module_load_file(const char *path,
                                   const GraftLoadOptions *options,
                                   GraftModule **module) {
  *module = nullptr;
  return guard([&] {
    try {
      *module = new GraftModule(ModuleFile::map(path), readOptions(options));
    } catch (const Error &error) {
      throw Error(error.getCode(), "cannot load '", path, "': ", error.what());
    }
  });
}

GraftError *graft_module_load_memory(const void *data, size_t bytes,
                                     const GraftLoadOptions *options,
                                     GraftModule **module) {
  *module = nullptr;
  return guard([&] {
    try {
      Bytes contents(static_cast<const std::byte *>(data), bytes);
      *module =
          new GraftModule(ModuleFile::copy(contents), readOptions(options));
    } catch (const Error &error) {
      throw Error(error.getCode(), "cannot load the module: ", error.what());
    }
  });
}

void graft_module_free(GraftModule *module) { delete module; }

void graft_module_seed(GraftModule *module, uint64_t seed) {
  module->getRandomStreams().restart(seed);
}

GraftTarget graft_module_target(const GraftModule *module) {
  return module->getFile().targetsVulkan() ? GRAFT_TARGET_VULKAN
                                           : GRAFT_TARGET_CPU;
}

size_t graft_module_threads(const GraftModule *module) {
  return module->getThreads();
}

const void *graft_module_contents(const GraftModule *module, size_t *bytes) {
  Bytes contents = module->getFile().getContents();
  *bytes = contents.size();
  return contents.data();
}

GraftError *graft_module_open_device(GraftModule *module, const char **name) {
  return guard([&] {
    std::shared_ptr<vulkan::Program> program = module->openDevice();
    if (name)
      *name = program ? program->getDevice()->getName() : "cpu";
  });
}

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

size_t graft_module_variable_count(const GraftModule *module) {
  return module->getVariables().getSpecs().size();
}

const GraftTensorSpec *graft_module_variable(const GraftModule *module,
                                             size_t index) {
  return getOrNull(module->getVariables().getSpecs(), index);
}

GraftError *graft_module_reset_variables(GraftModule *module) {
  return guard([&] { module->resetVariables(); });
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

size_t graft_module_function_count(const GraftModule *module) {
  return module->getFunctions().size();
}

const GraftFunction *graft_module_function(const GraftModule *module,
                                           size_t index) {
  return wrap(getOrNull(module->getFunctions(), index));
}

GraftError *graft_module_find_function(const GraftModule *module,
                                       const char *name,
                                       const GraftFunction **function) {
  *function = nullptr;
  return guard([&] { *function = wrap(&module->findFunction(name)); });
}

const char *graft_function_name(const GraftFunction *function) {
  return unwrap(function).name;
}

size_t graft_function_input_count(const GraftFunction *function) {
  return unwrap(function).inputs.size();
}

size_t graft_function_output_count(const GraftFunction *function) {
  return unwrap(function).outputs.size();
}

const GraftTensorSpec *graft_function_input(const GraftFunction *function,
                                            size_t index) {
  return getOrNull(unwrap(function).inputs, index);
}

const GraftTensorSpec *graft_function_output(const GraftFunction *function,
                                             size_t index) {
  return getOrNull(unwrap(function).outputs, index);
}

const GraftFeature *graft_function_feature(const GraftFunction *function,
                                           size_t index) {
  return getOrNull(unwrap(function).features, index);
}

GraftError *graft_function_find_input(const GraftFunction *function,
                                      const char *name, size_t *index) {
  return guard([&] { *index = unwrap(function).findInput(name); });
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

GraftCancelFlag *graft_cancel_flag_create() {
  return new (std::nothrow) GraftCancelFlag;
}

void graft_cancel_flag_set(GraftCancelFlag *flag) {
  std::atomic_ref(flag->value).store(1, std::memory_order_relaxed);
}

void graft_cancel_flag_clear(GraftCancelFlag *flag) {
  std::atomic_ref(flag->value).store(0, std::memory_order_relaxed);
}

void graft_cancel_flag_free(GraftCancelFlag *flag) { delete flag; }

GraftError *graft_call(const GraftFunction *function, const GraftTensor *inputs,
                       size_t input_count, GraftResult **results,
                       size_t result_count, const GraftCallOptions *options) {
  static constexpr GraftCancelFlag never;
  std::fill_n(results, result_count, nullptr);
  Call call = {{inputs, input_count},
               {reinterpret_cast<Result **>(results), result_count},
               &never.value};
  GraftCallOptions chosen = {};
  GraftError *error = guard([&] {
    chosen = readOptions(options);
    if (chosen.cancel)
      call.cancelled = &chosen.cancel->value;
    call.keepsOnDevice = chosen.keep_on_device;
    call.profiler = {chosen.profiler, chosen.profiler_data};
    std::vector<const Value *> values;
    if (chosen.input_results)
      for (const GraftResult *result :
           std::span(chosen.input_results, input_count))
        values.push_back(result ? &unwrap(result).getValue() : nullptr);
    call.values = values;
    unwrap(function).module->call(unwrap(function), call);
  });
  writeStatistics(call.statistics, chosen.statistics);
  if (error)
    for (Result *&result : call.results)
      delete std::exchange(result, nullptr);
  return error;
}

const GraftTensor *graft_result_tensor(const GraftResult *result) {
  return &unwrap(result).getValue().tensor;
}

void *graft_result_mutable_data(GraftResult *result) {
  return reinterpret_cast<Result *>(result)->getData();
}

GraftError *graft_result_read(const GraftResult *result, void *destination) {
  return guard([&] { unwrap(result).read(destination); });
}

void graft_result_free(GraftResult *result) {
  delete reinterpret_cast<Result *>(result);
}
