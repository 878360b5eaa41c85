// Adds up one feature of floats over some TFRecord files.

#include <graft/records.h>

#include <iostream>

using namespace graft::records;

static double sumFeature(const std::string &key,
                         std::span<const std::string> patterns) {
  Parser parser(
      {{.key = key, .layout = Layout::Ragged, .type = Type::Float32}});
  Loader loader(findFiles(patterns), parser, {.batchSize = 256});
  double total = 0;
  while (std::optional<Batch> batch = loader.next())
    for (float value : batch->columns[0][0].getElements<float>())
      total += value;
  return total;
}

int main(int argc, char **argv) {
  if (argc < 3) {
    std::cerr << "usage: sum_feature KEY PATTERN...\n";
    return 1;
  }
  try {
    std::vector<std::string> patterns(argv + 2, argv + argc);
    std::cout << sumFeature(argv[1], patterns) << '\n';
  } catch (const Error &error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
