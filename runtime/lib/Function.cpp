#include "Function.h"

#include "Error.h"
#include "Module.h"

#include <algorithm>

namespace graft::runtime {

std::optional<uint64_t> countBytes(GraftDType dtype,
                                   std::span<const int64_t> sizes) {
  auto bytes = static_cast<int64_t>(graft_dtype_bytes(dtype));
  bool empty = false, overflows = false;
  for (int64_t size : sizes) {
    if (size < 0)
      return std::nullopt;
    empty |= size == 0;
    overflows |= __builtin_mul_overflow(bytes, size, &bytes);
  }
  if (overflows && !empty)
    return std::nullopt;
  return bytes;
}

GraftTensorSpec readPort(const GraftPort &port) {
  GraftDType dtype = graft_dtype_from_name(port.dtype);
  if (dtype == GRAFT_DTYPE_INVALID)
    throw Error(GRAFT_ERROR_INVALID_MODULE, "'", port.name,
                "' has the unknown dtype ", port.dtype,
                "; upgrade the runtime");
  return {port.name, dtype, static_cast<size_t>(port.rank), port.sizes};
}

static std::vector<GraftTensorSpec> readPorts(const GraftPort *ports,
                                              int64_t count) {
  std::vector<GraftTensorSpec> specs(count);
  std::transform(ports, ports + count, specs.begin(), readPort);
  return specs;
}

Function::Function(Module &module, const GraftFunctionRecord &record)
    : module(&module), name(record.name), entry(record.entry),
      inputs(readPorts(record.inputs, record.input_count)),
      outputs(readPorts(record.results, record.result_count)),
      reads(record.reads, record.read_count),
      writes(record.writes, record.write_count), results(outputs) {
  for (int64_t variable : writes)
    results.push_back(module.getVariables().getSpecs()[variable]);
  for (const GraftTensorSpec &result : results)
    resultDimensions += result.rank;
}

void Function::addFeature(const GraftFeatureRecord &record) {
  auto first = static_cast<size_t>(record.first_input);
  features.push_back({record.key, record.layout, first, record.batch_size,
                      GraftTensor{inputs.at(first).dtype, 1, &record.fill_count,
                                  record.fill}});
}

/// As in "2 inputs ('x', 'y')".
static std::string listPorts(std::span<const GraftTensorSpec> ports,
                             const char *noun) {
  std::string text = std::to_string(ports.size()) + " " + noun;
  if (ports.size() != 1)
    text += "s";
  for (const GraftTensorSpec &port : ports)
    text.append(&port == ports.data() ? " ('" : "', '").append(port.name);
  return ports.empty() ? text : text + "')";
}

static std::string_view dropDefaultIndex(std::string_view name) {
  return name.ends_with(":0") ? name.substr(0, name.size() - 2) : name;
}

size_t Function::findInput(std::string_view name) const {
  auto found = std::find_if(inputs.begin(), inputs.end(), [&](auto &input) {
    return dropDefaultIndex(input.name) == dropDefaultIndex(name);
  });
  if (found == inputs.end())
    throw Error(GRAFT_ERROR_INVALID_ARGUMENT, "there is no input named '", name,
                "'; the function takes ", listPorts(inputs, "input"));
  return found - inputs.begin();
}

static std::string formatShape(std::span<const int64_t> sizes,
                               const char *anySize) {
  std::string text = "[";
  for (int64_t size : sizes)
    text.append(text.size() > 1 ? ", " : "")
        .append(size == GRAFT_ANY_SIZE ? anySize : std::to_string(size));
  return text + "]";
}

static size_t getAlignment(GraftDType dtype) {
  bool isPair =
      dtype == GRAFT_DTYPE_COMPLEX64 || dtype == GRAFT_DTYPE_COMPLEX128;
  return graft_dtype_bytes(dtype) / (isPair ? 2 : 1);
}

static void checkInput(const GraftTensorSpec &spec, const GraftTensor &tensor,
                       bool isResult) {
  auto wrong = [&](const auto &...parts) {
    return Error(GRAFT_ERROR_INVALID_ARGUMENT, "input '", spec.name, "' ",
                 parts...);
  };
  if (tensor.dtype != spec.dtype)
    throw wrong("has dtype ", graft_dtype_name(tensor.dtype), ", but must be ",
                graft_dtype_name(spec.dtype));

  std::span sizes(tensor.sizes, tensor.rank), wanted(spec.sizes, spec.rank);
  auto fits = [](int64_t size, int64_t wantedSize) {
    return wantedSize == GRAFT_ANY_SIZE || size == wantedSize;
  };
  if (!std::equal(sizes.begin(), sizes.end(), wanted.begin(), wanted.end(),
                  fits))
    throw wrong("has shape ", formatShape(sizes, "-1"),
                ", but must have shape ", formatShape(wanted, "?"));

  std::optional<uint64_t> bytes = countBytes(tensor.dtype, sizes);
  if (!bytes)
    throw wrong("has the impossible shape ", formatShape(sizes, "-1"));
  if (*bytes == 0 || isResult)
    return;
  if (!tensor.data)
    throw wrong("has no data");
  size_t alignment = getAlignment(tensor.dtype);
  if (reinterpret_cast<uintptr_t>(tensor.data) & (alignment - 1))
    throw wrong("is not aligned to ", alignment, " bytes");
}

void Function::checkCall(const Call &call) const {
  std::span<const GraftTensor> given = call.inputs;
  size_t resultCount = call.results.size();
  if (given.size() != inputs.size())
    throw Error(GRAFT_ERROR_INVALID_ARGUMENT, "the function takes ",
                listPorts(inputs, "input"), ", but was given ", given.size());
  if (resultCount != outputs.size())
    throw Error(GRAFT_ERROR_INVALID_ARGUMENT, "the function has ",
                listPorts(outputs, "output"), ", but was asked for ",
                resultCount);
  for (size_t index = 0; index < inputs.size(); ++index)
    checkInput(inputs[index], call.getTensor(index),
               call.getValue(index) != nullptr);
}

} // namespace graft::runtime
