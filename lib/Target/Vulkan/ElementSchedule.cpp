#include "Schedule.h"
#include "Team.h"

#include "graft/Kernels/Builders.h"

namespace mlir::graft::vulkan {
namespace {

using namespace kernel;

/// A multiple of every subgroup size but the rarest, that all devices allow.
constexpr int64_t workgroupSize = 64;
/// The largest teams still leave 128 bytes side by side in each read.
constexpr int64_t maxTeamSize = 16, teamWorkgroupSize = 128;
constexpr int64_t minTermsOfMember = 16;
/// Fewer elements need all the invocations that they can get.
constexpr int64_t minPointsForQuads = 4096;
/// Past this the arithmetic, not the memory, sets the pace.
constexpr int64_t maxCostForQuads = 256;

/// Whether `kernel` only reads whole quads at its one index. Then its last quad
/// may reach past the end.
bool isFlat(GenerateOp kernel, const Shader &shader) {
  if (kernel.getIndices().size() != 1 ||
      !shader.movesQuads(kernel.getYielded().getType()))
    return false;
  IndexAnalysis analysis(kernel);
  Value index = kernel.getIndices().front();
  return llvm::all_of(getLoads(kernel), [&](LoadOp load) {
    return !analysis.dependsOn(load, index) ||
           (llvm::equal(load.getIndices(), ValueRange(index)) &&
            load->getParentOp() == kernel && shader.movesQuads(load.getType()));
  });
}

bool gainsFromQuads(GenerateOp kernel) {
  bool checks = kernel.walk([](CheckOp) { return WalkResult::interrupt(); })
                    .wasInterrupted();
  return !checks && kernel.getResult() &&
         estimateTotalCost(kernel) <= maxCostForQuads &&
         getConstantProduct(kernel.getExtents()).value_or(INT64_MAX) >=
             minPointsForQuads;
}

/// The smallest team that keeps the device busy, if there are terms enough.
Value chooseTeamSize(ScalarBuilder &host, GenerateOp kernel, Int teams) {
  Value size = host.index(1);
  for (ReduceOp reduce : kernel.getBody()->getOps<ReduceOp>()) {
    Int terms = host.product(reduce.getExtents());
    Int wanted = (host.index(busyInvocations) / teams.max(1))
                     .min(terms / minTermsOfMember);
    if (getConstant(terms).value_or(INT64_MAX) >= 2 * minTermsOfMember)
      for (int64_t larger = 2; larger <= maxTeamSize; larger *= 2)
        size = host.select(wanted >= larger, host.index(larger), size);
  }
  return size;
}

} // namespace

Value scheduleElements(GenerateOp kernel, Shader &shader, ScalarBuilder &host) {
  ScalarBuilder &b = shader.getBuilder();
  ValueRange indices = kernel.getIndices(), extents = kernel.getExtents();
  bool divides = dividesIntoQuads(extents);
  bool byQuads = gainsFromQuads(kernel) && (divides || isFlat(kernel, shader));
  int64_t lanes = byQuads ? quad : 1;
  Int teams = host.product(extents).ceilDiv(lanes);
  Value teamSize = chooseTeamSize(host, kernel, teams);
  shader.setWorkgroupSize(getConstant(teamSize) == 1 ? workgroupSize
                                                     : teamWorkgroupSize);

  Team team(shader, teamSize, /*isAloneOrWhole=*/false);
  Int offset = team.getNumber() * lanes;
  Evaluator evaluator(shader, kernel);
  if (!byQuads)
    evaluator.bindPoint(indices, extents, offset);
  else if (divides)
    evaluator.bindQuad(indices, extents, offset);
  else
    evaluator.bind(indices.front(),
                   Lanes::buildRun(b, offset.min((b(teams) - 1) * quad)));
  for (ReduceOp reduce : kernel.getBody()->getOps<ReduceOp>())
    evaluator.bind(reduce, team.reduceAcross(reduce, evaluator, lanes));

  Int isWanted = team.getNumber() < teams;
  b.when(isWanted & team.getMember().equals(0), [&] {
    for (Operation &op : kernel.getBody()->without_terminator())
      if (!isMemoryEffectFree(&op))
        evaluator.emit(&op);
    if (!kernel.getResult())
      return;
    Lanes elements = evaluator.evaluate(kernel.getYielded());
    if (byQuads)
      shader.storeQuad(offset, elements.spread());
    else
      shader.store(offset, elements[0]);
  });
  return team.countGroups(host, teams);
}

Value scheduleSteps(RoutineOp routine, Value first, Value end, Shader &shader,
                    ScalarBuilder &host) {
  ScalarBuilder &b = shader.getBuilder();
  shader.setWorkgroupSize(workgroupSize);
  Values extents{routine.getExtents()[0], routine.getExtents()[2]};
  Int base = shader.getGroup() * workgroupSize;
  Int column = base + shader.getThread();
  b.when(column < b.product(extents), [&] {
    Values at = b.delinearize(column, extents);
    b.loop(first, end, b.index(1), [&](Int step) {
      Values arguments{at[0], step, at[1]};
      for (OpResult result : routine.getResults())
        arguments.push_back(shader.getMemory(result));
      IRMapping mapping;
      inlineBody(b, *routine.getBody(), arguments, mapping);
    });
  });
  return host.product(extents).ceilDiv(workgroupSize);
}

} // namespace mlir::graft::vulkan
