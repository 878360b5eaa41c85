// Whole Examples and SequenceExamples, for writing and for looking at. Parser.h
// is the fast way to read them.

#ifndef GRAFT_RECORDS_EXAMPLE_H
#define GRAFT_RECORDS_EXAMPLE_H

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace graft::records {

/// A Feature. Each alternative's index is its field's number.
using Values = std::variant<std::monostate, std::vector<std::string>,
                            std::vector<float>, std::vector<int64_t>>;

/// "no kind", "bytes", "float" or "int64", for an index of Values.
const char *getKindName(size_t kind);
size_t countValues(const Values &values);

/// An Example is a SequenceExample that has only a context.
struct Example {
  std::map<std::string, Values> features;
  std::map<std::string, std::vector<Values>> featureLists;
};

/// Throws Error::Damage unless all of `payload` is well formed.
Example decodeExample(std::string_view payload);
/// Equal examples give equal bytes.
std::string encodeExample(const Example &example);
std::string encodeFeature(const Values &values);

/// TensorFlow Ranking's ExampleListWithContext, as serialized Examples.
struct ExampleList {
  std::vector<std::string_view> items;
  std::string_view context;
};

ExampleList splitExampleList(std::string_view payload);
/// Whether `payload` nests one level deeper than an Example does.
bool isExampleList(std::string_view payload);

} // namespace graft::records

#endif // GRAFT_RECORDS_EXAMPLE_H
