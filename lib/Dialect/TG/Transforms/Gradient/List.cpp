// Reading a list adds to its gradient's element, and writing takes that away.

#include "Backward.h"
#include "graft/Dialect/TG/IR/Sizes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::graft::tg {

//===----------------------------------------------------------------------===//
// List ops as formulas
//===----------------------------------------------------------------------===//

namespace {
/// An element's shape, as the ops take it.
struct ShapeOperands {
  ShapeOperands(Builder &builder, ArrayRef<Expr> sizes) {
    Shape shape;
    for (Expr size : sizes) {
      shape.push_back(size.constant().value_or(ShapedType::kDynamic));
      if (!size.constant())
        values.push_back(size);
    }
    attr = builder.getDenseI64ArrayAttr(shape);
  }

  SmallVector<Value> values;
  DenseI64ArrayAttr attr;
};
} // namespace

static Expr lengthOf(Expr list) { return apply<ListLengthOp>(list); }

/// Measures a forward list where it is made, so that it need not be kept.
static Expr measure(ExprBuilder &builder, Value list) {
  OpBuilder::InsertionGuard guard(builder.ops);
  builder.ops.setInsertionPointAfterValue(list);
  return lengthOf(builder.wrap(list));
}

static Expr resize(Expr list, Expr length) {
  return list.builder().create<ListResizeOp>(list, length);
}

static Expr write(Expr list, Expr index, Expr element) {
  return list.builder().create<ListWriteOp>(list, index, element,
                                            /*grow=*/false);
}

static Expr read(Expr list, Expr index, Type type) {
  return list.builder().create<ListReadOp>(type, list, index, ValueRange(),
                                           DenseI64ArrayAttr());
}

/// An element that is like `model`, or zeros like that.
static Expr readLike(Expr list, Expr index, Expr model) {
  ExprBuilder &builder = list.builder();
  Exprs sizes = model.sizes();
  ShapeOperands shape(builder.ops, sizes);
  return builder
      .create<ListReadOp>(Value(model).getType(), list, index, shape.values,
                          shape.attr)
      .reshape(sizes);
}

/// Applies `step` to `list` for each index below `count`.
static Expr repeat(Expr count, Expr list,
                   function_ref<Expr(Expr index, Expr list)> step) {
  return list.builder().loop(
      {count.like(0), list}, [&](ArrayRef<Expr> now) { return now[0] < count; },
      [&](ArrayRef<Expr> now) {
        return Exprs{now[0] + 1, step(now[0], now[1])};
      })[1];
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

namespace {
/// Puts together the lists that may be one another, to learn what they hold.
class Contents {
public:
  explicit Contents(Value list) {
    Operation *owner = list.getParentBlock()->getParentOp();
    if (!isa<func::FuncOp>(owner))
      owner = owner->getParentOfType<func::FuncOp>();
    owner->walk([&](Operation *op) { visit(op); });
    // The lists within one family of lists are a family too.
    for (unsigned count = 0; count != families.getNumClasses();) {
      count = families.getNumClasses();
      for (const Access &access : accesses)
        if (isList(access.type))
          merge(access.element, find(access.list)->element);
    }
  }

  struct Access {
    Value list;
    /// That of an element, with unknown sizes.
    Type type;
    Value element;
  };

  /// Null if nothing is read from the list or written to it.
  const Access *find(Value list) const {
    const Access *found = llvm::find_if(accesses, [&](const Access &access) {
      return families.isEquivalent(access.list.getImpl(), list.getImpl());
    });
    return found == accesses.end() ? nullptr : found;
  }

private:
  void merge(ValueRange lhs, ValueRange rhs) {
    for (auto [left, right] : llvm::zip(lhs, rhs))
      if (isList(left.getType()) && isList(right.getType()))
        families.unionSets(left.getImpl(), right.getImpl());
  }

  void note(Operation *op, Value element, int64_t addedAxes) {
    Type type = element.getType();
    if (!isList(type))
      type = getTensorType(element).clone(
          Shape(getRank(element) - addedAxes, ShapedType::kDynamic));
    accesses.push_back({op->getOperand(0), type, element});
  }

  void visit(Operation *op) {
    if (isa<ListResizeOp, ListScatterOp, ListSplitOp, ListWriteOp,
            ListZerosLikeOp, WhileOp>(op))
      merge(op->getOperands(), op->getResults());
    if (isa<YieldOp>(op))
      merge(op->getOperands(), op->getParentOp()->getResults());
    if (auto loop = dyn_cast<WhileOp>(op))
      merge(loop.getBody().getArguments(), loop.getResults());
    if (isa<ListScatterOp, ListSplitOp, ListWriteOp>(op))
      note(op, op->getOperands().back(), isa<ListScatterOp>(op) ? 1 : 0);
    if (isa<ListConcatOp, ListGatherOp, ListReadOp>(op))
      note(op, op->getResult(0), isa<ListGatherOp>(op) ? 1 : 0);
  }

  llvm::EquivalenceClasses<mlir::detail::ValueImpl *> families;
  SmallVector<Access> accesses;
};
} // namespace

/// No gradient nests lists this deep, but a list may hold itself.
static constexpr int kMaxSumDepth = 16;

static Expr addEach(const Contents &contents, Value list, Expr lhs, Expr rhs,
                    int depth = 0) {
  ExprBuilder &builder = lhs.builder();
  const Contents::Access *access = contents.find(list);
  if (depth == kMaxSumDepth)
    builder.refuse() << "cannot differentiate lists that nest more than "
                     << kMaxSumDepth << " deep";
  if (!access || builder.hasFailed())
    return lhs;
  Expr count = lengthOf(rhs);
  auto addOne = [&](Expr index, Expr sum) {
    auto add = [&] {
      Expr term = read(rhs, index, access->type);
      return write(sum, index,
                   isList(access->type)
                       ? addEach(contents, access->element,
                                 read(sum, index, access->type), term,
                                 depth + 1)
                       : readLike(sum, index, term) + term);
    };
    return builder.branch(builder.create<ListHoldsOp>(rhs, index), add,
                          [&] { return sum; });
  };
  return repeat(count, resize(lhs, max(lengthOf(lhs), count)), addOne);
}

Expr addLists(Value list, Expr lhs, Expr rhs) {
  return addEach(Contents(list), list, lhs, rhs);
}

Expr createZeroList(ExprBuilder &builder, Value list) {
  return createList(measure(builder, list));
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

/// Only a mutable list that could not be followed is left as such.
static bool refuseMutable(Value list, Backward &g) {
  bool isMutable = isa<MutableListType>(list.getType());
  if (isMutable)
    g.refuse() << "cannot differentiate: this TensorFlow 1 array or stack is "
                  "passed on as a value, or has a gradient of its own; "
                  "differentiate the forward graph alone";
  return isMutable;
}

static void readGradient(ListReadOp op, Backward &g) {
  if (refuseMutable(op.getList(), g))
    return;
  Expr dy = g.gradientOf(op), index = g.wrap(op.getIndex());
  g.update(op.getList(), [&](Expr sum) {
    return write(sum, index,
                 isList(op.getType())
                     ? addLists(op, read(sum, index, op.getType()), dy)
                     : readLike(sum, index, dy) + dy);
  });
}

static void gatherGradient(ListGatherOp op, Backward &g) {
  Value list = op.getList();
  if (refuseMutable(list, g))
    return;
  Expr dy = g.gradientOf(op), indices = g.wrap(op.getIndices());
  if (matchIota(indices) && !g.hasGradient(list))
    return g.add(list,
                 g.create<ListScatterOp>(g.gradientOf(list), indices, dy));
  g.update(list, [&](Expr whole) {
    return repeat(indices.size(0), whole, [&](Expr row, Expr sum) {
      Expr index = indices.gather(row, 0), term = dy.gather(row, 0);
      return write(sum, index, readLike(sum, index, term) + term);
    });
  });
}

static void concatGradient(ListConcatOp op, Backward &g) {
  if (refuseMutable(op.getList(), g))
    return;
  g.add(op.getList(),
        g.create<ListSplitOp>(createList(g.index(0)), op.getLengths(),
                              g.gradientOf(op.getResult())));
}

//===----------------------------------------------------------------------===//
// Updating
//===----------------------------------------------------------------------===//

static void writeGradient(ListWriteOp op, Backward &g) {
  Expr dy = g.gradientOf(op), index = g.wrap(op.getIndex());
  Expr x = g.wrap(op.getElement());
  Type type = op.getElement().getType();
  g.add(x, [&] {
    return isList(type) ? resize(read(dy, index, type), measure(g, x))
                        : readLike(dy, index, x);
  });
  g.add(op.getList(), [&] {
    return write(dy, index,
                 isList(type) ? createList(g.index(0)) : zerosLike(x));
  });
}

static void resizeGradient(ListResizeOp op, Backward &g) {
  Expr kept = resize(g.gradientOf(op), g.wrap(op.getLength()));
  g.add(op.getList(), resize(kept, measure(g, op.getList())));
}

static void scatterGradient(ListScatterOp op, Backward &g) {
  Expr dy = g.gradientOf(op), rows = g.wrap(op.getRows());
  Expr indices = g.wrap(op.getIndices());
  g.add(rows, [&] {
    ShapeOperands shape(g.ops, ArrayRef(rows.sizes()).drop_front());
    Expr all = g.create<ListGatherOp>(op.getRows().getType(), dy, indices,
                                      shape.values, shape.attr);
    return keepLastOfEach(all, indices);
  });
  g.add(op.getList(),
        [&] { return g.create<ListScatterOp>(dy, indices, zerosLike(rows)); });
}

static void splitGradient(ListSplitOp op, Backward &g) {
  Expr dy = g.gradientOf(op), rows = g.wrap(op.getRows());
  Expr lengths = g.wrap(op.getLengths());
  g.add(rows, [&] {
    Exprs sizes = rows.sizes();
    sizes.front() = g.index(-1);
    ShapeOperands shape(g.ops, sizes);
    return g.create<ListConcatOp>(
        op.getRows().getType(), op.getLengths().getType(),
        resize(dy, lengths.size(0)), lengths, shape.values, shape.attr);
  });
  g.add(op.getList(),
        [&] { return g.create<ListSplitOp>(dy, lengths, zerosLike(rows)); });
}

void addListGradients(GradientRules &rules) {
  rules.add(concatGradient);
  rules.add(gatherGradient);
  rules.add(readGradient);
  rules.add(resizeGradient);
  rules.add(scatterGradient);
  rules.add(splitGradient);
  rules.add(writeGradient);
}

} // namespace mlir::graft::tg
