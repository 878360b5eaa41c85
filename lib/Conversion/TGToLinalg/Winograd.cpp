// Winograd's F(2x2, 3x3): each 2x2 tile of a convolution's result takes 16
// products where it would take 36. Larger tiles save more, but lose digits, and
// let a NaN reach results whose windows do not hold it.

#include "Lowering.h"

#include "graft/Kernels/Math/Real.h"
#include "graft/Support/Storage.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/Endian.h"

#include <array>

namespace mlir::graft {
namespace {

using elementary::Real;

constexpr int64_t taps = 3, span = 4, points = span * span;

/// The transforms move four times the data of the input and the result, which
/// only many channels repay; more so once that data outgrows the caches. Few
/// tiles do not repay reading the larger filter.
bool isWorthwhile(int64_t channels, std::optional<int64_t> tiles) {
  constexpr int64_t fewTiles = 12, cachedElements = 4 << 20;
  bool isCached = tiles && *tiles <= cachedElements / points / channels;
  return tiles.value_or(fewTiles) >= fewTiles &&
         channels >= (isCached ? 64 : 128);
}

std::array<double, span> transformTaps(std::array<double, taps> g) {
  return {g[0], (g[0] + g[1] + g[2]) / 2, (g[0] - g[1] + g[2]) / 2, g[2]};
}

/// Turns a filter [3, 3, C, O] into [16, C, O]. Null unless all of it is
/// finite.
TypedAttr transformFilter(ElementsAttr filter) {
  SmallVector<char> scratch;
  const char *bytes = getStoredBytes(filter, scratch).data();
  ArrayRef<int64_t> shape = filter.getShapedType().getShape();
  int64_t count = shape[2] * shape[3];
  auto read = [&](int64_t row, int64_t column, int64_t number) {
    return llvm::support::endian::read<float>(
        bytes + ((row * taps + column) * count + number) * sizeof(float),
        llvm::endianness::native);
  };

  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
      points * count * sizeof(float), alignof(double));
  auto *result = reinterpret_cast<float *>(blob.getMutableData().data());
  for (int64_t number = 0; number < count; ++number) {
    std::array<std::array<double, span>, taps> rows = {};
    for (int64_t i = 0; i < taps; ++i)
      rows[i] = transformTaps(
          {read(i, 0, number), read(i, 1, number), read(i, 2, number)});
    for (int64_t j = 0; j < span; ++j) {
      std::array column = transformTaps({rows[0][j], rows[1][j], rows[2][j]});
      for (int64_t i = 0; i < span; ++i)
        result[(i * span + j) * count + number] = static_cast<float>(column[i]);
    }
  }
  if (!std::all_of(result, result + points * count,
                   [](float x) { return std::isfinite(x); }))
    return {};
  return DenseResourceElementsAttr::get(
      filter.getShapedType().clone({points, shape[2], shape[3]}), "winograd",
      std::move(blob));
}

/// Point number `which` of the transform of four inputs. All four are written
/// out, so that a back end can share their loads.
Real transformInputs(Int which, function_ref<Real(int64_t)> input) {
  std::array d{input(0), input(1), input(2), input(3)};
  Real result = d[1] - d[3];
  result = select(which.equals(2), d[2] - d[1], result);
  result = select(which.equals(1), d[1] + d[2], result);
  return select(which.equals(0), d[0] - d[2], result);
}

/// Result number `which` of two, from the three points that it depends on.
Real transformProducts(Int which, function_ref<Real(Int)> product) {
  std::array m{product(which), product(which + 1), product(which + 2)};
  return multiplyAdd(select(which.equals(0), 1, m[0].like(-1)), m[1] + m[2],
                     m[0]);
}

} // namespace

std::optional<Tensor> convolveByWinograd(Lowering &b, tg::ConvOp op,
                                         ValueRange sizes) {
  ElementsAttr weights;
  ArrayRef<int64_t> shape = tg::getShape(op.getFilter());
  if (!b.allowsWinograd || op.getGroups() != 1 ||
      op.getStrides() != ArrayRef<int64_t>{1, 1} ||
      op.getDilations() != ArrayRef<int64_t>{1, 1} || shape[0] != taps ||
      shape[1] != taps || !matchPattern(op.getFilter(), m_Constant(&weights)) ||
      !weights.getElementType().isF32() || weights.empty())
    return std::nullopt;
  Values grid{sizes[0], b(sizes[1]).ceilDiv(2), b(sizes[2]).ceilDiv(2)};
  if (!isWorthwhile(std::min(shape[2], shape[3]), getConstantProduct(grid)))
    return std::nullopt;
  TypedAttr transformed = transformFilter(weights);
  if (!transformed)
    return std::nullopt;

  Type type = weights.getElementType();
  Tensor input = b.get(op.getInput());
  Tensor filter = b.measure(arith::ConstantOp::create(b, transformed));
  Value channels = filter.sizes[1], outputs = filter.sizes[2];
  auto byTile = [&](Value depth) {
    return Values{b.index(span), b.index(span), grid[0],
                  grid[1],       grid[2],       depth};
  };
  Tensor inputs = b.generate(type, byTile(channels), [&](ValueRange at) {
    // An odd size's last tile reads past the end, for a result that is not
    // used.
    auto locate = [&](size_t axis, int64_t offset) {
      Int position = b(at[axis + 2]) * 2 + offset;
      return offset < taps ? position : position.min(b(input.sizes[axis]) - 1);
    };
    return transformInputs(b(at[1]), [&](int64_t column) {
      return transformInputs(b(at[0]), [&](int64_t row) {
        return Real(b, b.read(input, {at[2], locate(1, row), locate(2, column),
                                      at[5]}));
      });
    });
  });

  Value tiles = b.product(grid);
  inputs = b.reshape(inputs, {b.index(points), tiles, channels});
  Tensor products = b.reshape(
      b.reduce(kernel::Combiner::add, type, {b.index(points), tiles, outputs},
               channels,
               [&](ValueRange at, ValueRange depth) {
                 Real x(b, b.read(inputs, {at[0], at[1], depth[0]}));
                 return x * Real(b, b.read(filter, {at[0], depth[0], at[2]}));
               }),
      byTile(outputs));

  return b.generate(type, sizes, [&](ValueRange at) {
    Int y = b(at[1]), x = b(at[2]);
    return transformProducts(y & 1, [&](Int row) {
      return transformProducts(x & 1, [&](Int column) {
        return Real(
            b, b.read(products, {row, column, at[0], y >> 1, x >> 1, at[3]}));
      });
    });
  });
}

} // namespace mlir::graft
