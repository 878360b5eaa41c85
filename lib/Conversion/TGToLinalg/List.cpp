// The runtime holds lists, so each op becomes a call, as list_abi.h has it.

#include "Lowering.h"

#include "graft/Dialect/TG/IR/Sizes.h"
#include "graft/Support/Storage.h"
#include "graft/list_abi.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/xxhash.h"

namespace mlir::graft {
namespace {

using kernel::ListOperation;

static_assert(static_cast<int>(ListOperation::write) == GRAFT_LIST_WRITE &&
              static_cast<int>(ListOperation::split) == GRAFT_LIST_SPLIT);

/// Collects the operands of a call.
class Call {
public:
  Call(Lowering &b, ListOperation operation) : b(b), operation(operation) {}

  Call &buffer(Value source) {
    buffers.push_back(b.get(source).value);
    return *this;
  }

  Call &word(int64_t constant) { return word(b.index(constant)); }
  Call &word(Value integer) {
    words.push_back(b.toI64(integer));
    return *this;
  }
  /// The value of a `tensor<i64>`.
  Call &scalar(Value source) { return word(b.read(b.get(source), {})); }

  Call &sizes(ValueRange all) {
    word(std::ssize(all));
    for (Value size : all)
      word(size);
    return *this;
  }

  template <typename Op>
  Call &shape(Op op) {
    std::optional<ArrayRef<int64_t>> known = op.getStaticShape();
    return known ? sizes(b.getSizes(getMixedValues(*known, op.getShape(), b)))
                 : word(-1);
  }

  Call &layout(Value source) {
    return word(getNumberBytes(source.getType())).sizes(b.get(source).sizes);
  }

  /// That of the elements of `type`, less its first `skipped` axes.
  Call &kind(Type type, int64_t skipped = 0) {
    return word(getNumberBytes(type))
        .word(getSignlessType(type).getRank() - skipped);
  }

  /// Passes `source` unless it just counts, which needs no wait for a device.
  Call &indices(Value source) {
    return tg::matchIota(source) ? word(0) : buffer(source).word(1);
  }

  Value giveWord() { return emit(b.getIndexType()).front(); }

  /// Sets the results of `op`, checking their sizes.
  void give(Operation *op) {
    auto types = llvm::map_to_vector(op->getResultTypes(), [](Type t) -> Type {
      RankedTensorType type = getSignlessType(t);
      return type.clone(tg::Shape(type.getRank(), ShapedType::kDynamic));
    });
    for (auto [result, value] : llvm::zip_equal(op->getResults(), emit(types)))
      b.set(result, b.conform(b.measure(value), result.getType()));
  }

private:
  static int64_t getNumberBytes(Type type) {
    return tg::isList(type) ? 0 : getStorageBytes(getElementTypeOrSelf(type));
  }

  ValueRange emit(TypeRange types) {
    return kernel::UseListOp::create(b, types, operation, buffers, words)
        .getResults();
  }

  Lowering &b;
  ListOperation operation;
  Values buffers, words;
};

Call use(Lowering &b, ListOperation operation, Value list) {
  return Call(b, operation).buffer(list);
}

Value getLength(Lowering &b, Value vector) { return b.get(vector).sizes[0]; }

void lowerCreate(tg::ListCreateOp op, Lowering &b) {
  int64_t flags =
      (isa<tg::MutableListType>(op.getType()) ? GRAFT_LIST_MUTABLE : 0) |
      (op.getWriteOnce() ? GRAFT_LIST_WRITE_ONCE : 0) |
      (op.getReadOnce() ? GRAFT_LIST_READ_ONCE : 0) |
      (op.getSameShapes() ? GRAFT_LIST_SAME_SHAPES : 0);
  Call(b, ListOperation::create)
      .scalar(op.getLength())
      .scalar(op.getLimit())
      .word(flags)
      .shape(op)
      .give(op);
}

void lowerLength(tg::ListLengthOp op, Lowering &b) {
  b.setSize(op, use(b, ListOperation::length, op.getList()).giveWord());
}

void lowerElementSize(tg::ListElementSizeOp op, Lowering &b) {
  b.setSize(op, use(b, ListOperation::element_size, op.getList())
                    .word(op.getAxis())
                    .giveWord());
}

void lowerHolds(tg::ListHoldsOp op, Lowering &b) {
  Value holds = b(use(b, ListOperation::holds, op.getList())
                      .scalar(op.getIndex())
                      .giveWord())
                    .differs(0);
  b.set(op, {tensor::FromElementsOp::create(b, op.getType(), holds), {}});
}

void lowerRead(tg::ListReadOp op, Lowering &b) {
  use(b, ListOperation::read, op.getList())
      .scalar(op.getIndex())
      .kind(op.getType())
      .shape(op)
      .give(op);
}

void lowerGather(tg::ListGatherOp op, Lowering &b) {
  Value count = getLength(b, op.getIndices());
  use(b, ListOperation::gather, op.getList())
      .word(count)
      .indices(op.getIndices())
      .kind(op.getType(), /*skipped=*/1)
      .shape(op)
      .give(op);
  Tensor rows = b.get(op);
  if (!getConstant(rows.sizes.front()))
    rows.sizes.front() = count;
  b.set(op, rows);
}

void lowerConcat(tg::ListConcatOp op, Lowering &b) {
  use(b, ListOperation::concat, op.getList())
      .buffer(op.getDefaultLengths())
      .word(getLength(b, op.getDefaultLengths()))
      .kind(op.getResult().getType())
      .shape(op)
      .give(op);
}

void lowerZerosLike(tg::ListZerosLikeOp op, Lowering &b) {
  use(b, ListOperation::zeros_like, op.getList()).give(op);
}

void lowerGradient(tg::ListGradientOp op, Lowering &b) {
  use(b, ListOperation::gradient, op.getList())
      .word(static_cast<int64_t>(llvm::xxh3_64bits(op.getSource()) >> 1))
      .give(op);
}

void lowerWrite(tg::ListWriteOp op, Lowering &b) {
  use(b, ListOperation::write, op.getList())
      .buffer(op.getElement())
      .scalar(op.getIndex())
      .word(op.getGrow() ? 1 : 0)
      .layout(op.getElement())
      .give(op);
}

void lowerResize(tg::ListResizeOp op, Lowering &b) {
  use(b, ListOperation::resize, op.getList()).scalar(op.getLength()).give(op);
}

void lowerScatter(tg::ListScatterOp op, Lowering &b) {
  Value count = getLength(b, op.getIndices()),
        rows = getLength(b, op.getRows());
  b.check(b(count).equals(rows), "there are {} indices for {} rows",
          {count, rows});
  use(b, ListOperation::scatter, op.getList())
      .buffer(op.getRows())
      .indices(op.getIndices())
      .layout(op.getRows())
      .give(op);
}

void lowerSplit(tg::ListSplitOp op, Lowering &b) {
  use(b, ListOperation::split, op.getList())
      .buffer(op.getRows())
      .buffer(op.getLengths())
      .word(getLength(b, op.getLengths()))
      .layout(op.getRows())
      .give(op);
}

} // namespace

void addListLowerings(Lowering &lowering) {
  lowering.add(lowerConcat);
  lowering.add(lowerCreate);
  lowering.add(lowerElementSize);
  lowering.add(lowerGather);
  lowering.add(lowerGradient);
  lowering.add(lowerHolds);
  lowering.add(lowerLength);
  lowering.add(lowerRead);
  lowering.add(lowerResize);
  lowering.add(lowerScatter);
  lowering.add(lowerSplit);
  lowering.add(lowerWrite);
  lowering.add(lowerZerosLike);
}

} // namespace mlir::graft
