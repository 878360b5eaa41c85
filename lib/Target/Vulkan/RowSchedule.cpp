#include "Schedule.h"
#include "Team.h"

namespace mlir::graft::vulkan {
namespace {

using namespace kernel;

/// A longer row is shared by a workgroup.
constexpr int64_t maxLoneLength = 32;
constexpr int64_t minWorkgroupSize = 32, usualWorkgroupSize = 64;
/// Fewer would leave more work in combining than in reading.
constexpr int64_t elementsOfMember = 16;

int64_t chooseWorkgroupSize(GenerateOp kernel, Value length) {
  std::optional<int64_t> known = getConstant(length);
  if (!known || *known <= maxLoneLength)
    return usualWorkgroupSize;
  return std::clamp<int64_t>(
      static_cast<int64_t>(llvm::PowerOf2Ceil(*known / elementsOfMember)),
      minWorkgroupSize, getMaxWorkgroupSize(kernel));
}

void storeRow(GenerateOp kernel, Evaluator &evaluator, const Team &team,
              Shader &shader) {
  ScalarBuilder &b = shader.getBuilder();
  Value column = kernel.getIndices().back(),
        length = kernel.getExtents().back();
  IndexAnalysis analysis(kernel);
  for (Operation &op : kernel.getBody()->without_terminator())
    for (Value result : op.getResults())
      if (!analysis.dependsOn(result, column))
        evaluator.evaluate(result);

  bool byQuads = isAligned(length);
  int64_t width = byQuads ? quad : 1;
  Int start = team.getNumber() * length, first = team.getMember() * width;
  b.loop(first, length, team.getSize() * width, [&](Value at) {
    evaluator.bind(column, byQuads ? Lanes::buildRun(b, at) : Lanes(at));
    Lanes elements = evaluator.evaluate(kernel.getYielded());
    if (byQuads)
      shader.storeQuad(start + at, elements.spread());
    else
      shader.store(start + at, elements[0]);
  });
}

} // namespace

Value scheduleRows(GenerateOp kernel, bool hasColumns, Shader &shader,
                   ScalarBuilder &host) {
  ScalarBuilder &b = shader.getBuilder();
  auto reductions = kernel.getBody()->getOps<ReduceOp>();
  ValueRange extents = kernel.getExtents().drop_back(hasColumns ? 1 : 0);
  Int length = hasColumns ? host(kernel.getExtents().back()) : host.index(1);
  // A row without elements has no work, and its terms may not be there.
  Int rows = host.product(extents);
  rows = rows * length.min(1);
  for (ReduceOp reduce : reductions)
    length = length.max(host.product(reduce.getExtents()));
  int64_t threads = chooseWorkgroupSize(kernel, length);
  shader.setWorkgroupSize(threads);
  Value whole = host.index(threads), alone = host.index(1);
  Team team(shader, host.select(length > maxLoneLength, whole, alone),
            /*isAloneOrWhole=*/true);

  Evaluator evaluator(shader, kernel);
  evaluator.bindPoint(kernel.getIndices().take_front(extents.size()), extents,
                      team.getNumber());
  for (ReduceOp reduce : reductions)
    evaluator.bind(reduce, team.reduceAlong(reduce, evaluator));

  Int isWanted = team.getNumber() < rows;
  if (hasColumns)
    b.when(isWanted, [&] { storeRow(kernel, evaluator, team, shader); });
  else
    b.when(isWanted & team.getMember().equals(0), [&] {
      shader.store(team.getNumber(),
                   evaluator.evaluate(kernel.getYielded())[0]);
    });
  return team.countGroups(host, rows);
}

} // namespace mlir::graft::vulkan
