// A module's function and its signature.

#ifndef GRAFT_RUNTIME_FUNCTION_H
#define GRAFT_RUNTIME_FUNCTION_H

#include "graft/abi.h"
#include "graft/runtime.h"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace graft::runtime {

class Module;
struct Call;

struct Function {
  Function(Module &module, const GraftFunctionRecord &record);

  void addFeature(const GraftFeatureRecord &record);
  /// Throws if no input has that name.
  size_t findInput(std::string_view name) const;
  /// Throws unless the call fits the signature.
  void checkCall(const Call &call) const;

  Module *module;
  const char *name;
  GraftEntry entry;
  std::vector<GraftTensorSpec> inputs;
  std::vector<GraftTensorSpec> outputs;
  std::vector<GraftFeature> features;
  /// The numbers of the variables that the function reads and assigns.
  std::span<const int64_t> reads, writes;
  /// What `entry` returns: the outputs, then the variables that it assigns.
  std::vector<GraftTensorSpec> results;
  /// The sum of the results' ranks.
  size_t resultDimensions = 0;
};

/// Throws if the port's dtype is unknown.
GraftTensorSpec readPort(const GraftPort &port);

/// The size of a tensor's elements. None if a size is negative or they
/// overflow.
std::optional<uint64_t> countBytes(GraftDType dtype,
                                   std::span<const int64_t> sizes);

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_FUNCTION_H
