#ifndef GRAFT_LIB_TARGET_VULKAN_TEAM_H
#define GRAFT_LIB_TARGET_VULKAN_TEAM_H

#include "Evaluator.h"

namespace mlir::graft::vulkan {

/// The invocations that share the terms of a reduction. A workgroup's teams are
/// interleaved, so that neighbouring invocations read neighbouring results.
class Team {
public:
  /// `size` is a power of two that the host chose, up to the workgroup's size.
  /// `isAloneOrWhole` promises that it is 1 or just that size.
  Team(Shader &shader, Value size, bool isAloneOrWhole);

  /// The team's number among those of all workgroups.
  Int getNumber() const { return number; }
  /// This invocation's number within the team.
  Int getMember() const { return member; }
  Int getSize() const { return size; }

  /// Emits with `host` how many workgroups hold `teams` teams.
  Value countGroups(ScalarBuilder &host, Value teams) const;

  /// Gives every member the results of `reduce` for each of `lanes` lanes. The
  /// whole workgroup must get here.
  Lanes reduceAcross(kernel::ReduceOp reduce, Evaluator &evaluator,
                     int64_t lanes);
  /// The same for one result, whose terms are taken by quads if they can be.
  Value reduceAlong(kernel::ReduceOp reduce, Evaluator &evaluator);

private:
  Values accumulate(kernel::ReduceOp reduce, Evaluator &evaluator,
                    int64_t lanes, bool byQuads);
  Values combine(kernel::Combiner combiner, ValueRange parts);
  Values combineByHalves(kernel::Combiner combiner, ValueRange parts);
  Value combineBySubgroups(kernel::Combiner combiner, Value part);

  Shader &shader;
  ScalarBuilder &b;
  bool isAloneOrWhole;
  Int size, teamsInGroup, thread, member, number;
};

} // namespace mlir::graft::vulkan

#endif // GRAFT_LIB_TARGET_VULKAN_TEAM_H
