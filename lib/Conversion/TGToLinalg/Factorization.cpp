// Dense factorizations and solves. Each subtracts multiples of one row from
// others, which vectorizes without reordering a sum.

#include "Routine.h"

#include "graft/Kernels/Math/Real.h"

namespace mlir::graft {
namespace {

using elementary::Real;

/// A real number, or a complex one.
struct Number {
  Real real;
  std::optional<Real> imaginary = std::nullopt;

  Number conjugate() const {
    return imaginary ? Number{real, -*imaginary} : *this;
  }

  /// The modulus, with no overflow on the way.
  Real magnitude() const {
    if (!imaginary)
      return abs(real);
    Real scale = abs(real) + abs(*imaginary);
    Real x = real / scale, y = *imaginary / scale;
    return select(equal(scale, 0), scale, scale * sqrt(x * x + y * y));
  }
};

Number operator*(const Number &x, const Number &y) {
  if (!x.imaginary || !y.imaginary)
    return {x.real * y.real};
  return {x.real * y.real - *x.imaginary * *y.imaginary,
          x.real * *y.imaginary + *x.imaginary * y.real};
}

Number operator-(const Number &x, const Number &y) {
  if (!x.imaginary || !y.imaginary)
    return {x.real - y.real};
  return {x.real - y.real, *x.imaginary - *y.imaginary};
}

Number operator/(const Number &x, Real y) {
  return x.imaginary ? Number{x.real / y, *x.imaginary / y}
                     : Number{x.real / y};
}

Number operator/(const Number &x, const Number &y) {
  if (!y.imaginary)
    return x / y.real;
  Real modulus = y.magnitude();
  return x * (y.conjugate() / modulus) / modulus;
}

/// A tensor of matrices as `[batch, rows, columns, parts of a number]`.
struct Matrices {
  Matrices(Lowering &b, const Tensor &source, bool pairs) : pairs(pairs) {
    ValueRange sizes = ValueRange(source.sizes).drop_back(pairs ? 1 : 0);
    batch = b.product(sizes.drop_back(2));
    rows = sizes.drop_back().back();
    columns = sizes.back();
    tensor = b.reshape(source, {batch, rows, columns, b.index(pairs ? 2 : 1)});
  }

  bool pairs;
  Value batch, rows, columns;
  Tensor tensor;
};

/// Reads a number through `part`, which reads either of its parts.
Number readNumber(Lowering &b, bool pairs, function_ref<Value(Value)> part) {
  Number number{Real(b, part(b.index(0)))};
  if (pairs)
    number.imaginary = Real(b, part(b.index(1)));
  return number;
}

/// One matrix in a routine's memory.
class Matrix {
public:
  Matrix(Lowering &b, Memory memory, const Matrices &shape)
      : b(b), memory(std::move(memory)), pairs(shape.pairs),
        columns(shape.columns) {}

  Number get(Value row, Value column) const {
    return readNumber(
        b, pairs, [&](Value part) { return memory.get({row, column, part}); });
  }

  void set(Value row, Value column, const Number &number) const {
    memory.set({row, column, b.index(0)}, number.real);
    if (number.imaginary)
      memory.set({row, column, b.index(1)}, *number.imaginary);
  }

  void forColumnsFrom(Value first, function_ref<void(Int)> body) const {
    b.loop(first, columns, b.index(1), body);
  }

  /// Takes `factor` times row `source` from row `target`, from column `first`.
  void eliminate(Value target, const Number &factor, Value source,
                 Value first) const {
    forColumnsFrom(first, [&](Int column) {
      set(target, column, get(target, column) - factor * get(source, column));
    });
  }

private:
  Lowering &b;
  Memory memory;
  bool pairs;
  Value columns;
};

Matrices getSquare(Lowering &b, Value source, bool pairs) {
  Matrices matrices(b, b.get(source), pairs);
  b.check(b(matrices.rows).equals(matrices.columns),
          "a matrix of {} by {} is not square",
          {matrices.rows, matrices.columns});
  return matrices;
}

Value estimateWork(Lowering &b, const Matrices &matrices) {
  return b.product({matrices.rows, matrices.rows, matrices.columns}) / 4 + 16;
}

/// Works on the transpose, so that the triangle's rows are what is updated.
void lowerCholesky(tg::CholeskyOp op, Lowering &b) {
  Matrices input = getSquare(b, op.getInput(), op.getPairs());
  Type element = input.tensor.elementType();
  ValueRange sizes = input.tensor.sizes;
  auto readTransposed = [&](const Tensor &tensor, ValueRange at) {
    return b.read(tensor, {at[0], at[2], at[1], at[3]});
  };
  Tensor transposed = b.generate(element, sizes, [&](ValueRange at) {
    return readTransposed(input.tensor, at);
  });

  Routine routine(b);
  Memory factors = routine.update(transposed, sizes);
  Memory failures = routine.allocate(b.getI1Type(), input.batch);
  routine.runOnHost(input.batch, estimateWork(b, input), [&](Int batch) {
    Matrix upper(b, factors[batch], input);
    failures.set({batch}, b.boolean(false));
    upper.forColumnsFrom(b.index(0), [&](Int k) {
      Number diagonal = upper.get(k, k);
      b.when(0 >= diagonal.real,
             [&] { failures.set({batch}, b.boolean(true)); });
      diagonal.real = sqrt(diagonal.real);
      if (diagonal.imaginary)
        diagonal.imaginary = diagonal.real.like(0);
      upper.set(k, k, diagonal);
      upper.forColumnsFrom(k + 1, [&](Int column) {
        upper.set(k, column, upper.get(k, column) / diagonal.real);
      });
      upper.forColumnsFrom(k + 1, [&](Int row) {
        upper.eliminate(row, upper.get(k, row).conjugate(), k, row);
      });
    });
  });

  Tensor upper = factors.toTensor(), failed = failures.toTensor();
  Tensor lower = b.generate(element, sizes, [&](ValueRange at) {
    Real factor(b, readTransposed(upper, at));
    return select(b(at[2]) > at[1], 0,
                  select(b(b.read(failed, at[0])), elementary::kNan, factor));
  });
  b.setResult(op, b.reshape(lower, b.get(op.getInput()).sizes));
}

/// The row, from `k` on, with the greatest element in column `k`.
Value findPivot(Lowering &b, const Matrix &matrix, Int k, Value size) {
  return b
      .loop(k + 1, size, b.index(1), {k, matrix.get(k, k).magnitude()},
            [&](Int row, ValueRange best) {
              Real magnitude = matrix.get(row, k).magnitude();
              Value wins = magnitude > Real(b, best[1]);
              return Values{b.select(wins, row, best[0]),
                            b.select(wins, magnitude, best[1])};
            })
      .front();
}

void lowerLU(tg::LUOp op, Lowering &b) {
  Matrices input = getSquare(b, op.getInput(), op.getPairs());
  Routine routine(b);
  Memory factors = routine.update(input.tensor, input.tensor.sizes);
  Memory orders = routine.allocate(b.getI64Type(), {input.batch, input.rows});
  routine.runOnHost(input.batch, estimateWork(b, input), [&](Int batch) {
    Matrix matrix(b, factors[batch], input);
    Memory order = orders[batch];
    Int zero = b.index(0);
    matrix.forColumnsFrom(zero, [&](Int k) { order.set({k}, b.toI64(k)); });
    matrix.forColumnsFrom(zero, [&](Int k) {
      Value chosen = findPivot(b, matrix, k, input.rows);
      Value displaced = order.get({k});
      order.set({k}, order.get(chosen));
      order.set(chosen, displaced);
      matrix.forColumnsFrom(zero, [&](Int column) {
        Number element = matrix.get(k, column);
        matrix.set(k, column, matrix.get(chosen, column));
        matrix.set(chosen, column, element);
      });

      Number pivot = matrix.get(k, k);
      b.when(equal(pivot.magnitude(), 0).equals(0), [&] {
        matrix.forColumnsFrom(k + 1, [&](Int row) {
          Number factor = matrix.get(row, k) / pivot;
          matrix.set(row, k, factor);
          matrix.eliminate(row, factor, k, k + 1);
        });
      });
    });
  });
  Values sizes = b.get(op.getInput()).sizes;
  b.setResult(op, factors.toTensor(sizes));
  sizes.pop_back_n(op.getPairs() ? 2 : 1);
  b.set(op.getRows(),
        b.conform(orders.toTensor(sizes), op.getRows().getType()));
}

void lowerTriangularSolve(tg::TriangularSolveOp op, Lowering &b) {
  bool pairs = op.getPairs();
  Matrices lower = getSquare(b, op.getMatrix(), pairs);
  Tensor given = b.get(op.getRhs());
  Values sizes = b.get(op.getMatrix()).sizes;
  size_t columnAxis = sizes.size() - (pairs ? 2 : 1);
  sizes[columnAxis] = given.sizes[columnAxis];
  Matrices rhs(b, b.require(given, sizes, "right-hand side"), pairs);

  Routine routine(b);
  Memory solutions = routine.update(rhs.tensor, rhs.tensor.sizes);
  routine.runOnHost(rhs.batch, estimateWork(b, rhs), [&](Int batch) {
    Matrix x(b, solutions[batch], rhs);
    auto readLower = [&](Value row, Value column) {
      return readNumber(b, pairs, [&](Value part) {
        return b.read(lower.tensor, {batch, row, column, part});
      });
    };
    Int zero = b.index(0), one = b.index(1);
    b.loop(zero, rhs.rows, one, [&](Int k) {
      Number diagonal = readLower(k, k);
      x.forColumnsFrom(zero, [&](Int column) {
        x.set(k, column, x.get(k, column) / diagonal);
      });
      b.loop(k + 1, rhs.rows, one,
             [&](Int row) { x.eliminate(row, readLower(row, k), k, zero); });
    });
  });
  b.setResult(op, solutions.toTensor(sizes));
}

} // namespace

void addFactorizationLowerings(Lowering &lowering) {
  lowering.add(lowerCholesky);
  lowering.add(lowerLU);
  lowering.add(lowerTriangularSolve);
}

} // namespace mlir::graft
