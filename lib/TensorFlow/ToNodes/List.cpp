// One of TensorFlow's lists has one dtype, and cannot say which elements are
// set. So a `tg` list becomes several of the same length, its columns: one for
// each type of element, and one of flags if anything asks for those. A list of
// lists has a list for each of its elements' columns.

#include "Emitter.h"
#include "ListFlow.h"
#include "Stages.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

namespace mlir::graft::tf {
namespace {

struct Column {
  enum Role : uint8_t { Data, IsWritten, IsList };

  /// The dtype and rank of the innermost elements.
  TensorType type;
  Role role = Data;
  /// How many lists those are inside, besides this one.
  unsigned depth = 0;
};

/// What the lists of one group need.
struct Layout {
  /// Those for the inner lists are first, and the flags are last.
  SmallVector<Column> columns;
  SetVector<RankedTensorType> types;
  const Layout *inner = nullptr;
  bool hasFlags = false;
  /// Whether no write can make one of the lists longer.
  bool hasFixedLength = true;
  bool isBeingLaidOut = false;

  size_t find(RankedTensorType element) const;
};

/// The columns of one list, as an op changes them.
class List {
public:
  List(Emitter &b, const Layout &layout, ValueRange values)
      : columns(b.wrapAll(values)), b(b), layout(layout) {}

  static Expr createColumn(Emitter &b, const Column &column, Expr length,
                           std::optional<Exprs> shape = {});

  Expr length(size_t column = 0) const;
  Expr elementSize(int64_t axis) const;
  Expr holds(Expr index) const;
  Expr read(tg::ListReadOp op) const;
  Exprs readList(Expr index) const;
  Expr gather(tg::ListGatherOp op) const;
  Exprs concat(tg::ListConcatOp op) const;

  void write(Expr index, ArrayRef<Expr> parts, bool grow);
  void resize(Expr length);
  void scatter(Expr indices, Expr rows);
  void split(Expr lengths, Expr rows);
  void zero();

  Exprs columns;

private:
  Expr getItem(size_t column, Expr index, Type type) const;
  void finishUpdate(size_t first, size_t count);

  Emitter &b;
  const Layout &layout;
};

class ListExporter {
public:
  LogicalResult run(func::FuncOp function);

private:
  LogicalResult layOut(unsigned group, ListFlow &flow, Location location);
  void rewrite(Block &block);
  void rewriteRegions(Operation *op);
  void rewriteListOp(Operation *op, const Layout &layout);
  SmallVector<Value> getOtherColumns(ValueRange values);
  void setColumns(ValueRange all, ValueRange like);

  std::map<unsigned, Layout> layouts;
  DenseMap<Operation *, const Layout *> layoutOf;
  /// The columns of each list, by the first, which takes the list's place.
  DenseMap<Value, SmallVector<Value>> columnsOf;
};

} // namespace

static RankedTensorType forgetSizes(RankedTensorType type,
                                    int64_t dropped = 0) {
  return type.clone(tg::Shape(type.getRank() - dropped, ShapedType::kDynamic));
}

size_t Layout::find(RankedTensorType element) const {
  return llvm::find_if(columns,
                       [&](const Column &column) {
                         return column.depth == 0 &&
                                column.type == forgetSizes(element);
                       }) -
         columns.begin();
}

static RankedTensorType getRowType(Value rows) {
  RankedTensorType type = tg::getTensorType(rows);
  return type.clone(type.getShape().drop_front());
}

template <typename Op>
static std::optional<Exprs> readShape(Op op, Emitter &b) {
  if (!op.getStaticShape())
    return std::nullopt;
  return b.wrapAll(getMixedValues(*op.getStaticShape(), op.getShape(), b.ops));
}

static Expr toElementShape(Emitter &b, const std::optional<Exprs> &sizes) {
  return toInt32(sizes ? b.vector(*sizes) : b.index(-1));
}

/// All that `op` says of the shape of an `element`.
template <typename Op>
static Exprs getElementSizes(Op op, Emitter &b, RankedTensorType element) {
  std::optional<Exprs> sizes = readShape(op, b);
  if (!sizes || std::ssize(*sizes) != element.getRank())
    sizes = Exprs(element.getRank(), b.index(-1));
  for (auto [size, known] : llvm::zip_equal(*sizes, element.getShape()))
    if (ShapedType::isStatic(known))
      size = b.index(known);
  return *sizes;
}

//===----------------------------------------------------------------------===//
// List
//===----------------------------------------------------------------------===//

Expr List::createColumn(Emitter &b, const Column &column, Expr length,
                        std::optional<Exprs> shape) {
  Type list = b.ops.getType<tg::ListType>();
  if (column.depth > 0)
    shape = Exprs();
  else if (column.type.hasRank() &&
           (!shape || std::ssize(*shape) != column.type.getRank()))
    shape = Exprs(column.type.getRank(), b.index(-1));
  Type dtype = getDType(column.depth > 0 ? list : Type(column.type));
  return b.node("TensorListReserve",
                {toElementShape(b, shape), toInt32(length)}, list,
                {{"element_dtype", TypeAttr::get(dtype)}});
}

Expr List::length(size_t column) const {
  return toIndex(b.node("TensorListLength", {columns[column]},
                        RankedTensorType::get({}, b.ops.getI32Type())));
}

Expr List::elementSize(int64_t axis) const {
  TensorType type = layout.columns.front().type;
  if (layout.inner || !type.hasRank() || axis >= type.getRank())
    return b.index(-1);
  return b
      .node("TensorListElementShape", {columns.front()},
            RankedTensorType::get(type.getRank(), b.ops.getI64Type()))
      .gather(b.index(axis), 0);
}

Expr List::getItem(size_t column, Expr index, Type type) const {
  return b.node("TensorListGetItem",
                {columns[column], toInt32(index), toElementShape(b, Exprs())},
                type);
}

Expr List::holds(Expr index) const {
  return b.branch((index >= 0) & (index < length()),
                  [&] {
                    return getItem(columns.size() - 1, index,
                                   layout.columns.back().type);
                  },
                  [&] { return b.boolean(false); });
}

Expr List::read(tg::ListReadOp op) const {
  RankedTensorType type = tg::getTensorType(op);
  return b.node("TensorListGetItem",
                {columns[layout.find(type)], toInt32(b.wrap(op.getIndex())),
                 toElementShape(b, getElementSizes(op, b, type))},
                type);
}

Exprs List::readList(Expr index) const {
  Expr isSet = getItem(columns.size() - 1, index, layout.columns.back().type);
  Exprs parts;
  for (auto [number, column] : llvm::enumerate(layout.inner->columns))
    parts.push_back(b.branch(
        isSet,
        [&] { return getItem(number, index, b.ops.getType<tg::ListType>()); },
        [&] { return createColumn(b, column, b.index(0)); }));
  return parts;
}

Expr List::gather(tg::ListGatherOp op) const {
  RankedTensorType row = getRowType(op);
  return b.node("TensorListGather",
                {columns[layout.find(row)], toInt32(b.wrap(op.getIndices())),
                 toElementShape(b, getElementSizes(op, b, row))},
                op.getType());
}

Exprs List::concat(tg::ListConcatOp op) const {
  RankedTensorType type = op.getResult().getType();
  tg::Shape shape(type.getShape());
  shape.front() = ShapedType::kDynamic;
  Exprs sizes = getElementSizes(op, b, type.clone(shape));
  return b.wrapAll(b.nodeOp("TensorListConcatV2",
                            {columns[layout.find(type)],
                             toElementShape(b, sizes), op.getDefaultLengths()},
                            op.getResultTypes())
                       .getResults());
}

/// Makes the other columns as long as the `count` from `first` on, and as the
/// flags.
void List::finishUpdate(size_t first, size_t count) {
  for (size_t other : llvm::seq(columns.size() - layout.hasFlags))
    if (other < first || other >= first + count)
      columns[other] =
          b.map("TensorListResize", {columns[other], toInt32(length(first))});
}

/// `parts` are one tensor, or the columns of a list.
void List::write(Expr index, ArrayRef<Expr> parts, bool grow) {
  auto set = [&](Expr &column, Expr element) {
    column = b.node("TensorListSetItem", {column, toInt32(index), element},
                    Value(column).getType(),
                    {{"resize_if_index_out_of_bounds",
                      b.ops.getBoolAttr(grow && !layout.hasFixedLength)}});
  };
  auto tensor = dyn_cast<RankedTensorType>(Value(parts.front()).getType());
  size_t first = tensor ? layout.find(tensor) : 0;
  for (auto [number, part] : llvm::enumerate(parts))
    set(columns[first + number], part);
  if (layout.hasFlags)
    set(columns.back(), b.boolean(true));
  finishUpdate(first, parts.size());
}

void List::resize(Expr length) {
  for (Expr &column : columns)
    column = b.map("TensorListResize", {column, toInt32(length)});
}

void List::scatter(Expr indices, Expr rows) {
  if (layout.hasFixedLength)
    b.checkRange(indices, length(), "index");
  auto set = [&](Expr &column, Expr elements) {
    column = b.map("TensorListScatterIntoExistingList",
                   {column, elements, toInt32(indices)});
  };
  size_t first = layout.find(getRowType(rows));
  set(columns[first], rows);
  if (layout.hasFlags)
    set(columns.back(), b.boolean(true).broadcastTo(indices.size(0)));
  finishUpdate(first, 1);
}

/// TensorListSplit would drop the list's other elements.
void List::split(Expr lengths, Expr rows) {
  Expr total = lengths.reduceAll(Reduction::sum);
  b.check(equal(total, rows.size(0)) & (lengths.reduceAll(Reduction::min) >= 0),
          "the lengths add up to {} for {} rows, or one is negative",
          {total, rows.size(0)});
  auto step = [&](ArrayRef<Expr> state) {
    Expr index = state[0], start = state[1], size = lengths.gather(index, 0);
    columns.assign(state.begin() + 2, state.end());
    write(index, rows.sliceAlong(0, start, size), /*grow=*/true);
    return llvm::to_vector<4>(
        llvm::concat<Expr>(Exprs{index + 1, start + size}, columns));
  };
  Exprs state{b.index(0), b.index(0)};
  state.append(columns);
  state = b.loop(
      state, [&](ArrayRef<Expr> now) { return now[0] < lengths.size(0); },
      step);
  columns.assign(state.begin() + 2, state.end());
}

void List::zero() {
  for (auto [column, values] : llvm::zip_equal(layout.columns, columns))
    if (column.role != Column::IsList)
      values = b.map("ZerosLike", {values});
}

//===----------------------------------------------------------------------===//
// ListExporter
//===----------------------------------------------------------------------===//

/// Notes what `op` needs of its list.
static void addNeeds(Operation *op, Layout &layout) {
  auto addElement = [&](Value element, int64_t dropped = 0) {
    if (auto type = dyn_cast<RankedTensorType>(element.getType()))
      layout.types.insert(forgetSizes(type, dropped));
  };
  TypeSwitch<Operation *>(op)
      .Case([&](tg::ListCreateOp create) {
        layout.hasFixedLength &= create.getLength() == create.getLimit();
      })
      .Case<tg::ListResizeOp, tg::ListZerosLikeOp>(
          [&](Operation *) { layout.hasFixedLength = false; })
      .Case([&](tg::ListHoldsOp) { layout.hasFlags = true; })
      .Case<tg::ListConcatOp, tg::ListReadOp>(
          [&](Operation *) { addElement(op->getResult(0)); })
      .Case([&](tg::ListGatherOp gather) { addElement(gather, 1); })
      .Case([&](tg::ListWriteOp write) { addElement(write.getElement()); })
      .Case([&](tg::ListScatterOp write) { addElement(write.getRows(), 1); })
      .Case([&](tg::ListSplitOp write) { addElement(write.getRows()); });
}

LogicalResult ListExporter::layOut(unsigned group, ListFlow &flow,
                                   Location location) {
  Layout &layout = layouts[group];
  if (!layout.columns.empty())
    return success();
  if (std::exchange(layout.isBeingLaidOut, true))
    return emitError(location)
           << "a list that may hold itself cannot be exported";
  Builder b(location.getContext());
  if (std::optional<unsigned> inner = flow.getInner(group)) {
    if (failed(layOut(*inner, flow, location)))
      return failure();
    layout.inner = &layouts[*inner];
    layout.hasFlags = true;
    for (Column column : layout.inner->columns)
      layout.columns.push_back({column.type, column.role, column.depth + 1});
  }
  for (TensorType type : layout.types)
    layout.columns.push_back({type});
  if (layout.columns.empty())
    layout.columns.push_back({UnrankedTensorType::get(b.getF32Type())});
  if (layout.hasFlags)
    layout.columns.push_back(
        {RankedTensorType::get({}, b.getI1Type()),
         layout.inner ? Column::IsList : Column::IsWritten});
  return success();
}

void ListExporter::rewriteListOp(Operation *op, const Layout &layout) {
  Emitter b(op);
  List list(b, layout, columnsOf.lookup(getSubjectList(op)));
  auto operand = [&](unsigned index) { return b.wrap(op->getOperand(index)); };
  Exprs results;
  TypeSwitch<Operation *>(op)
      .Case([&](tg::ListCreateOp create) {
        list.columns.clear();
        for (const Column &column : layout.columns)
          list.columns.push_back(
              List::createColumn(b, column, operand(0), readShape(create, b)));
      })
      .Case([&](tg::ListLengthOp) { results = {list.length()}; })
      .Case([&](tg::ListElementSizeOp size) {
        results = {list.elementSize(size.getAxis())};
      })
      .Case([&](tg::ListHoldsOp) { results = {list.holds(operand(1))}; })
      .Case([&](tg::ListReadOp read) {
        if (tg::isList(read.getType()))
          list.columns = list.readList(operand(1));
        else
          results = {list.read(read)};
      })
      .Case([&](tg::ListGatherOp gather) { results = {list.gather(gather)}; })
      .Case([&](tg::ListConcatOp concat) { results = list.concat(concat); })
      .Case([&](tg::ListWriteOp write) {
        Value element = write.getElement();
        list.write(operand(1),
                   tg::isList(element.getType())
                       ? b.wrapAll(ValueRange(columnsOf[element]))
                       : Exprs{b.wrap(element)},
                   write.getGrow());
      })
      .Case([&](tg::ListResizeOp) { list.resize(operand(1)); })
      .Case([&](tg::ListScatterOp) { list.scatter(operand(1), operand(2)); })
      .Case([&](tg::ListSplitOp) { list.split(operand(1), operand(2)); })
      .Case([&](tg::ListZerosLikeOp) { list.zero(); });
  if (results.empty()) {
    results = {list.columns.front()};
    columnsOf[results.front()] = SmallVector<Value>(ArrayRef(list.columns));
  }
  op->replaceAllUsesWith(SmallVector<Value>(ArrayRef(results)));
  op->erase();
}

/// The columns, after the first, of each list among `values`.
SmallVector<Value> ListExporter::getOtherColumns(ValueRange values) {
  SmallVector<Value> others;
  for (Value value : values)
    if (tg::isList(value.getType()))
      llvm::append_range(others, llvm::drop_begin(columnsOf[value]));
  return others;
}

/// `all` are values that are `like` others, and then their other columns.
void ListExporter::setColumns(ValueRange all, ValueRange like) {
  ValueRange others = all.drop_front(like.size());
  for (auto [value, model] : llvm::zip(all, like)) {
    if (!tg::isList(value.getType()))
      continue;
    size_t count = columnsOf[model].size() - 1;
    columnsOf[value] = {value};
    llvm::append_range(columnsOf[value], others.take_front(count));
    others = others.drop_front(count);
  }
}

void ListExporter::rewriteRegions(Operation *op) {
  bool isLoop = isa<tg::WhileOp>(op);
  SmallVector<Value> models = op->getOperands();
  if (isLoop)
    op = appendResults(op, getOtherColumns(models));
  for (Region &region : op->getRegions()) {
    if (isLoop)
      setColumns(region.getArguments(), models);
    rewrite(region.front());
    if (auto yield = dyn_cast<tg::YieldOp>(region.front().back())) {
      models = yield.getValues();
      yield.getValuesMutable().append(getOtherColumns(models));
    }
  }
  if (!isLoop)
    op = appendResults(op, getOtherColumns(models));
  setColumns(op->getResults(), models);
}

void ListExporter::rewrite(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (op->getNumRegions() > 0)
      rewriteRegions(op);
    else if (getSubjectList(op))
      rewriteListOp(op, *layoutOf.at(op));
  }
}

LogicalResult ListExporter::run(func::FuncOp function) {
  ListFlow flow(function);
  SmallVector<Value> lists;
  function.walk([&](Operation *op) {
    if (Value list = getSubjectList(op)) {
      Layout &layout = layouts[flow.getGroup(list)];
      addNeeds(op, layout);
      layoutOf[op] = &layout;
      lists.push_back(list);
    }
  });
  for (Value list : lists)
    if (failed(layOut(flow.getGroup(list), flow, list.getLoc())))
      return failure();
  if (!lists.empty())
    rewrite(function.front());
  return success();
}

/// Lists that have nothing in common but their empty start need no columns for
/// each other's elements.
static void unshareEmptyLists(func::FuncOp function) {
  function.walk([](tg::ListCreateOp op) {
    while (op.getList().hasNUsesOrMore(2))
      op->use_begin()->set(OpBuilder(op).clone(*op)->getResult(0));
  });
}

LogicalResult exportLists(func::FuncOp function) {
  unshareEmptyLists(function);
  return ListExporter().run(function);
}

} // namespace mlir::graft::tf
