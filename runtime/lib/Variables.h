// The tensors that last from one call of a loaded module to the next.

#ifndef GRAFT_RUNTIME_VARIABLES_H
#define GRAFT_RUNTIME_VARIABLES_H

#include "Result.h"

#include <mutex>

namespace graft::runtime {

/// A value never changes: assigning replaces it, and the calls that still read
/// the old one keep it alive. Thread-safe once all variables are added.
class Variables {
public:
  using Shared = std::shared_ptr<const Value>;
  /// The right to assign.
  using Turn = std::unique_lock<std::timed_mutex>;

  /// What `savedValue` points to must outlive this.
  void add(const GraftTensorSpec &spec, Value savedValue);
  std::span<const GraftTensorSpec> getSpecs() const { return specs; }

  /// Throws if `cancelled`, which may be null, is set first.
  Turn awaitTurn(const int64_t *cancelled);
  /// The values that the chosen variables have at one moment.
  std::vector<Shared> read(std::span<const int64_t> numbers) const;
  /// Changes all the chosen variables at one moment, or throws and changes
  /// none. The caller has the turn.
  void assign(std::span<const int64_t> numbers,
              std::span<std::unique_ptr<Result>> results);
  void reset();

private:
  std::timed_mutex &getTurnMutex();

  std::vector<GraftTensorSpec> specs;
  std::vector<Shared> saved;
  /// The pool mutex guards these three.
  std::vector<Shared> current;
  std::unique_ptr<std::timed_mutex> turnMutex;
  unsigned turnGeneration = 0;
};

} // namespace graft::runtime

#endif // GRAFT_RUNTIME_VARIABLES_H
