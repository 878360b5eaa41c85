#include "Inputs.h"

#include "Failure.h"
#include "Files.h"
#include "Literal.h"
#include "Npy.h"
#include "Print.h"

#include <algorithm>
#include <unistd.h>

namespace graft::run {

static bool isNamed(const std::string &flag) {
  // A path may have an equals sign of its own.
  return flag.find('=') != std::string::npos && access(flag.c_str(), F_OK) != 0;
}

/// Returns each input's VALUE.
static std::vector<std::string> assign(const GraftFunction *function,
                                       std::span<const std::string> flags) {
  std::vector<std::string> values(graft_function_input_count(function));
  std::vector<std::string> unnamed;
  for (const std::string &flag : flags) {
    if (!isNamed(flag)) {
      unnamed.push_back(flag);
      continue;
    }
    size_t equals = flag.find('=');
    std::string name = flag.substr(0, equals);
    size_t index = 0;
    check(graft_function_find_input(function, name.c_str(), &index));
    if (!values[index].empty())
      fail("input '", name, "' is given twice");
    values[index] = flag.substr(equals + 1);
  }

  for (std::string &value : unnamed) {
    auto open = std::ranges::find(values, std::string());
    if (open == values.end())
      fail("too many inputs: the function takes ", values.size(),
           ", but was given ", flags.size(), "; --describe lists them");
    *open = std::move(value);
  }
  return values;
}

static Array readInput(const GraftTensorSpec &port, const std::string &value) {
  if (value.empty())
    fail("input '", port.name, "' (", formatType(port),
         ") is missing; give it with --input");
  bool isLiteral = looksLikeLiteral(value) && !value.ends_with(".npy");
  try {
    return isLiteral ? parseLiteral(value, port) : parseNpy(readFile(value));
  } catch (const std::runtime_error &error) {
    fail("input '", port.name, "': cannot ", isLiteral ? "parse" : "read", " '",
         value, "': ", error.what());
  }
}

std::vector<Array> readInputs(const GraftFunction *function,
                              std::span<const std::string> flags) {
  std::vector<Array> inputs;
  for (const std::string &value : assign(function, flags))
    inputs.push_back(
        readInput(*graft_function_input(function, inputs.size()), value));
  return inputs;
}

std::map<size_t, Array> readNamedInputs(const GraftFunction *function,
                                        std::span<const std::string> flags) {
  for (const std::string &flag : flags)
    if (!isNamed(flag))
      fail("with --records, name each input, as in --input=NAME=", flag);
  std::vector<std::string> values = assign(function, flags);
  std::map<size_t, Array> inputs;
  for (size_t index = 0; index < values.size(); ++index)
    if (!values[index].empty())
      inputs[index] =
          readInput(*graft_function_input(function, index), values[index]);
  return inputs;
}

} // namespace graft::run
