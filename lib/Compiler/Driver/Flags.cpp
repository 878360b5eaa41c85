#include "Flags.h"

#include "graft/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::graft {
namespace {

using Stage = BackendOptions::Stage;
using Target = BackendOptions::Target;

struct Flag {
  StringRef name;
  /// The form of the value, or "" if the flag takes none.
  StringRef value;
  StringRef help;
  /// Says whether the value is valid.
  bool (*apply)(Flags &, StringRef value);
};

} // namespace

template <std::vector<std::string> Flags::*list>
static bool appendNames(Flags &flags, StringRef value) {
  for (StringRef name : llvm::split(value, ','))
    (flags.*list).push_back(name.trim().str());
  return !llvm::is_contained(flags.*list, "");
}

template <bool Flags::*field>
static bool enable(Flags &flags, StringRef) {
  flags.*field = true;
  return true;
}

template <std::string Flags::*field>
static bool setText(Flags &flags, StringRef value) {
  flags.*field = value;
  return true;
}

static bool setFloatType(Flags &flags, StringRef value) {
  flags.floatType = value;
  return llvm::is_contained({"float16", "bfloat16", "float32", "float64"},
                            value);
}

static bool setGradMemory(Flags &flags, StringRef value) {
  flags.gradMemory = value;
  return value == "linear" || value == "sqrt";
}

static bool setDescribe(Flags &flags, StringRef) {
  flags.lastPhase = Flags::Phase::Description;
  return true;
}

static bool setTarget(Flags &flags, StringRef value) {
  flags.backend.target = value == "vulkan" ? Target::Vulkan : Target::CPU;
  return value == "vulkan" || value == "cpu";
}

static bool setVulkanProfile(Flags &flags, StringRef value) {
  flags.backend.vulkanProfile = value;
  return value == "default" || value == "minimal";
}

template <std::string BackendOptions::*field>
static bool setMachine(Flags &flags, StringRef value) {
  flags.backend.*field = value;
  return true;
}

static bool setMaxHostElements(Flags &flags, StringRef value) {
  int64_t &count = flags.backend.maxHostElements;
  return !value.getAsInteger(10, count) && count >= 0;
}

static bool setSanitize(Flags &flags, StringRef value) {
  flags.backend.sanitizesAddresses = true;
  return value == "address";
}

static bool setEmit(Flags &flags, StringRef value) {
  flags.lastPhase = llvm::StringSwitch<Flags::Phase>(value)
                        .Case("nodes", Flags::Phase::Nodes)
                        .Case("tg", Flags::Phase::TG)
                        .Case("graphdef", Flags::Phase::GraphDef)
                        .Default(Flags::Phase::Backend);
  flags.backend.stopAt = llvm::StringSwitch<Stage>(value)
                             .Case("linalg", Stage::Linalg)
                             .Case("kernels", Stage::Kernels)
                             .Case("llvm", Stage::LLVM)
                             .Case("asm", Stage::Assembly)
                             .Case("spirv", Stage::SPIRV)
                             .Default(Stage::Module);
  return flags.stopsEarly();
}

static constexpr Flag kFlags[] = {
    {"-o", "FILE", "Where to write the result; - is standard output.",
     setText<&Flags::outputPath>},
    {"--target", "cpu|vulkan", "Where the module runs. Default: cpu.",
     setTarget},
    {"--vulkan-profile", "default|minimal",
     "With minimal, shaders use 32-bit types alone, and emulate the others.",
     setVulkanProfile},
    {"--describe", "",
     "List the model's signatures, inputs, outputs, loops and ops, and stop.",
     setDescribe},
    {"--signature", "KEY",
     "A SavedModel's signature; repeat it for several. Default: "
     "serving_default.",
     appendNames<&Flags::signatures>},
    {"--inputs", "NAME,...",
     "Tensors or keys to feed, in order. Default: the signature's, or those "
     "needed.",
     appendNames<&Flags::inputs>},
    {"--outputs", "NAME,...",
     "Tensors or keys to return, in order; ^NODE runs a node for its effect.\n"
     "      Default: the signature's, or those that nothing consumes.",
     appendNames<&Flags::outputs>},
    {"--input-shape", "NAME=SHAPE",
     "An input's shape, such as 1x?x3 or scalar. Give it once per input.",
     appendNames<&Flags::inputShapes>},
    {"--tags", "TAG,...", "Those of the SavedModel's graph. Default: serve.",
     appendNames<&Flags::tags>},
    {"--checkpoint", "PREFIX",
     "Where the variables are saved. Default: beside the model.",
     setText<&Flags::checkpoint>},
    {"--grad", "NAME,...",
     "After the one scalar output, return its gradient for each of these "
     "tensors,\n      keys or variables.",
     appendNames<&Flags::grad>},
    {"--grad-memory", "linear|sqrt",
     "How a gradient's memory grows with a loop's trips. With sqrt, each trip "
     "runs twice.",
     setGradMemory},
    {"--floatx", "float16|bfloat16|float32|float64",
     "Store weights and compute in this type, where that is safe.",
     setFloatType},
    {"--floatx-exempt", "REGEX",
     "Nodes whose names contain a match keep their float type.",
     setText<&Flags::exemptPattern>},
    {"--narrow-int64", "",
     "Compute in int32 what fits, given that the inputs do.",
     enable<&Flags::narrowInt64>},
    {"--check-numerics", "",
     "Fail a call at the first node that gives NaN or infinity.",
     enable<&Flags::checkNumerics>},
    {"--cpu", "NAME",
     "The processor to compile for, such as x86-64-v3. Default: native.",
     setMachine<&BackendOptions::cpu>},
    {"--triple", "x86_64-linux-gnu|aarch64-linux-gnu",
     "The architecture to compile for. Default: this machine's.",
     setMachine<&BackendOptions::triple>},
    {"--max-host-elements", "N",
     "Tensors of at most N elements are kept in host registers. Default: 16.",
     setMaxHostElements},
    {"--sanitize", "address",
     "Check the CPU code's loads and stores with AddressSanitizer.",
     setSanitize},
    {"--emit", "nodes|tg|graphdef|linalg|kernels|llvm|asm|spirv",
     "Stop after a phase, and write its result as text, or as a GraphDef.",
     setEmit},
    {"--report", "",
     "Describe the conversions, the kernels and where each runs.",
     enable<&Flags::report>},
    {"--help", "", "Print this text.", enable<&Flags::help>},
    {"--version", "", "Print Graft's version.", enable<&Flags::version>},
};

static llvm::Error refuseUnknownFlag(StringRef name) {
  std::string advice = suggestNames(
      name, llvm::map_to_vector(kFlags, [](const Flag &f) { return f.name; }));
  return llvm::createStringError(
      "unknown flag '" + name + "'" +
      (advice.empty() ? "; graft-compile --help lists the flags" : advice));
}

llvm::Expected<Flags> parseFlags(ArrayRef<const char *> arguments) {
  Flags flags;
  while (!arguments.empty()) {
    StringRef argument = arguments.consume_front();
    if (!argument.starts_with("-")) {
      flags.models.push_back(argument.str());
      continue;
    }
    auto [name, value] = argument.split('=');
    if (name == "-h")
      name = "--help";
    const Flag *flag =
        llvm::find_if(kFlags, [&](const Flag &f) { return f.name == name; });
    if (flag == std::end(kFlags))
      return refuseUnknownFlag(name);

    bool takesValue = !flag->value.empty();
    if (!takesValue && argument.contains('='))
      return llvm::createStringError(name + " takes no value");
    if (takesValue && !argument.contains('=') && !arguments.empty() &&
        !StringRef(arguments.front()).starts_with("--"))
      value = arguments.consume_front();
    if (takesValue && value.empty())
      return llvm::createStringError(name + " needs a value: " + flag->value);
    if (!flag->apply(flags, value))
      return llvm::createStringError(name + " takes " + flag->value +
                                     ", but got '" + value + "'");
  }
  if (flags.backend.stopAt == Stage::SPIRV &&
      flags.backend.target != Target::Vulkan)
    return llvm::createStringError("--emit=spirv needs --target=vulkan");
  if (flags.floatType.empty() && !flags.exemptPattern.empty())
    return llvm::createStringError("--floatx-exempt needs --floatx");
  return flags;
}

void printUsage(raw_ostream &stream) {
  stream << "Usage: graft-compile MODEL -o OUT.graft [FLAG]...\n\n"
            "Compiles a TensorFlow SavedModel (its folder), GraphDef (.pb, "
            ".pbtxt) or\n"
            "MetaGraph (.meta), or Graft's own IR (.mlir, .mlirbc), into a "
            "module for\n"
            "graft-run.\n\n";
  for (const Flag &flag : kFlags) {
    stream << "  " << flag.name;
    if (!flag.value.empty())
      stream << (flag.name.starts_with("--") ? '=' : ' ') << flag.value;
    stream << "\n      " << flag.help << '\n';
  }
}

} // namespace mlir::graft
