// The parts of complex numbers, and Fourier transforms.

#include "Node.h"

namespace mlir::graft::tf {

Expr magnitude(Expr z) {
  return z.isComplex() ? hypot(real(z), imag(z)) : abs(z);
}

Expr sign(Expr z) {
  if (!z.isComplex())
    return apply<tg::SignOp>(z);
  Expr size = magnitude(z);
  return select(equal(size, 0), 0, complex(real(z) / size, imag(z) / size));
}

static Expr transform(Expr x, int64_t axis) {
  return x.builder().create<tg::FFTOp>(Value(x), axis);
}

/// Transforms `x` along `count` axes, from `first` on.
static Expr transform(Expr x, int64_t first, int64_t count) {
  for (int64_t axis : llvm::reverse(llvm::seq(first, first + count)))
    x = transform(x, axis);
  return x;
}

/// What an inverse transform along the last `rank` axes divides by.
static Expr getScale(Expr x, int64_t rank) {
  return x.builder()
      .product(ArrayRef(x.sizes()).take_back(rank))
      .cast(real(x).dtype());
}

template <int64_t rank>
static Outputs fft(Node &node) {
  Expr x = node.rankedAtLeast(0, rank);
  return transform(x, x.rank() - rank, rank);
}

template <int64_t rank>
static Outputs inverseFFT(Node &node) {
  Expr x = node.rankedAtLeast(0, rank);
  Expr y = transform(conj(x), x.rank() - rank, rank), scale = getScale(y, rank);
  return complex(real(y) / scale, -imag(y) / scale);
}

static Exprs getLengths(Node &node, int64_t rank) {
  Exprs lengths = node.integers(1, rank);
  for (Expr length : lengths)
    node.check(length >= 0, "fft_length must not be negative but is {}",
               length);
  return lengths;
}

/// The frequencies that determine the spectrum of `length` real samples.
static Expr countFrequencies(Expr length) {
  return select(equal(length, 0), 0, length / 2 + 1);
}

/// The input with its last axes cut to `sizes`. An empty axis stands for zeros.
static Expr cropInput(Node &node, ArrayRef<Expr> sizes) {
  Expr x = node.rankedAtLeast(0, std::ssize(sizes)), zero = node.index(0);
  int64_t axis = x.rank() - std::ssize(sizes);
  for (Expr size : sizes) {
    Expr given = x.size(axis);
    node.check((given >= size) | equal(given, 0),
               "fft_length needs {} elements on axis " + Twine(axis) +
                   ", but the input has {}",
               {size, given});
    x = x.padAlong(axis, x.like(0), zero, select(equal(given, 0), size, 0))
            .sliceAlong(axis, zero, size);
    ++axis;
  }
  return x;
}

/// `spectrum` with no imaginary part at the two frequencies that are their own
/// mirror images, where it would be rounding noise of either sign.
static Expr makeEndsReal(Expr spectrum, Expr length) {
  Expr frequency = length.builder().iota(spectrum.sizes().back());
  Expr isEnd = equal(frequency, 0) | equal(2 * frequency, length);
  return complex(real(spectrum), select(isEnd, 0, imag(spectrum)));
}

template <int64_t rank>
static Outputs realFFT(Node &node) {
  Exprs lengths = getLengths(node, rank);
  Expr x = cropInput(node, lengths);
  int64_t last = x.rank() - 1;
  Expr half = transform(x, last).sliceAlong(last, node.index(0),
                                            countFrequencies(lengths.back()));
  return transform(makeEndsReal(half, lengths.back()), x.rank() - rank,
                   rank - 1);
}

/// Each frequency stands for its mirror image too, so all but the ends count
/// twice in the real part of the transform.
template <int64_t rank>
static Outputs inverseRealFFT(Node &node) {
  Exprs sizes = getLengths(node, rank);
  Expr length = sizes.back(), count = countFrequencies(length);
  sizes.back() = count;
  Expr x = cropInput(node, sizes);
  int64_t last = x.rank() - 1;
  x = makeEndsReal(transform(conj(x), x.rank() - rank, rank - 1), length);
  Expr frequency = node.iota(count);
  x = select(equal(frequency, 0) | equal(2 * frequency, length), x, x + x);
  x = x.padAlong(last, x.like(0), node.index(0), length - count)
          .reshapeAxes(last, 1, length);
  Expr y = real(transform(x, last));
  return y / getScale(y, rank);
}

void addComplexRules(RuleTable &table) {
  table.add("Angle", [](Expr z) { return atan2(imag(z), real(z)); });
  table.add("Complex", complex);
  table.add("ComplexAbs", magnitude);
  table.add("Conj", conj);
  table.add("Imag", imag);
  table.add("Real", real);
}

void addFourierRules(RuleTable &table) {
  table.add("FFT", fft<1>);
  table.add("FFT2D", fft<2>);
  table.add("FFT3D", fft<3>);
  table.add("IFFT", inverseFFT<1>);
  table.add("IFFT2D", inverseFFT<2>);
  table.add("IFFT3D", inverseFFT<3>);
  table.add("IRFFT", inverseRealFFT<1>);
  table.add("IRFFT2D", inverseRealFFT<2>);
  table.add("IRFFT3D", inverseRealFFT<3>);
  table.add("RFFT", realFFT<1>);
  table.add("RFFT2D", realFFT<2>);
  table.add("RFFT3D", realFFT<3>);
}

} // namespace mlir::graft::tf
