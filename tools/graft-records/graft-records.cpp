// Counts, verifies, surveys and prints TFRecord files.

#include "Json.h"
#include "Survey.h"
#include "graft/records.h"

#include <charconv>
#include <iostream>

using namespace graft::records;

static constexpr const char *usage =
    R"(Looks into TFRecord files: plain, GZIP or ZLIB.

usage: graft-records COMMAND PATTERN... [options]

  count     print the number of records
  verify    check every checksum, and list all damage
  features  list the Examples' features, with their kinds and lengths
  print     print each record as one line of JSON

A PATTERN is a path, a glob such as 'train-*', or NAME@N for N shards.

  --limit=N             read only the first N records
  --raw                 for print: each payload in base64, Example or not
  --skip-damaged        go on past damaged records, and count them
  --max-record-bytes=N  refuse a longer record; default: 268435456
  --help                print this text
)";

namespace {

struct Options {
  std::string command;
  std::vector<std::string> patterns;
  uint64_t limit = UINT64_MAX;
  uint64_t maxRecordBytes = defaultMaxRecordBytes;
  bool raw = false, skipDamaged = false, help = false;
};

/// Reads files in turn, within the options' limits.
class Walk {
public:
  explicit Walk(const Options &options) : options(options) {}

  /// Damage that `visit` throws is treated as the reader's is.
  template <typename Visit, typename Skip>
  void read(const std::string &path, Visit visit, Skip skip) {
    auto attempt = [&](auto step) {
      try {
        step();
      } catch (const Error &error) {
        if (!options.skipDamaged || error.kind != Error::Damage)
          throw;
        ++damaged;
        skip(error);
      }
    };
    Reader reader(openFile(path), path, options.maxRecordBytes);
    for (bool hasEnded = false; !hasEnded && sound < options.limit;) {
      attempt([&] {
        std::optional<Block> block = reader.read();
        hasEnded = !block;
        for (size_t index = 0;
             block && index < block->records.size() && sound < options.limit;
             ++index)
          attempt([&] { visitOne(path, block->records[index], visit); });
      });
    }
  }

  template <typename Visit>
  void readAll(Visit visit) {
    for (const std::string &path : findFiles(options.patterns))
      read(path, visit, [](const Error &error) {
        std::cerr << "graft-records: skipped " << error.what() << '\n';
      });
    if (damaged > 0)
      std::cerr << "graft-records: skipped " << damaged << " damaged\n";
  }

  uint64_t sound = 0, damaged = 0;

private:
  void visitOne(const std::string &path, const Record &record, auto &visit) {
    try {
      visit(path, record);
    } catch (const Error &error) {
      throw error.at({path, record.number, record.offset});
    }
    ++sound;
  }

  const Options &options;
};

} // namespace

static Options parseOptions(std::span<char *const> arguments) {
  Options options;
  for (size_t next = 0; next < arguments.size();) {
    std::string_view argument = arguments[next++];
    std::string_view flag = argument.substr(0, argument.find('='));
    auto takeCount = [&] {
      std::string_view text = flag != argument
                                  ? argument.substr(flag.size() + 1)
                              : next < arguments.size() ? arguments[next++]
                                                        : "";
      uint64_t count = 0;
      auto [end, error] = std::from_chars(text.begin(), text.end(), count);
      if (error != std::errc() || end != text.end())
        fail(Error::Usage, flag, " needs a whole number, not '", text, "'");
      return count;
    };

    if (flag == "--limit")
      options.limit = takeCount();
    else if (flag == "--max-record-bytes")
      options.maxRecordBytes = takeCount();
    else if (argument == "--raw")
      options.raw = true;
    else if (argument == "--skip-damaged")
      options.skipDamaged = true;
    else if (argument == "--help" || argument == "-h")
      options.help = true;
    else if (argument.starts_with('-'))
      fail(Error::Usage, "unknown option '", argument, "'; see --help");
    else if (options.command.empty())
      options.command = argument;
    else
      options.patterns.emplace_back(argument);
  }
  return options;
}

static void ignore(const std::string &, const Record &) {}

static void count(const Options &options) {
  Walk walk(options);
  walk.readAll(ignore);
  std::cout << walk.sound << '\n';
}

static void verify(Options options) {
  options.skipDamaged = true;
  std::vector<std::string> files = findFiles(options.patterns);
  size_t badFiles = 0;
  for (const std::string &path : files) {
    Walk walk(options);
    auto report = [](const Error &error) { std::cerr << error.what() << '\n'; };
    try {
      walk.read(path, ignore, report);
    } catch (const Error &error) {
      report(error);
      ++badFiles;
      continue;
    }
    std::cout << path << ": " << walk.sound << " sound, " << walk.damaged
              << " damaged\n";
    badFiles += walk.damaged > 0;
  }
  if (badFiles > 0)
    fail(Error::Damage, badFiles, " of ", files.size(),
         " files failed; --skip-damaged reads what is left of a damaged one");
}

static void listFeatures(const Options &options) {
  Survey survey;
  Walk(options).readAll([&](const std::string &, const Record &record) {
    survey.add(record.payload);
  });
  survey.print(std::cout);
}

static void print(const Options &options) {
  Walk(options).readAll([&](const std::string &path, const Record &record) {
    std::string_view payload = record.payload;
    std::string members;
    try {
      members = options.raw ? "\"base64\": " + formatBase64(payload)
                : isExampleList(payload)
                    ? formatMembers(splitExampleList(payload))
                    : formatMembers(decodeExample(payload));
    } catch (const Error &error) {
      fail(error.kind, error.reason, "; --raw prints any record");
    }
    std::cout << "{\"file\": " << formatName(path)
              << ", \"record\": " << record.number
              << ", \"offset\": " << record.offset << ", " << members << "}\n";
  });
}

static void run(const Options &options) {
  if (options.help)
    std::cout << usage;
  else if (options.command == "count")
    count(options);
  else if (options.command == "verify")
    verify(options);
  else if (options.command == "features")
    listFeatures(options);
  else if (options.command == "print")
    print(options);
  else
    fail(Error::Usage, "start with count, verify, features or print",
         options.command.empty() ? "" : ", not '" + options.command + "'",
         "; see --help");
  if (!std::cout.flush())
    fail(Error::System, "cannot write to standard output");
}

int main(int argc, char **argv) {
  try {
    run(parseOptions({argv + 1, argv + argc}));
    return 0;
  } catch (const std::bad_alloc &) {
    std::cerr << "graft-records: error: out of memory\n";
  } catch (const std::exception &error) {
    std::cerr << "graft-records: error: " << error.what() << '\n';
  }
  return 1;
}
