// Stockham's algorithm, with each stage as a product by a small real matrix, so
// that both targets run it with their kernels for matrix products.
//
// A signal is a real tensor [rows, part, n], where `part` is 1 for a real one.
// Between stages it is [rows, rest, 2, done]: the transforms, of length `done`,
// of the `rest` sequences that take every `rest`th sample.

#include "Parts.h"
#include "graft/Conversion/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"

#include <cmath>
#include <numbers>

namespace mlir::graft {

#define GEN_PASS_DEF_EXPANDFFTPASS
#include "graft/Conversion/Passes.h.inc"

namespace {

/// A stage's arithmetic grows with its radix, and its memory traffic does not.
constexpr int64_t maxRadix = 32;

/// Applies `body` while `condition` holds. If `n` is a constant then so is the
/// condition, and the loop is unrolled.
Expr repeat(Expr n, Expr state, function_ref<Expr(Expr)> condition,
            function_ref<Expr(Expr)> body) {
  if (n.constant()) {
    while (condition(state).constant() == 1)
      state = body(state);
    return state;
  }
  Exprs last = n.builder().loop(
      state, [&](ArrayRef<Expr> now) { return condition(now.front()); },
      [&](ArrayRef<Expr> now) { return Exprs{body(now.front())}; });
  return last.front();
}

/// The greatest divisor of `n` that a stage can take. It is 1 if there is none.
Expr chooseRadix(Expr n) {
  return repeat(
      n, max(min(n, maxRadix), 1),
      [&](Expr radix) { return notEqual(n % radix, 0); },
      [](Expr radix) { return radix - 1; });
}

/// Whether stages alone can transform `n` samples.
Expr hasSmallFactors(Expr n) {
  return repeat(
             n, n, [](Expr rest) { return chooseRadix(rest) > 1; },
             [](Expr rest) { return rest / chooseRadix(rest); }) <= 1;
}

/// cos(2 pi (steps / n + quarters / 4)). The angle is reduced in integers, so
/// zeros and ones are exact.
Expr cosine(Expr steps, Expr n, Expr quarters, Type dtype) {
  Expr turned = apply<tg::FloorModOp>(4 * steps + quarters * n, 4 * n);
  // cos(a) = sin(pi / 2 - a), for a in [0, pi].
  Expr rest = n - min(turned, 4 * n - turned);
  constexpr double quarter = std::numbers::pi / 2;
  DenseIntElementsAttr known;
  if (!matchPattern(Value(rest), m_Constant(&known)))
    return sin(rest.cast(dtype) / n.cast(dtype) * quarter);
  auto length = static_cast<double>(n.constant().value_or(1));
  SmallVector<Attribute> values;
  for (int64_t each : known.getValues<int64_t>())
    values.push_back(FloatAttr::get(
        dtype, std::sin(static_cast<double>(each) / length * quarter)));
  return n.builder().create<tg::ConstantOp>(
      DenseElementsAttr::get(known.getType().clone(dtype), values));
}

/// The transform of `radix` samples as a real matrix, from (part, sample) in
/// its columns to (part, frequency) in its rows.
Expr getMatrix(Expr radix, Expr inputParts, Type dtype) {
  ExprBuilder &b = radix.builder();
  Expr quarters =
      b.iota(b.index(2)).alignTo(0, 4) - b.iota(inputParts).alignTo(2, 4);
  Expr steps = b.iota(radix).alignTo(1, 4) * b.iota(radix);
  return cosine(steps, radix, quarters, dtype)
      .reshape({2 * radix, inputParts * radix});
}

/// This one has no twiddle factors, and its vectors lie along the frequencies.
Expr runFirstStage(Expr signal) {
  Expr rows = signal.size(0), inputParts = signal.size(1), n = signal.size(2);
  Expr radix = chooseRadix(n), rest = n / radix;
  Expr samples = signal.reshape({rows, inputParts * radix, rest})
                     .transpose({0, 2, 1})
                     .flatten(0, 2);
  Expr matrix = getMatrix(radix, inputParts, signal.dtype()).transpose({1, 0});
  return apply<tg::MatMulOp>(samples, matrix)
      .reshape({rows, rest, n.like(2), radix});
}

Expr runStage(Expr state, Expr rows) {
  ExprBuilder &b = state.builder();
  Type dtype = state.dtype();
  Expr radix = chooseRadix(state.size(1)), rest = state.size(1) / radix;
  Expr two = b.index(2), done = state.size(3), length = radix * done;

  Expr inputs =
      state.reshape({rows, radix, rest, two, done}).transpose({0, 2, 3, 1, 4});
  Expr steps = b.iota(radix).alignTo(0, 2) * b.iota(done);
  Expr sides = 2 * b.iota(two).alignTo(0, 3) - 1;
  Expr twiddled = inputs * cosine(steps, length, b.index(0), dtype) +
                  inputs.reverse(2) * cosine(steps, length, sides, dtype);
  return apply<tg::MatMulOp>(getMatrix(radix, two, dtype),
                             twiddled.reshape({rows * rest, 2 * radix, done}))
      .reshape({rows, rest, two, length});
}

Expr transformInStages(Expr signal) {
  Expr rows = signal.size(0), n = signal.size(2);
  Expr first = runFirstStage(signal);
  return repeat(
             n, first, [](Expr state) { return state.size(1) > 1; },
             [&](Expr state) { return runStage(state, rows); })
      .reshape({rows, n.like(2), n});
}

Expr toSignal(Parts z) {
  return z.re.builder().concat({z.re.expand(1), z.im.expand(1)}, 1);
}

Parts toParts(Expr signal) {
  ExprBuilder &b = signal.builder();
  auto take = [&](int64_t part) {
    return signal.sliceAlong(1, b.index(part), b.index(1)).squeeze(1);
  };
  return {take(0), signal.shape()[1] == 1 ? imag(take(0)) : take(1)};
}

Parts conj(Parts z) { return {z.re, -z.im}; }

/// exp(-pi i j^2 / n) for each j of `positions`.
Parts getChirp(Expr positions, Expr n, Type dtype) {
  Expr steps = positions * positions % (2 * n);
  return {cosine(steps, 2 * n, n.like(0), dtype),
          cosine(steps, 2 * n, n.like(1), dtype)};
}

/// Bluestein's algorithm: since 2 j k = j^2 + k^2 - (k - j)^2, a transform is a
/// convolution, which may be padded to a power of two.
Expr transformByConvolution(Expr signal) {
  ExprBuilder &b = signal.builder();
  Type dtype = signal.dtype();
  Expr rows = signal.size(0), n = signal.size(2), zero = b.index(0);
  // A length that overflows is negative, and fails the check of the padding.
  Expr padded =
      2 * repeat(
              n, b.index(1),
              [&](Expr length) { return (length < n) & (length > 0); },
              [](Expr length) { return 2 * length; });

  Parts chirp = getChirp(b.iota(n), n, dtype);
  Expr weighted = toSignal(toParts(signal) * chirp)
                      .padAlong(2, signal.like(0), zero, padded - n);
  Expr distances = min(b.iota(padded), padded - b.iota(padded)).expand(0);
  Expr filter = toSignal(conj(getChirp(distances, n, dtype)));

  // The filter goes along as one more row.
  Expr spectra = transformInStages(b.concat({weighted, filter}, 0));
  Parts product = toParts(spectra.sliceAlong(0, zero, rows)) *
                  toParts(spectra.sliceAlong(0, rows, b.index(1)));
  Expr inverse = transformInStages(toSignal(conj(product)));
  Expr scaled = inverse.sliceAlong(2, zero, n) / padded.cast(dtype);
  return toSignal(conj(toParts(scaled)) * chirp);
}

LogicalResult expand(tg::FFTOp op) {
  ExprBuilder b(op);
  Expr input = b.wrap(op.getInput());
  int64_t last = input.rank() - 1;
  auto swap = llvm::to_vector(llvm::seq(input.rank()));
  std::swap(swap[op.getAxis()], swap[last]);
  input = input.transpose(swap);

  Expr rows = input.flatten(0, last);
  Expr signal =
      rows.isComplex() ? toSignal({real(rows), imag(rows)}) : rows.expand(1);
  Parts spectrum = toParts(b.branch(
      hasSmallFactors(signal.size(2)),
      [&] { return transformInStages(signal); },
      [&] { return transformByConvolution(signal); }));
  Expr result =
      complex(spectrum.re, spectrum.im).reshape(input.sizes()).transpose(swap);
  op.replaceAllUsesWith(
      Value(b.create<tg::EnsureShapeOp>(op.getType(), result)));
  op.erase();
  return failure(b.hasFailed());
}

struct ExpandFFT : impl::ExpandFFTPassBase<ExpandFFT> {
  void runOnOperation() override {
    WalkResult walk = getOperation().walk(
        [](tg::FFTOp op) -> WalkResult { return expand(op); });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::graft
