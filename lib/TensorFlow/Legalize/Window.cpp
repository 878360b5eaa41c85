#include "Window.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::graft::tf {

Layout::Layout(Node &node, int64_t spatialRank)
    : node(node), order(llvm::to_vector(llvm::seq(spatialRank + 2))) {
  if (node.hasChannelsFirst())
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
}

Expr Layout::input(unsigned input) const {
  return node.ranked(input, rank()).transpose(order);
}

Exprs Layout::shapeInput(unsigned input) const {
  Exprs sizes = node.integers(input, rank());
  for (Expr size : sizes)
    node.check(size >= 0, node.describeInput(input) + " has the size {}", size);
  return applyPermutation(sizes, order);
}

Expr Layout::perWindowInput(unsigned input, Expr batch, ArrayRef<Slide> slides,
                            Expr channels) const {
  Exprs sizes{batch};
  for (const Slide &slide : slides)
    sizes.push_back(slide.count());
  sizes.push_back(channels);
  return node
      .sized(input, applyPermutation(sizes, invertPermutationVector(order)))
      .transpose(order);
}

Expr Layout::restore(Expr result) const {
  return result.transpose(invertPermutationVector(order));
}

Integers Layout::perAxis(StringRef name, ArrayRef<int64_t> list) const {
  if (std::ssize(list) == rank() && list.front() == 1 &&
      llvm::all_of(list, [](int64_t entry) { return entry > 0; }))
    return applyPermutation(list, order);
  node.refuse() << "'" << name << "' is " << tg::formatShape(list)
                << " but must be " << rank()
                << " positive numbers, starting with 1";
  return Integers(rank(), 1);
}

Integers Layout::spatial(StringRef name) const {
  Integers list = perAxis(name, node.intListAttr(name));
  if (list.back() != 1)
    node.refuse() << "'" << name << "' must be 1 for the channels";
  return Integers(list.begin() + 1, list.end() - 1);
}

/// The padding that gives ceil(size / stride) windows.
static Expr padToSame(const Slide &slide) {
  if (slide.stride == 1)
    return slide.span() - 1;
  Expr lastStep = (slide.size + (slide.stride - 1)) % slide.stride + 1;
  return max(slide.span() - lastStep, 0);
}

Slides Layout::slide(ArrayRef<Expr> sizes, ArrayRef<Expr> taps,
                     ArrayRef<int64_t> strides,
                     ArrayRef<int64_t> dilations) const {
  Slides slides;
  for (int64_t axis : llvm::seq(rank() - 2))
    slides.push_back({sizes[axis + 1], node.index(0), node.index(0), taps[axis],
                      strides[axis], dilations[axis]});
  StringRef mode = node.stringAttr("padding");
  if (mode == "SAME") {
    for (Slide &slide : slides) {
      Expr total = padToSame(slide);
      slide.low = total / 2;
      slide.high = total - slide.low;
    }
  } else if (mode == "EXPLICIT") {
    readExplicitPadding(slides);
  } else if (mode != "VALID") {
    node.refuse() << "the padding '" << mode
                  << "' is not one of SAME, VALID and EXPLICIT";
  }
  return slides;
}

void Layout::readExplicitPadding(Slides &slides) const {
  Integers amounts = node.intListAttr("explicit_paddings");
  if (std::ssize(amounts) != 2 * rank()) {
    node.refuse() << "'explicit_paddings' must have " << 2 * rank()
                  << " entries but has " << amounts.size();
    return;
  }
  if (*llvm::min_element(amounts) < 0)
    node.refuse() << "'explicit_paddings' must not be negative";
  for (auto [slide, source] : llvm::zip(slides, llvm::drop_begin(order))) {
    slide.low = node.index(amounts[2 * source]);
    slide.high = node.index(amounts[2 * source + 1]);
  }
  for (int64_t source : {order.front(), order.back()})
    if (amounts[2 * source] != 0 || amounts[2 * source + 1] != 0)
      node.refuse() << "'explicit_paddings' must be 0 for the batch and the "
                       "channels";
}

} // namespace mlir::graft::tf
