// Convolution and pooling, which share their layouts and their padding.

#include "Node.h"

namespace mlir::graft::tf {

using Integers = SmallVector<int64_t>;

namespace {
/// Presents a node's input and attributes with the channels last.
class Layout {
public:
  Layout(Node &node, int64_t spatialRank)
      : node(node), order(llvm::to_vector(llvm::seq(spatialRank + 2))) {
    if (node.hasChannelsFirst())
      std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  }

  int64_t rank() const { return std::ssize(order); }

  Expr input() const { return node.ranked(0, rank()).transpose(order); }

  /// Returns a result to the node's own layout.
  Expr restore(Expr result) const {
    Integers inverse(rank());
    for (int64_t axis : llvm::seq(rank()))
      inverse[order[axis]] = axis;
    return result.transpose(inverse);
  }

  /// A positive number for each axis, which is 1 for the batch.
  Integers perAxis(StringRef name, ArrayRef<int64_t> list) const {
    if (std::ssize(list) == rank() && list.front() == 1 &&
        llvm::all_of(list, [](int64_t entry) { return entry > 0; }))
      return llvm::map_to_vector(order,
                                 [&](int64_t axis) { return list[axis]; });
    node.refuse() << "'" << name << "' is " << tg::formatShape(list)
                  << " but must be " << rank()
                  << " positive numbers, starting with 1";
    return Integers(rank(), 1);
  }

  /// The spatial entries of an attribute that is 1 for the channels too.
  Integers spatial(StringRef name) const {
    Integers list = perAxis(name, node.intListAttr(name));
    if (list.back() != 1)
      node.refuse() << "'" << name << "' must be 1 for the channels";
    return Integers(list.begin() + 1, list.end() - 1);
  }

  /// Pads the spatial axes of `x` as the node asks, for windows of `spans`.
  Expr pad(Expr x, Expr padding, ArrayRef<Expr> spans,
           ArrayRef<int64_t> strides) const {
    Exprs low(rank(), node.index(0)), high = low;
    StringRef mode = node.stringAttr("padding");
    if (mode == "SAME") {
      for (int64_t axis : llvm::seq<int64_t>(1, rank() - 1)) {
        Expr total =
            padToSame(x.size(axis), spans[axis - 1], strides[axis - 1]);
        low[axis] = total / 2;
        high[axis] = total - low[axis];
      }
    } else if (mode == "EXPLICIT") {
      readExplicitPadding(low, high);
    } else if (mode != "VALID") {
      node.refuse() << "the padding '" << mode
                    << "' is not one of SAME, VALID and EXPLICIT";
    }
    return x.pad(padding, low, high);
  }

private:
  /// The padding that gives ceil(size / stride) windows.
  static Expr padToSame(Expr size, Expr span, int64_t stride) {
    if (stride == 1)
      return span - 1;
    Expr lastStep = (size + (stride - 1)) % stride + 1;
    return max(span - lastStep, 0);
  }

  void readExplicitPadding(Exprs &low, Exprs &high) const {
    Integers amounts = node.intListAttr("explicit_paddings");
    if (std::ssize(amounts) != 2 * rank()) {
      node.refuse() << "'explicit_paddings' must have " << 2 * rank()
                    << " entries but has " << amounts.size();
      return;
    }
    for (auto [axis, source] : llvm::enumerate(order)) {
      low[axis] = node.index(amounts[2 * source]);
      high[axis] = node.index(amounts[2 * source + 1]);
    }
    for (Expr amount : {low.front(), high.front(), low.back(), high.back()})
      if (amount.constant() != 0)
        node.refuse() << "'explicit_paddings' must be 0 for the batch and the "
                         "channels";
  }

  Node &node;
  /// For each axis here, the node's.
  Integers order;
};
} // namespace

//===----------------------------------------------------------------------===//
// Convolution
//===----------------------------------------------------------------------===//

static Outputs convolve(Node &node, const Layout &layout, Expr x, Expr filter,
                        int64_t groups) {
  Integers strides = layout.spatial("strides");
  Integers dilations = layout.spatial("dilations");
  Exprs spans;
  for (auto [size, dilation] : llvm::zip(filter.sizes(), dilations))
    spans.push_back((size - 1) * dilation + 1);
  node.check(filter.numElements() > 0, "the filter is empty");
  Expr padded = layout.pad(x, x.like(0), spans, strides);
  return layout.restore(node.create<tg::ConvOp>(Value(padded), Value(filter),
                                                ArrayRef(strides),
                                                ArrayRef(dilations), groups));
}

/// TensorFlow takes the groups from the numbers of channels. If those are not
/// static there is one group, and the call fails where that does not fit.
template <int64_t spatialRank>
static Outputs convolution(Node &node) {
  Layout layout(node, spatialRank);
  Expr x = layout.input(), filter = node.ranked(1, layout.rank());
  int64_t channels = x.shape().back(), perGroup = filter.shape()[spatialRank];
  int64_t groups =
      perGroup > 0 && channels > perGroup ? channels / perGroup : 1;
  return convolve(node, layout, x, filter, groups);
}

/// A convolution with a group for each input channel.
static Outputs depthwiseConvolution(Node &node) {
  Layout layout(node, 2);
  Expr x = layout.input(), filter = node.ranked(1, 4);
  // A dynamic size is below every static one.
  int64_t channels = std::max(x.shape()[3], filter.shape()[2]);
  if (ShapedType::isDynamic(channels))
    return node.refuse() << "DepthwiseConv2dNative needs a static number of "
                            "channels; fix it with --input-shape";
  node.check(equal(x.size(3), filter.size(2)),
             "the input has {} channels but the filter has {}",
             {x.size(3), filter.size(2)});
  filter = filter.reshape({filter.size(0), filter.size(1), node.index(1),
                           filter.size(3) * channels});
  return convolve(node, layout, x, filter, channels);
}

//===----------------------------------------------------------------------===//
// Pooling
//===----------------------------------------------------------------------===//

namespace {
class Pooling {
public:
  Pooling(Node &node, int64_t spatialRank)
      : layout(node, spatialRank), node(node),
        window(readList("ksize", /*input=*/1)),
        strides(readList("strides", /*input=*/2)) {
    if (window.back() != strides.back())
      node.refuse() << "pooling across channels needs a stride equal to the "
                       "window";
    Expr channels = layout.input().size(layout.rank() - 1);
    if (window.back() != 1)
      node.check(equal(channels % window.back(), 0),
                 "the window does not divide {} channels", channels);
  }

  Expr reduce(tg::Reduction kind, Expr x, Expr padding) const {
    Exprs spans;
    for (int64_t size : ArrayRef(window).drop_front())
      spans.push_back(node.index(size));
    x = layout.pad(x, padding, spans, ArrayRef(strides).drop_front());
    return node.create<tg::ReduceWindowOp>(kind, Value(x), ArrayRef(window),
                                           ArrayRef(strides));
  }

  /// How many elements of `x`, not of its padding, each window covers.
  Expr count(Expr x) const {
    if (node.stringAttr("padding") == "VALID")
      return x.like(tg::multiplySizes(window));
    Exprs sizes = x.sizes();
    sizes.front() = node.index(1);
    sizes.back() = node.index(window.back());
    return reduce(tg::Reduction::sum, x.like(1).broadcastTo(sizes), x.like(0));
  }

  Layout layout;

private:
  /// MaxPoolV2 has inputs where the others have attributes.
  Integers readList(StringRef name, unsigned input) const {
    bool isInput = node.op.getInputs().size() > input;
    return layout.perAxis(name, isInput ? node.constants(input)
                                        : node.intListAttr(name));
  }

  Node &node;
  Integers window, strides;
};
} // namespace

/// The lowest finite number of the element type of `x`.
static Expr lowest(Expr x) {
  if (auto real = dyn_cast<FloatType>(x.dtype()))
    return x.builder().scalar(
        FloatAttr::get(real, APFloat::getLargest(real.getFloatSemantics(),
                                                 /*Negative=*/true)));
  unsigned width = x.dtype().getIntOrFloatBitWidth();
  return x.like(tg::isSigned(x.dtype()) ? llvm::minIntN(width) : 0);
}

template <int64_t spatialRank>
static Outputs maxPool(Node &node) {
  Pooling pooling(node, spatialRank);
  Expr x = pooling.layout.input();
  // TensorFlow starts from the lowest finite number, and skips NaN.
  if (x.isFloat())
    x = select(x > lowest(x), x, lowest(x));
  return pooling.layout.restore(
      pooling.reduce(tg::Reduction::max, x, lowest(x)));
}

template <int64_t spatialRank>
static Outputs averagePool(Node &node) {
  Pooling pooling(node, spatialRank);
  Expr x = pooling.layout.input().widen();
  Expr sum = pooling.reduce(tg::Reduction::sum, x, x.like(0.0));
  return pooling.layout.restore((sum / pooling.count(x)).cast(node[0].dtype()));
}

void addWindowRules(RuleTable &table) {
  table.add("Conv2D", convolution<2>);
  table.add("Conv3D", convolution<3>);
  table.add("DepthwiseConv2dNative", depthwiseConvolution);

  table.add("AvgPool", averagePool<2>);
  table.add("AvgPool3D", averagePool<3>);
  table.add("MaxPool", maxPool<2>);
  table.add("MaxPool3D", maxPool<3>);
  table.add("MaxPoolV2", maxPool<2>);
}

} // namespace mlir::graft::tf
