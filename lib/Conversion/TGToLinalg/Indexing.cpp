#include "Routine.h"

#include "../Growth.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::graft {
namespace {

/// Keeps a concatenation's kernel within the buffers that a GPU can bind.
constexpr size_t maxConcatParts = 8;

void checkSlice(Lowering &b, size_t axis, Int start, Int size, Int stride,
                Value limit) {
  Int last = start + (size - 1) * stride;
  Int inBounds = (start >= 0) & (start < limit) & (last >= 0) & (last < limit);
  // Bounding both factors keeps `last` from wrapping back into range.
  Int small = (size <= limit) &
              (size.equals(1) | ((stride <= limit) & (stride + limit >= 0)));
  b.check(size.equals(0) | ((size > 0) & inBounds & small),
          "a slice of {} elements from index {} is out of bounds on axis " +
              Twine(axis) + ", which has {}",
          {size, start, limit});
}

void lowerSlice(tg::SliceOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  Values starts = b.getSizes(op.getMixedStarts());
  Values sizes = b.getSizes(op.getMixedSizes());
  Values strides = b.getSizes(op.getMixedStrides());
  for (auto [axis, limit] : llvm::enumerate(input.sizes)) {
    bool whole = getConstant(starts[axis]) == 0 &&
                 getConstant(strides[axis]) == 1 &&
                 isSameSize(sizes[axis], limit);
    if (!whole)
      checkSlice(b, axis, b(starts[axis]), b(sizes[axis]), b(strides[axis]),
                 limit);
  }
  b.define(op, sizes, [&](ValueRange indices) {
    Values at;
    for (auto [index, start, stride] :
         llvm::zip_equal(indices, starts, strides))
      at.push_back(b(index) * stride + start);
    return b.read(input, at);
  });
}

/// Reads from whichever of `parts` holds `indices`, by bisection. `starts` has
/// the position of each part along `axis`.
Value readParts(Lowering &b, ArrayRef<Tensor> parts, ValueRange starts,
                size_t axis, ValueRange indices) {
  if (parts.size() == 1) {
    Values at = indices;
    at[axis] = b(at[axis]) - starts.front();
    return b.read(parts.front(), at);
  }
  size_t half = parts.size() / 2;
  return b
      .branch(
          b(indices[axis]) < starts[half],
          [&] {
            return Values{readParts(b, parts.take_front(half),
                                    starts.take_front(half), axis, indices)};
          },
          [&] {
            return Values{readParts(b, parts.drop_front(half),
                                    starts.drop_front(half), axis, indices)};
          })
      .front();
}

Tensor concatenate(Lowering &b, ArrayRef<Tensor> parts, Values sizes,
                   size_t axis) {
  if (parts.size() > maxConcatParts) {
    size_t groupSize = llvm::divideCeil(parts.size(), maxConcatParts);
    SmallVector<Tensor> groups;
    for (size_t first = 0; first < parts.size(); first += groupSize)
      groups.push_back(concatenate(
          b, parts.drop_front(first).take_front(groupSize), sizes, axis));
    return concatenate(b, groups, sizes, axis);
  }
  Values starts;
  Int end = b.index(0);
  for (const Tensor &part : parts) {
    starts.push_back(end);
    end = end + part.sizes[axis];
  }
  sizes[axis] = end;
  return b.generate(parts.front().elementType(), sizes,
                    [&](ValueRange indices) {
                      return readParts(b, parts, starts, axis, indices);
                    });
}

/// Writes the other `parts` behind the first, in its memory if that has room.
/// `axis` must be the outermost.
Tensor append(Lowering &b, ArrayRef<Tensor> parts, Values sizes, size_t axis) {
  const Tensor &head = parts.front();
  Tensor tail = parts.size() == 2
                    ? parts.back()
                    : concatenate(b, parts.drop_front(), sizes, axis);
  sizes[axis] = b(head.sizes[axis]) + tail.sizes[axis];
  Value kept = b.product(head.sizes), added = b.product(tail.sizes);
  tail = b.reshape(tail, added);

  Routine routine(b);
  Memory joined = routine.update(head, {b(kept) + added});
  routine.run(b.index(1), b.index(1), added, [&](Int, Int, Int position) {
    joined.set({position + kept}, b.read(tail, {position}));
  });
  return joined.toTensor(sizes);
}

void lowerConcat(tg::ConcatOp op, Lowering &b) {
  SmallVector<Tensor> parts = llvm::map_to_vector(
      op.getInputs(), [&](Value input) { return b.get(input); });
  const Tensor &first = parts.front();
  Values sizes = first.sizes;
  for (const Tensor &part : llvm::drop_begin(parts)) {
    Int fits = b.boolean(true);
    for (auto [axis, size] : llvm::enumerate(part.sizes)) {
      if (std::cmp_equal(axis, op.getAxis()))
        continue;
      fits = fits & b(size).equals(sizes[axis]);
      if (getConstant(size))
        sizes[axis] = size;
    }
    b.check(
        fits,
        "cannot concatenate " + formatShape(first.rank()) + " and " +
            formatShape(part.rank()) + " along axis " + Twine(op.getAxis()),
        llvm::to_vector(llvm::concat<const Value>(first.sizes, part.sizes)));
  }
  bool appends =
      growsLoopVariable(op) &&
      getConstantProduct(ValueRange(sizes).take_front(op.getAxis())) == 1;
  b.setResult(op,
              (appends ? append : concatenate)(b, parts, sizes, op.getAxis()));
}

void lowerPad(tg::PadOp op, Lowering &b) {
  Tensor input = b.get(op.getInput());
  Values low = b.getSizes(op.getMixedLow()),
         high = b.getSizes(op.getMixedHigh());
  Values sizes;
  for (auto [size, before, after] : llvm::zip_equal(input.sizes, low, high)) {
    b.check((b(before) >= 0) & (b(after) >= 0) & (b(before) + after >= 0),
            "the padding {}, {} is negative", {before, after});
    sizes.push_back(b(size) + before + after);
  }
  b.checkSizes(sizes);
  b.define(op, sizes, [&](ValueRange indices) {
    Values at;
    Int inside = b.boolean(true);
    for (auto [axis, index] : llvm::enumerate(indices)) {
      Int position = b(index) - low[axis];
      at.push_back(position);
      if (getConstant(low[axis]) != 0)
        inside = inside & (position >= 0);
      if (getConstant(high[axis]) != 0)
        inside = inside & (position < input.sizes[axis]);
    }
    Value padding = b.read(b.get(op.getPaddingValue()), {});
    return b
        .branch(
            inside, [&] { return Values{b.read(input, at)}; },
            [&] { return Values{padding}; })
        .front();
  });
}

void lowerGather(tg::GatherOp op, Lowering &b) {
  Tensor input = b.get(op.getInput()), chosen = b.get(op.getIndices());
  size_t axis = op.getAxis(), batchRank = op.getBatchDims();
  size_t chosenRank = chosen.rank() - batchRank;
  for (size_t batch = 0; batch < batchRank; ++batch)
    b.check(b(input.sizes[batch]).equals(chosen.sizes[batch]),
            "the input has {} elements on batch axis " + Twine(batch) +
                ", but the indices have {}",
            {input.sizes[batch], chosen.sizes[batch]});

  ValueRange inputSizes = input.sizes;
  Values sizes = inputSizes.take_front(axis);
  llvm::append_range(sizes, llvm::drop_begin(chosen.sizes, batchRank));
  llvm::append_range(sizes, inputSizes.drop_front(axis + 1));

  bool isUnsigned = getElementTypeOrSelf(op.getIndices()).isUnsignedInteger();
  auto widen = [&](Value index) -> Int {
    if (!isUnsigned || index.getType().isInteger(64))
      return b.toI64(index);
    return b(arith::ExtUIOp::create(b, b.getI64Type(), index));
  };
  // TensorFlow looks at no index when the result is empty.
  Int limit = b.toI64(inputSizes[axis]), isEmpty = b.product(sizes).equals(0);
  b.check((limit > 0) | isEmpty, "cannot gather from an empty axis");
  b.checkElements(chosen, [&](Value element) {
    Int index = widen(element);
    b.check(((index >= 0) & (index < limit)) | isEmpty,
            "index {} is not in [0, {})", {index, limit});
  });

  Value last = limit - 1;
  b.define(op, sizes, [&](ValueRange indices) {
    Values chosenAt = indices.take_front(batchRank);
    llvm::append_range(chosenAt, indices.slice(axis, chosenRank));
    Values at = indices.take_front(axis);
    // A device runs on after a failed check, and must stay in bounds.
    at.push_back(b.toIndex(widen(b.read(chosen, chosenAt)).min(last).max(0)));
    llvm::append_range(at, indices.drop_front(axis + chosenRank));
    return b.read(input, at);
  });
}

} // namespace

void addIndexingLowerings(Lowering &lowering) {
  lowering.add(lowerConcat);
  lowering.add(lowerGather);
  lowering.add(lowerPad);
  lowering.add(lowerSlice);
}

} // namespace mlir::graft
