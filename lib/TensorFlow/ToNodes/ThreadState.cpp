// TensorFlow's mutable arrays cannot do all that a mutable list does, so each
// group of those becomes one value that is passed along: the list itself if
// there can be only one, and otherwise a list of them all. A handle is a
// position in that, which a list shares with its gradients.

#include "Emitter.h"
#include "ListFlow.h"
#include "Stages.h"

#include <deque>
#include <map>

namespace mlir::graft::tf {
namespace {

/// Something that ops change in place: a group of lists, or a counter.
struct Cell {
  /// Its value at the op that is being rewritten.
  Value value;
  SmallVector<Operation *, 1> creators;
  /// The lists that these are the gradients of, if they are.
  Cell *primal = nullptr;

  bool holdsOneList() const {
    return primal ? primal->holdsOneList()
                  : creators.size() == 1 &&
                        isa<func::FuncOp>(creators.front()->getParentOp());
  }
};

class Threader {
public:
  explicit Threader(func::FuncOp function) : function(function) {}

  LogicalResult run();

private:
  LogicalResult findLists();
  void findCounters();
  void addCounter(StringAttr stream, Cell &cell);
  LogicalResult rewrite(Block &block);
  LogicalResult rewriteRegions(Operation *op);
  void rewriteListOp(Operation *op, Cell &cell);
  void rewriteGradient(tg::ListGradientOp op, Cell &cell);
  SetVector<Cell *> findChanged(Region &region) const;

  func::FuncOp function;
  std::map<unsigned, Cell> lists;
  std::deque<Cell> counterCells;
  llvm::MapVector<StringAttr, Cell *> counters;
  DenseMap<Operation *, Cell *> cellOf;
};

} // namespace

static bool isMutable(Value value) {
  return value && isa<tg::MutableListType>(value.getType());
}

static Value createEmpty(ExprBuilder &b) {
  return b.create<tg::ListCreateOp>(b.ops.getType<tg::ListType>(), b.index(0),
                                    b.index(-1), ValueRange(),
                                    DenseI64ArrayAttr());
}

static Expr getLength(Expr list) {
  return list.builder().create<tg::ListLengthOp>(Value(list));
}

static Expr growTo(Expr list, Expr length) {
  return list.builder().create<tg::ListResizeOp>(
      Value(list), Value(max(getLength(list), length)));
}

static Expr load(ExprBuilder &b, Cell &cell, Value handle) {
  if (cell.holdsOneList())
    return b.wrap(cell.value);
  return b.create<tg::ListReadOp>(cell.value.getType(), cell.value, handle,
                                  ValueRange(), DenseI64ArrayAttr());
}

static void store(ExprBuilder &b, Cell &cell, Value handle, Value list) {
  cell.value = cell.holdsOneList()
                   ? list
                   : b.create<tg::ListWriteOp>(cell.value, handle, list,
                                               /*grow=*/true);
}

LogicalResult Threader::findLists() {
  ListFlow flow(function);
  DenseMap<Cell *, StringAttr> sources;
  Operation *mixed = nullptr;
  SmallVector<Value> handles;
  function.walk([&](Operation *op) {
    llvm::copy_if(op->getResults(), std::back_inserter(handles), isMutable);
    for (Region &region : op->getRegions())
      llvm::copy_if(region.getArguments(), std::back_inserter(handles),
                    isMutable);
    Value list = getSubjectList(op);
    if (!isMutable(list))
      return;
    Cell *cell = &lists[flow.getGroup(list)];
    if (isa<tg::ListCreateOp>(op))
      cell->creators.push_back(op);
    if (auto gradient = dyn_cast<tg::ListGradientOp>(op)) {
      Cell *primal = std::exchange(cell, &lists[flow.getGroup(gradient)]);
      StringAttr source = gradient.getSourceAttr();
      if (sources.try_emplace(cell, source).first->second != source ||
          (cell->primal && cell->primal != primal))
        mixed = op;
      cell->primal = primal;
    }
    if (cell->primal && !cell->creators.empty())
      mixed = op;
    cellOf[op] = cell;
  });
  if (mixed)
    return emitError(mixed->getLoc())
           << "a gradient's array cannot be exported, since a loop, a branch "
              "or a list mixes it with other arrays";

  Emitter b(&function.front().front());
  for (Value handle : handles)
    handle.setType(RankedTensorType::get({}, b.ops.getI64Type()));
  for (Cell &cell : llvm::make_second_range(lists))
    if (cell.primal || !cell.holdsOneList())
      cell.value = createEmpty(b);
  return success();
}

void Threader::findCounters() {
  function.walk([&](tg::DrawOp op) {
    if (!op.getSeed().use_empty())
      return;
    Cell *&cell = counters[op.getStreamAttr()];
    if (!cell)
      cell = &counterCells.emplace_back();
    cellOf[op] = cell;
  });
}

static DictionaryAttr getVariablePort(StringAttr stream) {
  Builder b(stream.getContext());
  return b.getDictionaryAttr(b.getNamedAttr(
      tg::kVariableAttr, b.getStringAttr(stream.getValue() + "/counter")));
}

void Threader::addCounter(StringAttr stream, Cell &cell) {
  OpBuilder b(function);
  auto type = RankedTensorType::get({}, b.getI64Type());
  DictionaryAttr port = getVariablePort(stream);
  tg::VariableOp::create(b, function.getLoc(),
                         port.getAs<StringAttr>(tg::kVariableAttr), type,
                         DenseElementsAttr::get(type, int64_t{0}));
  (void)function.insertArgument(function.getNumArguments(), type, port,
                                function.getLoc());
  (void)function.insertResult(function.getNumResults(), type, port);
  cell.value = function.getArguments().back();
}

/// Gradients start as zeros, and are as long as their list.
void Threader::rewriteGradient(tg::ListGradientOp op, Cell &cell) {
  Emitter b(op);
  Value handle = op->getOperand(0);
  Expr primal = load(b, *cell.primal, handle);
  if (!cell.holdsOneList())
    cell.value = growTo(b.wrap(cell.value), b.wrap(handle) + 1);
  Expr known = load(b, cell, handle);
  auto start = [&] {
    return b.create<tg::ListZerosLikeOp>(cell.value.getType(), Value(primal));
  };
  store(b, cell, handle, b.branch(equal(getLength(known), 0), start, [&] {
    return growTo(known, getLength(primal));
  }));
  op->getResult(0).replaceAllUsesWith(handle);
  op.erase();
}

void Threader::rewriteListOp(Operation *op, Cell &cell) {
  Emitter b(op);
  Value handle;
  if (auto create = dyn_cast<tg::ListCreateOp>(op)) {
    handle = cell.holdsOneList() ? b.index(0) : getLength(b.wrap(cell.value));
    create.setWriteOnce(false);
    create.setReadOnce(false);
    create.setSameShapes(false);
  } else {
    handle = op->getOperand(0);
    op->setOperand(0, load(b, cell, handle));
  }
  if (!isa<tg::ListCreateOp>(op) && !updatesList(op))
    return;
  Value list = op->getResult(0);
  list.replaceAllUsesWith(handle);
  list.setType(b.ops.getType<tg::ListType>());
  b.ops.setInsertionPointAfter(op);
  store(b, cell, handle, list);
}

SetVector<Cell *> Threader::findChanged(Region &region) const {
  SetVector<Cell *> changed;
  region.walk([&](Operation *op) {
    if (Cell *cell = cellOf.lookup(op);
        cell && (updatesList(op) ||
                 isa<tg::DrawOp, tg::ListCreateOp, tg::ListGradientOp>(op)))
      changed.insert(cell);
  });
  return changed;
}

LogicalResult Threader::rewriteRegions(Operation *op) {
  if (auto loop = dyn_cast<tg::WhileOp>(op);
      loop && !findChanged(loop.getCond()).empty())
    return emitError(op->getLoc())
           << "this loop cannot be exported, since its condition changes an "
              "array or draws with a seed; do that in its body";
  SetVector<Cell *> cells;
  for (Region &region : op->getRegions())
    cells.set_union(findChanged(region));
  auto getValues = [&] {
    return llvm::map_to_vector(cells, [](Cell *cell) { return cell->value; });
  };
  auto setValues = [&](ValueRange values) {
    for (auto [cell, value] :
         llvm::zip_equal(cells, values.take_back(cells.size())))
      cell->value = value;
  };

  SmallVector<Value> before = getValues();
  op = appendResults(op, before);
  for (Region &region : op->getRegions()) {
    setValues(isa<tg::WhileOp>(op) ? ValueRange(region.getArguments())
                                   : ValueRange(before));
    if (failed(rewrite(region.front())))
      return failure();
    if (auto yield = dyn_cast<tg::YieldOp>(region.front().back()))
      yield.getValuesMutable().append(getValues());
  }
  setValues(op->getResults());
  return success();
}

LogicalResult Threader::rewrite(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (op->getNumRegions() > 0) {
      if (failed(rewriteRegions(op)))
        return failure();
      continue;
    }
    Cell *cell = cellOf.lookup(op);
    if (!cellOf.erase(op))
      continue;
    if (auto draw = dyn_cast<tg::DrawOp>(op)) {
      Emitter b(op);
      draw.getFirst().replaceAllUsesWith(cell->value);
      cell->value = b.wrap(cell->value) + b.wrap(draw.getCount());
      draw.erase();
    } else if (auto gradient = dyn_cast<tg::ListGradientOp>(op)) {
      rewriteGradient(gradient, *cell);
    } else {
      rewriteListOp(op, *cell);
    }
  }
  return success();
}

LogicalResult Threader::run() {
  if (failed(findLists()))
    return failure();
  findCounters();
  if (cellOf.empty())
    return success();
  for (auto [stream, cell] : counters)
    addCounter(stream, *cell);
  if (failed(rewrite(function.front())))
    return failure();
  auto end = cast<func::ReturnOp>(function.front().back());
  for (Cell &cell : counterCells)
    end.getOperandsMutable().append(cell.value);
  return success();
}

LogicalResult threadState(func::FuncOp function) {
  return Threader(function).run();
}

} // namespace mlir::graft::tf
