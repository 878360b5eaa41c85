// Where the results of many batches go.

#ifndef GRAFT_RUN_SINK_H
#define GRAFT_RUN_SINK_H

#include "graft/runtime.h"

#include <memory>
#include <span>
#include <string>

namespace graft::run {

class Sink {
public:
  virtual ~Sink() = default;
  /// Each of a batch's results has a row for each of its records.
  virtual void add(std::span<const GraftTensor> results) = 0;
  /// Makes the files appear.
  virtual void finish() = 0;
};

/// `paths` is a .npy file for each output, or one TFRecord file for all.
std::unique_ptr<Sink> makeSink(const GraftFunction *function,
                               std::span<const std::string> paths);

} // namespace graft::run

#endif // GRAFT_RUN_SINK_H
