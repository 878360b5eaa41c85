#ifndef GRAFT_RECORDS_TOOL_SURVEY_H
#define GRAFT_RECORDS_TOOL_SURVEY_H

#include "graft/records/Example.h"

#include <bitset>
#include <ostream>

namespace graft::records {

/// Which features some records have, of which kinds and lengths.
class Survey {
public:
  void add(std::string_view payload);
  void print(std::ostream &output) const;

private:
  struct Range {
    void add(size_t count);
    std::string format() const;

    size_t least = SIZE_MAX, most = 0;
  };

  struct Summary {
    void add(const Values &values);
    std::string formatKinds() const;

    std::bitset<std::variant_size_v<Values>> kinds;
    Range length, steps;
    uint64_t seen = 0;
  };

  using Summaries = std::map<std::string, Summary>;

  static void add(const Example &example, Summaries &features,
                  Summaries &lists);

  Summaries features, lists, itemFeatures;
  uint64_t records = 0;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_TOOL_SURVEY_H
