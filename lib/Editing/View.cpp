#include "graft/Editing/View.h"

#include "graft/Editing/Select.h"

namespace mlir::graft::edit {

View View::create(ArrayRef<Operation *> ops, ValueRange tensors) {
  Boundary boundary = computeBoundary(ops);
  View view{Ops(ops), boundary.inputs, boundary.outputs, {}};
  if (tensors.empty())
    return view;
  DenseSet<Value> touched(llvm::from_range, getTensors(ops));
  for (Value tensor : tensors)
    if (!touched.contains(tensor))
      for (Values *list : {&view.inputs, &view.outputs, &view.passthroughs})
        list->push_back(tensor);
  return view;
}

static LogicalResult remap(Values &ports, ValueRange chosen, StringRef side) {
  DenseSet<Value> known(llvm::from_range, ports);
  for (Value tensor : chosen) {
    if (known.contains(tensor))
      continue;
    InFlightDiagnostic diag = emitError(tensor.getLoc())
                              << "'" << getName(tensor) << "' is not an "
                              << side << " of the subgraph";
    for (auto [index, port] : llvm::enumerate(ports))
      diag << (index ? ", '" : ", which has '") << getName(port) << "'";
    return diag;
  }
  ports = Values(chosen);
  return success();
}

LogicalResult View::remapInputs(ValueRange tensors) {
  DenseSet<Value> seen;
  for (Value tensor : tensors)
    if (!seen.insert(tensor).second)
      return emitError(tensor.getLoc())
             << "'" << getName(tensor) << "' is listed twice as an input";
  return remap(inputs, tensors, "input");
}

LogicalResult View::remapOutputs(ValueRange tensors) {
  return remap(outputs, tensors, "output");
}

void View::repeatOutputsForConsumers() {
  SetVector<Value> distinct(outputs.begin(), outputs.end());
  outputs.clear();
  for (Value output : distinct)
    outputs.append(edit::getConsumers(output).size(), output);
}

void View::removeUnusedOps(bool followsControlEdges) {
  WalkOptions options{.within = OpSet(ops.begin(), ops.end())};
  OpSet used;
  used.insert_range(
      walk(Direction::Forward, getSeeds(Direction::Forward, inputs), options));
  options.followsControlEdges = followsControlEdges;
  used.insert_range(walk(Direction::Backward,
                         getSeeds(Direction::Backward, outputs), options));
  ops = intersect(ops, used.getArrayRef());
}

Ops View::getConsumers() const {
  OpSet members(ops.begin(), ops.end());
  Ops consumers = edit::getConsumers(outputs);
  llvm::erase_if(consumers,
                 [&](Operation *op) { return isWithin(op, members); });
  return consumers;
}

} // namespace mlir::graft::edit
