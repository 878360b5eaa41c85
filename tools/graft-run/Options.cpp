#include "Options.h"

#include "Failure.h"

#include <charconv>

namespace graft::run {

const char *const usage = R"(Runs a module that graft-compile made.

usage: graft-run MODULE [options]

  --input=[NAME=]VALUE  a .npy file, or a literal such as 5 or '[[1,2],[3,4]]';
                        once for each input, in order unless named
  --output=FILE         a .npy file to write; once for each output, in order;
                        without it, the results are printed
  --function=NAME       the function to call, if the module has several
  --describe            list the functions and variables, and call nothing
  --benchmark           repeat the call for a second and print the median time
  --profile             print one call's time by node, and its statistics
  --threads=N           default: GRAFT_NUM_THREADS, or every allowed processor
  --device=N            a Vulkan device, from 0; default: the most capable
  --list-devices        list the Vulkan devices; needs no module
  --seed=N              for the graph's random ops; default: a fresh one
  --help                print this text

  --records=PATTERN     take the inputs from the Examples in TFRecord files: a
                        path, a glob, or NAME@N for N shards; may be repeated.
                        --input=NAME=VALUE then gives an input for all batches,
                        and --output may be one TFRecord file for all outputs
  --batch-size=N        records in each call; default: 256
  --skip-damaged        go on past damaged records, and count them
  --max-record-bytes=N  refuse a longer record; default: 268435456
)";

static size_t parseCount(std::string_view flag, std::string_view text,
                         size_t least) {
  size_t count = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < least)
    fail(flag, " needs a whole number from ", least, ", not '", text, "'");
  return count;
}

Options parseOptions(std::span<char *const> arguments) {
  Options options;
  for (size_t next = 0; next < arguments.size();) {
    std::string_view argument = arguments[next++];
    std::string_view flag = argument.substr(0, argument.find('='));
    // The value follows an equals sign, or is the next argument.
    auto takeValue = [&] {
      std::string value;
      if (flag != argument)
        value = argument.substr(flag.size() + 1);
      else if (next < arguments.size())
        value = arguments[next++];
      if (value.empty())
        fail(flag, " needs a value; see --help");
      return value;
    };

    if (flag == "--input")
      options.inputs.push_back(takeValue());
    else if (flag == "--output")
      options.outputs.push_back(takeValue());
    else if (flag == "--function")
      options.function = takeValue();
    else if (flag == "--threads")
      options.threads = parseCount(flag, takeValue(), 1);
    else if (flag == "--device")
      options.device = parseCount(flag, takeValue(), 0);
    else if (flag == "--seed")
      options.seed = parseCount(flag, takeValue(), 0);
    else if (flag == "--records")
      options.records.push_back(takeValue());
    else if (flag == "--batch-size")
      options.batchSize = parseCount(flag, takeValue(), 1);
    else if (flag == "--max-record-bytes")
      options.maxRecordBytes = parseCount(flag, takeValue(), 0);
    else if (argument == "--skip-damaged")
      options.skipDamaged = true;
    else if (argument == "--describe")
      options.describe = true;
    else if (argument == "--benchmark")
      options.benchmark = true;
    else if (argument == "--profile")
      options.profile = true;
    else if (argument == "--list-devices")
      options.listDevices = true;
    else if (argument == "--help" || argument == "-h")
      options.help = true;
    else if (argument.starts_with('-'))
      fail("unknown option '", argument, "'; see --help");
    else if (options.module.empty())
      options.module = argument;
    else
      fail("unexpected argument '", argument, "'; ",
           options.records.empty() ? "give inputs with --input"
                                   : "put the pattern of --records in quotes");
  }
  if (options.module.empty() && !options.help && !options.listDevices)
    fail("no module was given; see --help");
  if (options.records.empty() &&
      (options.batchSize || options.maxRecordBytes || options.skipDamaged))
    fail("--batch-size, --max-record-bytes and --skip-damaged need --records");
  if (!options.records.empty() && (options.benchmark || options.profile))
    fail("--benchmark and --profile are for one call; leave out --records");
  return options;
}

} // namespace graft::run
