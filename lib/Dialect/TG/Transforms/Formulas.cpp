#include "graft/Dialect/TG/Transforms/Formulas.h"

#include <numbers>

namespace mlir::graft {

Expr lowest(Expr x) {
  if (x.isFloat())
    return -highest(x);
  return tg::isSigned(x.dtype()) ? -highest(x) - 1 : x.like(0);
}

Expr highest(Expr x) {
  if (auto real = dyn_cast<FloatType>(x.dtype()))
    return x.builder().scalar(
        FloatAttr::get(real, APFloat::getLargest(real.getFloatSemantics())));
  return x.like(tg::isSigned(x.dtype())
                    ? llvm::maxIntN(x.dtype().getIntOrFloatBitWidth())
                    : -1);
}

Expr scatter(std::optional<Reduction> kind, Expr rows, Expr indices,
             Expr updates, OutOfRange outOfRange) {
  ExprBuilder &builder = rows.builder();
  if (kind == Reduction::sum && rows.dtype().isInteger(1))
    kind = Reduction::max;
  if (!indices.dtype().isSignlessInteger(32))
    indices = toIndex(indices);
  return builder.create<tg::ScatterOp>(
      kind ? tg::ReductionAttr::get(builder.ops.getContext(), *kind) : nullptr,
      Value(rows), Value(indices), Value(updates),
      outOfRange == OutOfRange::Drop);
}

Expr collect(std::optional<Reduction> kind, Expr start, Expr count,
             Expr indices, Expr updates, OutOfRange outOfRange) {
  Exprs sizes = updates.sizes();
  sizes.front() = count;
  return scatter(kind, start.broadcastTo(sizes), indices, updates, outOfRange);
}

Expr countOccurrences(Expr indices, Expr count) {
  return collect(Reduction::sum, count.like(0), count, indices,
                 count.like(1).broadcastTo(indices.sizes()));
}

Expr countNeeded(Expr indices) {
  return max(toIndex(indices).reduceAll(Reduction::max), -1) + 1;
}

Expr shift(Expr x, int64_t axis, Expr first) {
  Expr zero = x.builder().index(0);
  return x.padAlong(axis, first, zero + 1, zero)
      .sliceAlong(axis, zero, x.size(axis));
}

Expr scan(Reduction kind, Expr x, int64_t axis) {
  return x.builder().create<tg::ScanOp>(kind, Value(x), axis);
}

//===----------------------------------------------------------------------===//
// Lists
//===----------------------------------------------------------------------===//

Expr createList(Expr length, Type type) {
  ExprBuilder &builder = length.builder();
  return builder.create<tg::ListCreateOp>(
      type ? type : builder.ops.getType<tg::ListType>(), length,
      builder.index(-1), ValueRange(), DenseI64ArrayAttr());
}

Expr toListElement(Expr x) {
  if (!x.isComplex())
    return x;
  int64_t last = x.rank();
  return x.builder().concat({real(x).expand(last), imag(x).expand(last)}, last);
}

Expr fromListElement(Expr stored, Type dtype) {
  if (!isa_and_present<ComplexType>(dtype))
    return stored;
  auto take = [&](int64_t part) {
    return stored.gather(stored.builder().index(part), stored.rank() - 1);
  };
  return complex(take(0), take(1));
}

//===----------------------------------------------------------------------===//
// Matrices
//===----------------------------------------------------------------------===//

Expr adjoint(Expr matrices) {
  auto order = llvm::to_vector(llvm::seq(matrices.rank()));
  std::reverse(order.end() - 2, order.end());
  return conj(matrices).transpose(order);
}

Expr distanceBelowDiagonal(Expr matrices) {
  ExprBuilder &builder = matrices.builder();
  int64_t rows = matrices.rank() - 2;
  return builder.iota(matrices.size(rows)).expand(1) -
         builder.iota(matrices.size(rows + 1));
}

Expr solveLower(Expr matrices, Expr rhs) {
  return apply<tg::TriangularSolveOp>(matrices, rhs);
}

Expr solveUpper(Expr matrices, Expr rhs) {
  int64_t rows = matrices.rank() - 2;
  return solveLower(matrices.reverse(rows).reverse(rows + 1), rhs.reverse(rows))
      .reverse(rows);
}

//===----------------------------------------------------------------------===//
// Special functions
//===----------------------------------------------------------------------===//

Expr polynomial(Expr x, ArrayRef<double> coefficients) {
  Expr sum = x.like(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum * x + coefficient;
  return sum;
}

Expr digamma(Expr x) {
  using std::numbers::pi;
  // psi(z + 1) = psi(z) + 1 / z leads to where the asymptotic series holds.
  int shift = x.dtype().isF64() ? 9 : 4;
  Expr z = select(x < 0, 1 - x, abs(x)), sum = x.like(0);
  for (int k : llvm::reverse(llvm::seq(shift)))
    sum = sum + 1 / (z + k);
  SmallVector<double> series = {0};
  for (int k : llvm::seq(1, shift + 1))
    series.push_back(kBernoulli[k - 1] / (2 * k));
  Expr inverse = 1 / (z + shift);
  Expr psi = log(z + shift) -
             (0.5 * inverse + polynomial(inverse * inverse, series) + sum);
  // A pole on the side that is not chosen would still spoil the derivative.
  Expr offset = select(x < 0, x - apply<tg::RoundOp>(x), 0.25);
  Expr reflected = psi - pi / apply<tg::TanOp>(pi * offset);
  return select(
      x < 0,
      select(isPole(x), std::numeric_limits<double>::quiet_NaN(), reflected),
      psi);
}

} // namespace mlir::graft
