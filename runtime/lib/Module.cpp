#include "Module.h"

#include "Context.h"
#include "Error.h"
#include "Fork.h"
#include "ThreadCount.h"
#include "Vulkan/Program.h"

#include <cstring>

namespace graft::runtime {

static const GraftProgram &findProgram(const SharedObject &code) {
  const auto &program =
      *static_cast<const GraftProgram *>(code.getSymbol(GRAFT_PROGRAM_SYMBOL));
  if (program.abi_version != GRAFT_ABI_VERSION)
    throw Error(GRAFT_ERROR_INVALID_MODULE, "its code needs ABI version ",
                program.abi_version, ", and this runtime has version ",
                GRAFT_ABI_VERSION,
                "; upgrade the runtime or compile the model again");
  return program;
}

static Bytes findConstant(Bytes weights, const GraftConstant &constant) {
  auto offset = static_cast<uint64_t>(constant.offset);
  auto bytes = static_cast<uint64_t>(constant.bytes);
  if (offset > weights.size() || bytes > weights.size() - offset)
    throw Error(GRAFT_ERROR_INVALID_MODULE,
                "it is damaged: a constant lies outside the weights");
  return weights.subspan(offset, bytes);
}

Module::Module(ModuleFile contents, const GraftLoadOptions &options)
    : file(std::move(contents)), threads(chooseThreadCount(options.threads)),
      code(file.getCode()), program(findProgram(code)) {
  if (options.device)
    deviceNumber = *options.device;
  for (int64_t index = 0; index < program.constant_count; ++index)
    weights.push_back(
        findConstant(file.getWeights(), program.constants[index]));
  for (const GraftVariable &variable :
       std::span(program.variables, program.variable_count)) {
    GraftTensorSpec spec = readPort(variable.port);
    Bytes saved = findConstant(file.getWeights(), variable.initial_value);
    variables.add(spec, {.tensor = {spec.dtype, spec.rank,
                                    variable.initial_sizes, saved.data()},
                         .weight = weights.size()});
    weights.push_back(saved);
  }
  for (int64_t index = 0; index < program.function_count; ++index)
    functions.emplace_back(*this, program.functions[index]);
  for (const GraftFeatureRecord &feature :
       std::span(program.features, program.feature_count))
    functions.at(feature.function).addFeature(feature);
}

Module::~Module() {
  if (!deviceProgram || !vulkan::isDriverInherited())
    return;
  // These leak, since destroying them would wait for the parent's threads.
  std::construct_at(&deviceProgram);
  for (std::unique_ptr<Context> &context : idleContexts)
    std::ignore = context.release();
}

const Function &Module::findFunction(const char *name) const {
  std::string names;
  for (const Function &function : functions) {
    if (name ? std::strcmp(name, function.name) == 0 : functions.size() == 1)
      return function;
    names.append(names.empty() ? "'" : ", '").append(function.name) += "'";
  }
  if (name)
    throw Error(GRAFT_ERROR_INVALID_ARGUMENT, "there is no function named '",
                name, "'; the module has ", names);
  throw Error(GRAFT_ERROR_INVALID_ARGUMENT, "the module has ", functions.size(),
              " functions; name one of ", names);
}

std::shared_ptr<vulkan::Program> Module::openDevice() {
  if (!file.targetsVulkan())
    return nullptr;
  vulkan::checkDriverIsOwn();
  std::scoped_lock lock(deviceMutex);
  if (deviceProgram && deviceProgram->getDevice()->isLost())
    deviceProgram.reset();
  if (!deviceProgram)
    deviceProgram = std::make_shared<vulkan::Program>(
        vulkan::Device::open(deviceNumber),
        std::span(program.shaders, program.shader_count), weights);
  return deviceProgram;
}

std::unique_ptr<Context> Module::takeIdleContext() {
  std::scoped_lock lock(getPoolMutex());
  if (idleContexts.empty())
    return nullptr;
  std::unique_ptr<Context> context = std::move(idleContexts.back());
  idleContexts.pop_back();
  return context;
}

std::unique_ptr<Context> Module::takeContext() {
  if (file.targetsVulkan())
    vulkan::checkDriverIsOwn();
  while (std::unique_ptr<Context> context = takeIdleContext())
    if (!context->hasLostDevice())
      return context;
  return std::make_unique<Context>(*this, openDevice());
}

void Module::returnContext(std::unique_ptr<Context> context) {
  std::scoped_lock lock(getPoolMutex());
  idleContexts.push_back(std::move(context));
}

void Module::run(const Function &function, Call &call) {
  std::unique_ptr<Context> context = takeContext();
  try {
    context->run(function, call);
  } catch (const Error &error) {
    // After other failures the context may hold too much memory, or a device
    // in any state, so it is destroyed with all that it owns.
    if (error.getCode() == GRAFT_ERROR_CHECK_FAILED)
      returnContext(std::move(context));
    throw;
  }
  returnContext(std::move(context));
}

void Module::runWithVariables(const Function &function, Call &call) {
  Variables::Turn turn;
  if (!function.writes.empty())
    turn = variables.awaitTurn(call.cancelled);
  std::vector<Variables::Shared> read = variables.read(function.reads);
  std::vector inputs(call.inputs.begin(), call.inputs.end());
  std::vector values(call.values.begin(), call.values.end());
  values.resize(inputs.size());
  for (const Variables::Shared &value : read)
    values.push_back(value.get());
  inputs.resize(values.size());

  // These own whatever the call leaves, until it is handed on.
  std::vector<Result *> results(function.results.size());
  std::vector<std::unique_ptr<Result>> owners(results.size());
  Call whole = {
      inputs,       results, call.cancelled, values, call.keepsOnDevice,
      call.profiler};
  auto collect = [&] {
    call.statistics = whole.statistics;
    for (size_t index = 0; index < results.size(); ++index)
      owners[index].reset(results[index]);
  };
  try {
    run(function, whole);
  } catch (...) {
    collect();
    throw;
  }
  collect();
  variables.assign(function.writes,
                   std::span(owners).last(function.writes.size()));
  for (size_t index = 0; index < call.results.size(); ++index)
    call.results[index] = owners[index].release();
}

void Module::call(const Function &function, Call &call) {
  function.checkCall(call);
  if (function.reads.empty() && function.writes.empty())
    run(function, call);
  else
    runWithVariables(function, call);
}

} // namespace graft::runtime
