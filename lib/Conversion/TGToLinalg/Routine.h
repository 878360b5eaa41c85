// For the lowerings that are algorithms rather than formulas: they write
// memory, in a `kernel.routine`.

#ifndef GRAFT_LIB_CONVERSION_TGTOLINALG_ROUTINE_H
#define GRAFT_LIB_CONVERSION_TGTOLINALG_ROUTINE_H

#include "Lowering.h"

namespace mlir::graft {

class Routine;

/// A result of a routine, or its scratch space.
class Memory {
public:
  /// Within the routine's body.
  Value get(ValueRange indices) const;
  void set(ValueRange indices, Value element) const;
  /// The part at `index` along the first axis.
  Memory operator[](Value index) const;

  /// After the routine has run: its elements, in the shape `shape`.
  Tensor toTensor(ValueRange shape) const;
  Tensor toTensor() const { return toTensor(sizes); }

private:
  friend class Routine;
  Memory(Routine &routine, unsigned number, ValueRange sizes)
      : routine(&routine), number(number), sizes(sizes) {}

  Value getOffset(ValueRange indices) const;

  Routine *routine;
  unsigned number;
  Values sizes;
  /// The indices that `operator[]` has fixed.
  Values prefix;
};

/// Declare the memory first, updates before the rest, and then run it once.
class Routine {
public:
  explicit Routine(Lowering &b) : b(b) {}

  /// Starts with the elements of `init`, which it overwrites where it may.
  Memory update(const Tensor &init, ValueRange sizes);
  Memory allocate(Type element, ValueRange sizes);

  /// Runs `body` for each point, in order only along `steps`, on the target.
  void run(Value outer, Value steps, Value inner,
           function_ref<void(Int, Int, Int)> body);
  /// Runs `body` for each point within `extents`, in any order, on the target.
  /// A point takes about `cost` operations.
  void runAtOnce(ValueRange extents, Value cost,
                 function_ref<void(ValueRange)> body);
  /// Runs `body` on the CPU for each of `count` independent problems, which
  /// take about `cost` operations each.
  void runOnHost(Value count, Value cost, function_ref<void(Int)> body);

private:
  friend class Memory;
  void build(ValueRange extents, Value cost, bool host,
             function_ref<void(ValueRange)> body);

  Lowering &b;
  SmallVector<Type> types;
  Values counts, inits;
  kernel::RoutineOp op;
};

/// A GPU takes this many steps of a routine in the time of a few dispatches.
constexpr int64_t fewSteps = 32;

/// Whether terms that TensorFlow combines in order may be combined in a tree.
/// Part of a product of floats can overflow where no running product does.
bool mayRegroup(kernel::Combiner combiner, Type type);

/// Whether the product of `extents` is so small that work of that size is
/// better written as a formula, which can become scalars.
bool isTiny(ValueRange extents);

} // namespace mlir::graft

#endif // GRAFT_LIB_CONVERSION_TGTOLINALG_ROUTINE_H
