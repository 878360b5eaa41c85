// What --profile gathers and prints.

#ifndef GRAFT_RUN_PROFILE_H
#define GRAFT_RUN_PROFILE_H

#include "graft/runtime.h"

#include <map>
#include <string_view>

namespace graft::run {

/// The time of one call's kernels, by node. The module must outlive it.
class Profile {
public:
  void listenTo(GraftCallOptions &options);
  void print(const char *device, size_t threads,
             const GraftStatistics &statistics) const;

private:
  struct Row {
    std::string_view node;
    bool onDevice;
    size_t runs = 0;
    double seconds = 0;
  };

  void printKernels() const;

  std::map<std::pair<std::string_view, bool>, Row> rows;
};

} // namespace graft::run

#endif // GRAFT_RUN_PROFILE_H
