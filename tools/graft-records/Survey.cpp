#include "Survey.h"

#include "Json.h"

#include <algorithm>

namespace graft::records {

void Survey::Range::add(size_t count) {
  least = std::min(least, count);
  most = std::max(most, count);
}

std::string Survey::Range::format() const {
  return (least < most ? std::to_string(least) + " to " : "") +
         std::to_string(most);
}

void Survey::Summary::add(const Values &values) {
  kinds.set(values.index());
  length.add(countValues(values));
}

std::string Survey::Summary::formatKinds() const {
  std::string text;
  for (size_t kind : {1, 2, 3, 0})
    if (kinds[kind])
      text.append(text.empty() ? "" : " or ").append(getKindName(kind));
  return text.empty() ? getKindName(0) : text;
}

void Survey::add(const Example &example, Summaries &features,
                 Summaries &lists) {
  for (const auto &[key, values] : example.features) {
    Summary &summary = features[key];
    summary.add(values);
    ++summary.seen;
  }
  for (const auto &[key, steps] : example.featureLists) {
    Summary &summary = lists[key];
    for (const Values &values : steps)
      summary.add(values);
    summary.steps.add(steps.size());
    ++summary.seen;
  }
}

void Survey::add(std::string_view payload) {
  if (isExampleList(payload)) {
    ExampleList list = splitExampleList(payload);
    for (std::string_view item : list.items)
      add(decodeExample(item), itemFeatures, lists);
    payload = list.context;
  }
  add(decodeExample(payload), features, lists);
  ++records;
}

void Survey::print(std::ostream &output) const {
  auto printAll = [&](const char *heading, const Summaries &summaries) {
    if (!summaries.empty())
      output << heading << '\n';
    for (const auto &[key, summary] : summaries) {
      // Escaped, so that a file cannot send commands to the terminal.
      std::string name = formatName(key);
      output << "  " << name.substr(1, name.size() - 2) << ": "
             << summary.formatKinds() << ", length " << summary.length.format();
      if (&summaries == &lists)
        output << ", steps " << summary.steps.format();
      output << ", in " << summary.seen << '\n';
    }
  };
  output << records << (records == 1 ? " record\n" : " records\n");
  printAll("features", features);
  printAll("feature lists", lists);
  printAll("features of items", itemFeatures);
}

} // namespace graft::records
