// The features that a module's function takes its inputs from.

#ifndef GRAFT_RECORDS_FEED_H
#define GRAFT_RECORDS_FEED_H

#include "graft/records/Parser.h"
#include "graft/runtime.h"

namespace graft::records {

/// The name of an input or an output, without any ":0".
std::string getFeatureKey(const GraftTensorSpec &port);

class Feed {
public:
  /// An input comes from the function's feature list if that has it, and else
  /// from the feature of its name. Scalars are left to the caller, and so are
  /// the inputs whose positions are in `given`.
  explicit Feed(const GraftFunction *function,
                std::span<const size_t> given = {});

  const std::vector<Feature> &getFeatures() const { return features; }
  /// For each feature, the name of its input, or what its inputs' names share.
  const std::vector<std::string> &getNames() const { return names; }
  /// How many records the function takes at a time, if that is fixed.
  std::optional<size_t> getBatchSize() const { return batchSize; }

  bool feeds(size_t input) const { return routes[input].has_value(); }

  /// Points the inputs that are fed at a batch that was parsed to `columns`.
  void setInputs(std::span<const Column> columns,
                 std::span<GraftTensor> inputs) const;

private:
  void requireBatchSize(const char *name, int64_t size);
  void addComposite(Feature feature, std::string name,
                    std::span<const size_t> inputs);
  void addDense(Feature feature, size_t input);
  void addDeclared(const GraftFeature &declared);
  bool tryAddSparse(size_t input);
  void addInferred(size_t input);

  struct Route {
    size_t feature, tensor;
  };

  const GraftFunction *function;
  std::vector<Feature> features;
  std::vector<std::string> names;
  std::optional<size_t> batchSize;
  /// For each input.
  std::vector<std::optional<Route>> routes;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_FEED_H
