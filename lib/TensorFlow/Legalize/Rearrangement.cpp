// Ops that mirror, rotate and regroup elements.

#include "Window.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::graft::tf {

//===----------------------------------------------------------------------===//
// Mirroring and rotating
//===----------------------------------------------------------------------===//

/// How many elements at each edge the mirror leaves out.
static int64_t readMirrorMode(Node &node) {
  StringRef mode = node.stringAttr("mode");
  if (mode != "REFLECT" && mode != "SYMMETRIC")
    node.refuse() << "the mode '" << mode << "' is not REFLECT or SYMMETRIC";
  return mode == "REFLECT" ? 1 : 0;
}

static void checkMirror(Node &node, Expr low, Expr high, Expr limit) {
  node.check((min(low, high) >= 0) & (max(low, high) <= limit),
             "the padding {}, {} is not in [0, {}]", {low, high, limit});
}

static Outputs mirrorPad(Node &node) {
  Expr x = node[0];
  Exprs amounts = node.integers(1, {x.rank(), 2});
  int64_t edge = readMirrorMode(node);
  for (int64_t axis : llvm::seq(x.rank())) {
    Expr low = amounts[2 * axis], high = amounts[2 * axis + 1];
    checkMirror(node, low, high, x.size(axis) - edge);
    if (low.constant() != 0 || high.constant() != 0)
      x = node.concat({x.sliceAlong(axis, low + (edge - 1), low, -1), x,
                       x.sliceAlong(axis, x.size(axis) - (edge + 1), high, -1)},
                      axis);
  }
  return x;
}

/// Folds the margins back onto the elements that they mirror.
static Outputs mirrorPadGrad(Node &node) {
  Expr x = node[0], zero = x.like(0);
  Exprs amounts = node.integers(1, {x.rank(), 2});
  Expr edge = node.index(readMirrorMode(node));
  for (int64_t axis : llvm::seq(x.rank())) {
    Expr low = amounts[2 * axis], high = amounts[2 * axis + 1];
    Expr size = x.size(axis) - low - high, limit = size - edge;
    checkMirror(node, low, high, limit);
    if (low.constant() == 0 && high.constant() == 0)
      continue;
    Expr before = x.sliceAlong(axis, low - 1, low, -1);
    Expr after = x.sliceAlong(axis, x.size(axis) - 1, high, -1);
    x = x.sliceAlong(axis, low, size) +
        before.padAlong(axis, zero, edge, limit - low) +
        after.padAlong(axis, zero, limit - high, edge);
  }
  return x;
}

static Outputs roll(Node &node) {
  Expr x = node.rankedAtLeast(0, 1);
  Integers axes = node.constants(2);
  if (node.hasFailed())
    return {};
  for (auto [given, shift] :
       llvm::zip(axes, node.integers(1, node[2].shape()))) {
    int64_t axis = node.normalizeAxis(given, x.rank()).value_or(0);
    Expr size = x.size(axis);
    Expr wrapped = apply<tg::FloorModOp>(shift, max(size, 1));
    x = node.concat({x.sliceAlong(axis, size - wrapped, wrapped),
                     x.sliceAlong(axis, node.index(0), size - wrapped)},
                    axis)
            .reshape(x.sizes());
  }
  return x;
}

static Outputs reverseSequence(Node &node) {
  Expr x = node[0];
  int64_t batch = node.intAttr("batch_dim"), sequence = node.intAttr("seq_dim");
  if (batch == sequence || std::min(batch, sequence) < 0 ||
      std::max(batch, sequence) >= x.rank())
    return node.refuse() << "'batch_dim' and 'seq_dim' must be two axes in [0, "
                         << x.rank() << ")";
  Expr size = x.size(sequence);
  Expr lengths = node.sized(1, x.size(batch)).cast(size.dtype()).expand(1);
  node.checkRange(lengths, size + 1, "length");
  Expr step = node.iota(size);
  Integers swap = llvm::to_vector(llvm::seq(x.rank()));
  std::swap(swap[0], swap[batch]);
  return x.transpose(swap)
      .gather(select(step < lengths, lengths - 1 - step, step), swap[sequence],
              /*batchDims=*/1)
      .transpose(swap);
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

static Expr readBlockSize(Node &node) {
  int64_t size = node.intAttr("block_size");
  if (size < 2)
    node.refuse() << "'block_size' must be at least 2 but is " << size;
  return node.index(std::max<int64_t>(size, 1));
}

static Expr divideExactly(Expr size, Expr block, StringRef what) {
  size.builder().check(equal(size % block, 0),
                       "the " + what + " {} is not divisible by {}",
                       {size, block});
  return size / block;
}

static Outputs spaceToDepth(Node &node) {
  Layout layout(node, 2);
  Expr x = layout.input(), block = readBlockSize(node);
  return layout.restore(
      x.reshapeAxes(1, 2,
                    {divideExactly(x.size(1), block, "height"), block,
                     divideExactly(x.size(2), block, "width"), block})
          .transpose({0, 1, 3, 2, 4, 5})
          .flatten(3, 3));
}

static Outputs depthToSpace(Node &node) {
  Layout layout(node, 2);
  Expr x = layout.input(), block = readBlockSize(node);
  Expr depth = divideExactly(x.size(3), block * block, "depth");
  return layout.restore(x.reshapeAxes(3, 1, {block, block, depth})
                            .transpose({0, 1, 3, 2, 4, 5})
                            .flatten(1, 2)
                            .flatten(2, 2));
}

namespace {
/// The inputs of SpaceToBatchND and its inverse, and of their 2-D forms.
struct Blocks {
  explicit Blocks(Node &node) {
    bool isGeneral = node.op.getInputs().size() == 3;
    sizes = isGeneral ? node.vector(1) : Exprs(2, readBlockSize(node));
    input = isGeneral ? node.rankedAtLeast(0, count() + 1) : node.ranked(0, 4);
    margins = node.integers(isGeneral ? 2 : 1, {count(), 2});
    for (Expr size : sizes)
      node.check(size > 0, "a block cannot have the size {}", size);
  }

  int64_t count() const { return std::ssize(sizes); }

  /// Turns `[N, (blocks, size)..., rest...]` into
  /// `[sizes..., N, blocks..., rest...]`.
  Integers getOrder() const {
    Integers order;
    for (int64_t axis : llvm::seq(count()))
      order.push_back(2 * axis + 2);
    order.push_back(0);
    for (int64_t axis : llvm::seq(count()))
      order.push_back(2 * axis + 1);
    llvm::append_range(order,
                       llvm::seq(2 * count() + 1, input.rank() + count()));
    return order;
  }

  Expr input;
  Exprs sizes, margins;
};
} // namespace

static Outputs spaceToBatch(Node &node) {
  Blocks blocks(node);
  Expr x = blocks.input;
  Exprs low(x.rank(), node.index(0)), high = low, split;
  for (int64_t axis : llvm::seq(blocks.count())) {
    low[axis + 1] = blocks.margins[2 * axis];
    high[axis + 1] = blocks.margins[2 * axis + 1];
  }
  x = x.pad(x.like(0), low, high);
  for (int64_t axis : llvm::seq(blocks.count())) {
    Expr block = blocks.sizes[axis];
    split.append(
        {divideExactly(x.size(axis + 1), block, "padded size"), block});
  }
  return x.reshapeAxes(1, blocks.count(), split)
      .transpose(blocks.getOrder())
      .flatten(0, blocks.count() + 1);
}

static Outputs batchToSpace(Node &node) {
  Blocks blocks(node);
  Expr x = blocks.input;
  Exprs split = blocks.sizes;
  split.push_back(
      divideExactly(x.size(0), node.product(blocks.sizes), "batch size"));
  x = x.reshapeAxes(0, 1, split)
          .transpose(invertPermutationVector(blocks.getOrder()));
  for (int64_t axis : llvm::seq(blocks.count()))
    x = x.flatten(axis + 1, 2);
  for (int64_t axis : llvm::seq(blocks.count())) {
    Expr low = blocks.margins[2 * axis], high = blocks.margins[2 * axis + 1];
    Expr size = x.size(axis + 1), kept = size - low - high;
    node.check(min(min(low, high), kept) >= 0,
               "cannot crop {} and {} from the size {}", {low, high, size});
    x = x.sliceAlong(axis + 1, low, kept);
  }
  return x;
}

void addRearrangementRules(RuleTable &table) {
  table.add("MirrorPad", mirrorPad);
  table.add("MirrorPadGrad", mirrorPadGrad);
  table.add("ReverseSequence", reverseSequence);
  table.add("Roll", roll);

  table.add("BatchToSpace", batchToSpace);
  table.add("BatchToSpaceND", batchToSpace);
  table.add("DepthToSpace", depthToSpace);
  table.add("SpaceToBatch", spaceToBatch);
  table.add("SpaceToBatchND", spaceToBatch);
  table.add("SpaceToDepth", spaceToDepth);
}

} // namespace mlir::graft::tf
