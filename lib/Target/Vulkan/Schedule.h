// A schedule lays a kernel's work out over invocations. It builds the shader's
// body, and emits with `host` the number of workgroups, which it returns.

#ifndef GRAFT_LIB_TARGET_VULKAN_SCHEDULE_H
#define GRAFT_LIB_TARGET_VULKAN_SCHEDULE_H

#include "Plan.h"
#include "Shader.h"

namespace mlir::graft::vulkan {

/// An element or a quad of them for each invocation, or for each small team if
/// there are few elements with many terms.
Value scheduleElements(kernel::GenerateOp kernel, Shader &shader,
                       ScalarBuilder &host);

/// A row for each workgroup, or for each invocation if rows are short. Without
/// `hasColumns`, each element is a row of its own.
Value scheduleRows(kernel::GenerateOp kernel, bool hasColumns, Shader &shader,
                   ScalarBuilder &host);

/// A tile for each workgroup, whose operands pass through shared memory.
Value scheduleTiles(kernel::GenerateOp kernel, const Tile &tile, Shader &shader,
                    ScalarBuilder &host);

/// A column for each invocation, which takes the steps from `first` to `end`.
Value scheduleSteps(kernel::RoutineOp routine, Value first, Value end,
                    Shader &shader, ScalarBuilder &host);

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_SCHEDULE_H
