#include "Positions.h"
#include "Rules.h"

namespace mlir::graft::tf {

//===----------------------------------------------------------------------===//
// Joining and splitting
//===----------------------------------------------------------------------===//

static Outputs concatenate(Node &node, unsigned axisInput) {
  Exprs parts = node.inputs();
  parts.erase(parts.begin() + axisInput);
  if (parts.empty())
    return node.refuse() << "there is nothing to concatenate";
  std::optional<int64_t> axis = node.axisInput(axisInput, parts.front().rank());
  return axis ? node.concat(parts, *axis) : Outputs();
}

static Outputs pack(Node &node) {
  Exprs parts = node.inputs();
  if (parts.empty())
    return node.refuse() << "Pack needs an input";
  int64_t rank = parts.front().rank();
  std::optional<int64_t> axis =
      node.normalizeAxis(node.intAttr("axis"), rank + 1);
  if (!axis)
    return {};
  for (auto [input, part] : llvm::enumerate(parts))
    part = node.ranked(input, rank).expand(*axis);
  return node.concat(parts, *axis);
}

/// Consecutive parts of `x` along `axis`.
static Exprs cut(Expr x, int64_t axis, ArrayRef<Expr> sizes) {
  Exprs parts;
  Expr start = x.builder().index(0);
  for (Expr size : sizes) {
    parts.push_back(x.sliceAlong(axis, start, size));
    start = start + size;
  }
  return parts;
}

static Outputs unpack(Node &node) {
  Expr x = node[0];
  std::optional<int64_t> axis =
      node.normalizeAxis(node.intAttr("axis"), x.rank());
  if (!axis)
    return {};
  int64_t count = node.intAttr("num");
  node.check(equal(x.size(*axis), count),
             "cannot unpack an axis of size {} into " + Twine(count) + " parts",
             x.size(*axis));
  Exprs parts = cut(x, *axis, Exprs(count, node.index(1)));
  for (Expr &part : parts)
    part = part.squeeze(*axis);
  return parts;
}

static Outputs split(Node &node) {
  Expr x = node[1];
  std::optional<int64_t> axis = node.axisInput(0, x.rank());
  if (!axis)
    return {};
  int64_t count = node.intAttr("num_split");
  Expr size = x.size(*axis);
  node.check(equal(size % count, 0),
             "cannot split an axis of size {} into " + Twine(count) +
                 " equal parts",
             size);
  return cut(x, *axis, Exprs(count, size / count));
}

static Outputs splitV(Node &node) {
  Expr x = node[0];
  std::optional<int64_t> axis = node.axisInput(2, x.rank());
  if (!axis)
    return {};
  Exprs sizes = node.integers(1, node.intAttr("num_split"));
  Expr whole = x.size(*axis), given = node.index(0), missing = node.index(0);
  for (Expr size : sizes) {
    given = given + max(size, 0);
    missing = missing + equal(size, -1).cast(missing.dtype());
  }
  node.check(missing <= 1, "only one size may be -1, but {} are", missing);
  node.check(select(missing > 0, given <= whole, equal(given, whole)),
             "cannot split an axis of size {} into parts that add up to {}",
             {whole, given});
  for (Expr &size : sizes)
    size = select(equal(size, -1), whole - given, size);
  return cut(x, *axis, sizes);
}

//===----------------------------------------------------------------------===//
// Slicing
//===----------------------------------------------------------------------===//

static Outputs slice(Node &node) {
  Expr x = node[0];
  Exprs starts = node.integers(1, x.rank()), sizes = node.integers(2, x.rank());
  for (auto [axis, limit, start, size] :
       llvm::enumerate(x.sizes(), starts, sizes)) {
    size = select(equal(size, -1), limit - start, size);
    // An empty slice reads nothing, so tg.slice would let it start anywhere.
    if (size.constant().value_or(0) == 0 && start.constant() != 0)
      node.check((start >= 0) & (start <= limit),
                 "the slice starts at {}, but axis " + Twine(axis) +
                     " has size {}",
                 {start, limit});
  }
  return x.slice(starts, sizes, Exprs(x.rank(), node.index(1)));
}

namespace {
/// Applies Python's subscripts, such as `x[i, ..., None, 1:-1:2]`, in order.
class Subscripts {
public:
  Subscripts(Node &node, ArrayRef<Expr> inputSizes)
      : node(node), inputSizes(inputSizes) {}

  void addNewAxis() { resultSizes.push_back(node.index(1)); }

  void addWholeAxes(int64_t count) {
    for (; count > 0; --count)
      addRange(std::nullopt, std::nullopt, node.index(1));
  }

  void addIndex(Expr index) {
    take(fromEnd(index, nextSize()), node.index(1), node.index(1));
  }

  void addRange(std::optional<Expr> begin, std::optional<Expr> end,
                Expr stride) {
    Expr size = nextSize(), forward = stride > 0;
    Expr lowest = select(forward, node.index(0), -1);
    Expr highest = select(forward, size, size - 1);
    auto clamp = [&](Expr index) {
      return min(max(fromEnd(index, size), lowest), highest);
    };
    Expr first = begin ? clamp(*begin) : select(forward, lowest, highest);
    Expr last = end ? clamp(*end) : select(forward, highest, lowest);
    resultSizes.push_back(max(ceilDiv(last - first, stride), 0));
    take(first, resultSizes.back(), stride);
  }

  Expr read(Expr input) const {
    return input.slice(starts, sizes, strides).reshape(resultSizes);
  }

  /// Puts `value`, broadcast, where `read` would read `x`.
  Expr write(Expr x, Expr value) const {
    Expr offsets = node.index(0);
    for (int64_t axis : llvm::seq(x.rank())) {
      Expr index = node.iota(sizes[axis]) * strides[axis] + starts[axis];
      if (sizes[axis].constant() == 1)
        node.checkRange(index, inputSizes[axis],
                        "on axis " + Twine(axis) + ", index");
      offsets = offsets * inputSizes[axis] + index.alignTo(axis, x.rank());
    }
    return scatter(std::nullopt, toVector(x), toVector(offsets),
                   toVector(value.broadcastTo(resultSizes)))
        .reshape(inputSizes);
  }

  /// Puts the node's `input` where `read` reads, among zeros.
  Expr spread(unsigned input) const {
    Expr x = node.sized(input, resultSizes).reshape(sizes), zero = x.like(0);
    for (int64_t axis : llvm::seq(x.rank())) {
      Expr start = starts[axis], size = sizes[axis], stride = strides[axis];
      if (stride.constant() == 1) {
        x = x.padAlong(axis, zero, start, inputSizes[axis] - start - size);
        continue;
      }
      Expr distance = node.iota(inputSizes[axis]) - start;
      Expr steps = distance / stride;
      Expr isRead =
          equal(steps * stride, distance) & (steps >= 0) & (steps < size);
      x = x.gatherOr(steps, axis, isRead, zero);
    }
    return x.reshape(inputSizes);
  }

private:
  static Expr fromEnd(Expr index, Expr size) {
    return select(index < 0, index + size, index);
  }

  Expr nextSize() { return inputSizes[starts.size()]; }

  void take(Expr start, Expr size, Expr stride) {
    starts.push_back(start);
    sizes.push_back(size);
    strides.push_back(stride);
  }

  Node &node;
  Exprs inputSizes, starts, sizes, strides, resultSizes;
};
} // namespace

/// The subscripts in inputs 1 to 3 and the masks, for a tensor of `sizes`.
static std::optional<Subscripts> readSubscripts(Node &node,
                                                ArrayRef<Expr> sizes) {
  Exprs begins = node.vector(1);
  int64_t count = std::ssize(begins);
  Exprs ends = node.integers(2, count), strides = node.integers(3, count);
  auto isSet = [&](StringRef mask, int64_t bit) {
    return bit < 64 && (node.intAttr(mask) >> bit & 1) != 0;
  };

  int64_t ellipses = 0, namedAxes = 0;
  for (int64_t i : llvm::seq(count)) {
    if (isSet("ellipsis_mask", i))
      ++ellipses;
    else if (!isSet("new_axis_mask", i))
      ++namedAxes;
  }
  int64_t otherAxes = std::ssize(sizes) - namedAxes;
  if (ellipses > 1)
    node.refuse() << "a slice may have only one ellipsis";
  if (otherAxes < 0)
    node.refuse() << "cannot apply " << namedAxes
                  << " subscripts to a tensor of rank " << sizes.size();
  if (node.hasFailed())
    return std::nullopt;

  Subscripts subscripts(node, sizes);
  for (int64_t i : llvm::seq(count)) {
    if (isSet("ellipsis_mask", i)) {
      subscripts.addWholeAxes(otherAxes);
    } else if (isSet("new_axis_mask", i)) {
      subscripts.addNewAxis();
    } else if (isSet("shrink_axis_mask", i)) {
      node.check(strides[i] > 0, "a single index cannot have the stride {}",
                 strides[i]);
      subscripts.addIndex(begins[i]);
    } else {
      node.check(notEqual(strides[i], 0), "a stride must not be 0");
      subscripts.addRange(
          isSet("begin_mask", i) ? std::nullopt : std::optional(begins[i]),
          isSet("end_mask", i) ? std::nullopt : std::optional(ends[i]),
          strides[i]);
    }
  }
  if (ellipses == 0)
    subscripts.addWholeAxes(otherAxes);
  return subscripts;
}

static Outputs stridedSlice(Node &node) {
  std::optional<Subscripts> subscripts = readSubscripts(node, node[0].sizes());
  return subscripts ? subscripts->read(node[0]) : Outputs();
}

static Outputs stridedSliceGrad(Node &node) {
  std::optional<Subscripts> subscripts = readSubscripts(node, node.vector(0));
  return subscripts ? subscripts->spread(4) : Outputs();
}

static Outputs stridedSliceUpdate(Node &node) {
  std::optional<Subscripts> subscripts = readSubscripts(node, node[0].sizes());
  return subscripts ? subscripts->write(node[0], node[4]) : Outputs();
}

static Outputs reverse(Node &node) {
  Expr x = node[0];
  std::optional axes = node.axesInput(1, x.rank());
  if (!axes)
    return {};
  for (int64_t axis : *axes)
    x = x.reverse(axis);
  return x;
}

/// The first version has a bool for each axis.
static Outputs reverseMarked(Node &node) {
  Expr x = node[0];
  for (auto [axis, isMarked] : llvm::enumerate(node.integers(1, x.rank()))) {
    auto along = static_cast<int64_t>(axis);
    Expr index = node.iota(x.size(along));
    if (isMarked.constant() != 0)
      x = x.gather(select(isMarked > 0, x.size(along) - 1 - index, index),
                   along);
  }
  return x;
}

//===----------------------------------------------------------------------===//
// Padding and gathering
//===----------------------------------------------------------------------===//

static Outputs pad(Node &node, Expr padding) {
  Exprs amounts = node.integers(1, {node[0].rank(), 2}), low, high;
  for (auto [index, amount] : llvm::enumerate(amounts))
    (index % 2 == 0 ? low : high).push_back(amount);
  return node[0].pad(padding, low, high);
}

static Outputs gatherV2(Node &node) {
  std::optional<int64_t> axis = node.axisInput(2, node[0].rank());
  int64_t batchDims = node.intAttr("batch_dims");
  if (batchDims < 0)
    batchDims += node[1].rank();
  return axis ? node[0].gather(node[1], *axis, batchDims) : Outputs();
}

/// One gather, from the indexed axes merged.
static Outputs gatherNd(Node &node) {
  Expr x = node.rankedAtLeast(0, 1), coordinates = node.rankedAtLeast(1, 1);
  int64_t depth = coordinates.shape().back();
  if (ShapedType::isDynamic(depth) || depth > x.rank())
    return decline(node)
           << "the last size of " << node.describeInput(1)
           << " must be static and at most " << x.rank()
           << ", but its shape is " << coordinates.formatShape()
           << "; if it depends on a graph input, give that an --input-shape";
  OutOfRange policy = readPolicy(node);
  Expr offsets =
      toOffsets(coordinates, ArrayRef(x.sizes()).take_front(depth), policy);
  node.check((x.numElements() > 0) | equal(offsets.numElements(), 0),
             "cannot gather from an empty tensor");
  Expr rows = x.flatten(0, depth);
  return policy == OutOfRange::Fail
             ? rows.gather(offsets, 0)
             : rows.gatherOr(offsets, 0, offsets >= 0, x.like(0));
}

static Outputs unravelIndex(Node &node) {
  Expr offsets = toIndex(node[0].rank() == 0 ? node[0] : node.ranked(0, 1));
  Exprs sizes = node.vector(1);
  for (Expr size : sizes)
    node.check(size > 0, "the size {} is not positive", size);
  node.check(node.product(offsets.sizes()) > 0, "there are no indices");
  node.checkRange(offsets, node.product(sizes), "index");
  Expr coordinates = toCoordinates(toVector(offsets), sizes).transpose({1, 0});
  return (offsets.rank() == 0 ? coordinates.squeeze(1) : coordinates)
      .cast(node.resultType());
}

static Outputs oneHot(Node &node) {
  Expr indices = node[0].cast(node.ops.getI64Type());
  int64_t rank = indices.rank() + 1;
  std::optional<int64_t> axis = node.normalizeAxis(node.intAttr("axis"), rank);
  if (!axis)
    return {};
  Expr classes = node.iota(node.integers(1, {}).front()).alignTo(*axis, rank);
  return select(equal(indices.expand(*axis), classes), node.ranked(2, 0),
                node.ranked(3, 0));
}

void addIndexingRules(RuleTable &table) {
  table.add("Concat", [](Node &node) { return concatenate(node, 0); });
  table.add("ConcatV2", [](Node &node) {
    return concatenate(node, node.op.getInputs().size() - 1);
  });
  table.add("Pack", pack);
  table.add("Split", split);
  table.add("SplitV", splitV);
  table.add("Unpack", unpack);

  table.add("Reverse", reverseMarked);
  table.add("ReverseV2", reverse);
  table.add("Slice", slice);
  table.add("StridedSlice", stridedSlice);
  table.add("StridedSliceGrad", stridedSliceGrad);
  table.add("TensorStridedSliceUpdate", stridedSliceUpdate);

  table.add("Gather",
            [](Expr input, Expr indices) { return input.gather(indices, 0); });
  table.add("GatherNd", gatherNd);
  table.add("GatherV2", gatherV2);
  table.add("OneHot", oneHot);
  table.add("UnravelIndex", unravelIndex);
  table.add("Pad", [](Node &node) { return pad(node, node[0].like(0)); });
  table.add("PadV2", [](Node &node) { return pad(node, node.ranked(2, 0)); });
}

} // namespace mlir::graft::tf
