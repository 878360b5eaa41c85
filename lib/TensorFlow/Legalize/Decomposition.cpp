// QR, singular values and symmetric eigenvalues, as loops over whole matrices.
// They work on one batch axis, in the shape `[batch, rows, columns]`.

#include "Positions.h"

namespace mlir::graft::tf {

static Expr squaredMagnitude(Expr z) {
  return z.isComplex() ? real(z * conj(z)) : z * z;
}

/// The first `rows` by `columns` of the identity, for each matrix of `model`.
static Expr identityFor(Expr model, Expr rows, Expr columns) {
  ExprBuilder &builder = model.builder();
  return equal(builder.iota(rows).expand(1), builder.iota(columns))
      .cast(model.dtype())
      .broadcastTo({model.size(0), rows, columns});
}

static Expr takeFirst(Expr x, int64_t axis, Expr count) {
  return x.sliceAlong(axis, x.builder().index(0), count);
}

namespace {
/// A node's matrices, each divided by its largest element so that no square
/// overflows.
struct Batch {
  explicit Batch(Node &node) : node(node) {
    Expr x = node.rankedAtLeast(0, 2).widen();
    sizes = Exprs(ArrayRef(x.sizes()).drop_back(2));
    x = x.flatten(0, x.rank() - 2);
    scale = magnitude(x).reduce(Reduction::max, {1, 2}).expand(1);
    scale = select(scale > 0, scale, 1);
    matrices = x / scale.expand(2).cast(x.dtype());
  }

  Expr restore(Expr x) const {
    return x.reshapeAxes(0, 1, sizes).cast(node.resultType());
  }

  Node &node;
  Exprs sizes;
  Expr matrices, scale;
};

struct Factors {
  Expr q, r;
};

/// `x = u diag(values) v^H`, with the values descending.
struct Singular {
  Expr values, u, v;
};
} // namespace

/// By Householder reflections, with TensorFlow's signs. `q` has `width`
/// columns.
static Factors factorQR(Expr x, Expr width) {
  ExprBuilder &builder = x.builder();
  Expr rows = x.size(1), steps = min(rows, x.size(2));
  Expr row = builder.iota(rows).expand(1), zero = builder.index(0);
  auto reflect = [](Expr target, Expr v, Expr tau) {
    return target - tau * v * apply<tg::MatMulOp>(adjoint(v), target);
  };
  // The variables keep each reflection, to be applied to `q` in reverse.
  Exprs reduced = builder.loop(
      {zero, x, x.like(0).broadcastTo({steps, x.size(0), rows, zero + 1}),
       x.like(0).broadcastTo({steps, x.size(0), zero + 1, zero + 1})},
      [&](ArrayRef<Expr> now) { return now[0] < steps; },
      [&](ArrayRef<Expr> now) {
        Expr k = now[0], column = now[1].sliceAlong(2, k, zero + 1);
        Expr head = column.sliceAlong(1, k, zero + 1);
        Expr tail = select(row > k, squaredMagnitude(column), 0)
                        .reduce(Reduction::sum, 1)
                        .expand(1);
        Expr norm = sqrt(squaredMagnitude(head) + tail);
        Expr beta = select(real(head) >= 0, -norm, norm).cast(x.dtype());
        Expr isDone = equal(tail, 0) & equal(imag(head), 0);
        Expr tau = select(isDone, 0, conj((beta - head) / beta));
        Expr v = select(row > k, select(isDone, 0, column / (head - beta)),
                        equal(row, k).cast(x.dtype()));
        return Exprs{k + 1, reflect(now[1], v, tau),
                     scatter(std::nullopt, now[2], k.expand(0), v.expand(0)),
                     scatter(std::nullopt, now[3], k.expand(0), tau.expand(0))};
      });
  Exprs q = builder.loop(
      {steps, identityFor(x, rows, width)},
      [&](ArrayRef<Expr> now) { return now[0] > 0; },
      [&](ArrayRef<Expr> now) {
        Expr k = now[0] - 1;
        return Exprs{k, reflect(now[1], reduced[2].gather(k, 0),
                                conj(reduced[3].gather(k, 0)))};
      });
  return {q[1], takeFirst(select(row <= builder.iota(x.size(2)), reduced[1], 0),
                          1, width)};
}

/// One round of Jacobi's method: each of the rows `vectors` turns with its
/// partner until their first `length` elements are orthogonal. Also gives
/// whether any pair was not yet.
static std::pair<Expr, Expr> rotatePairs(Expr vectors, Expr partners,
                                         Expr length) {
  ExprBuilder &builder = vectors.builder();
  Expr own = builder.iota(partners.size(0));
  Expr others = vectors.gather(partners, 1),
       part = takeFirst(vectors, 2, length);
  Expr squares = squaredMagnitude(part).reduce(Reduction::sum, 2);
  Expr otherSquares = squares.gather(partners, 1);
  // Both of a pair must work from the very same product.
  Expr product = (conj(takeFirst(others, 2, length)) * part)
                     .reduce(Reduction::sum, 2)
                     .gather(min(own, partners), 1);
  product = select(own < partners, product, conj(product));

  double epsilon = squares.dtype().isF64() ? 0x1p-52 : 0x1p-23;
  Expr overlap = magnitude(product);
  Expr turns = notEqual(own, partners) &
               (overlap > 4 * epsilon * sqrt(squares) * sqrt(otherSquares));
  Expr ratio = (otherSquares - squares) / (2 * overlap);
  Expr tangent = 1 / (abs(ratio) + hypot(ratio, ratio.like(1)));
  Expr isShorter = select(equal(ratio, 0), own < partners, ratio > 0);
  tangent = select(turns, select(isShorter, tangent, -tangent), 0);
  // For export: TensorFlow only estimates Rsqrt, which it also makes of
  // 1 / sqrt, and the bias would grow with every round.
  Expr cosine = sqrt(1 / (1 + tangent * tangent));
  Expr sine =
      select(turns, sign(product), 0) * (cosine * tangent).cast(part.dtype());
  return {cosine.cast(part.dtype()).expand(2) * vectors -
              sine.expand(2) * others,
          turns.reduceAll(Reduction::max)};
}

/// For matrices with no more columns than rows. `u` has `width` columns.
static Singular factorSingular(Expr x, Expr width) {
  ExprBuilder &builder = x.builder();
  Expr rows = x.size(1), count = x.size(2), zero = builder.index(0);
  constexpr int64_t maxSweeps = 60;
  // Each column carries its column of `v` along. In round `r`, columns `i` and
  // `j` are partners if `i + j = r` modulo their count.
  Expr start =
      builder.concat({x, identityFor(x, count, count)}, 1).transpose({0, 2, 1});
  Exprs end = builder.loop(
      {zero, zero, start},
      [&](ArrayRef<Expr> now) {
        return (now[1] < count) & (now[0] < count * maxSweeps);
      },
      [&](ArrayRef<Expr> now) {
        Expr partners =
            apply<tg::FloorModOp>(now[0] - builder.iota(count), max(count, 1));
        auto [vectors, turned] = rotatePairs(now[2], partners, rows);
        return Exprs{now[0] + 1, select(turned, 0, now[1] + 1),
                     vectors.reshape(start.sizes())};
      });

  Expr lengths = sqrt(
      squaredMagnitude(takeFirst(end[2], 2, rows)).reduce(Reduction::sum, 2));
  Expr order = topK(lengths, count);
  Expr sorted = end[2].gather(order, 1, 1).transpose({0, 2, 1});
  // QR scales the columns, and finds orthogonal ones for those that vanished.
  auto [q, r] = factorQR(takeFirst(sorted, 1, rows), width);
  Expr diagonal = select(identityFor(real(r), width, count) > 0, real(r), 0)
                      .reduce(Reduction::sum, 2)
                      .expand(1);
  return {lengths.gather(order, 1, 1), select(diagonal < 0, -q, q),
          sorted.sliceAlong(1, rows, count)};
}

static Outputs qr(Node &node) {
  Batch batch(node);
  Expr x = batch.matrices;
  auto [q, r] =
      factorQR(x, node.boolAttr("full_matrices") ? x.size(1)
                                                 : min(x.size(1), x.size(2)));
  return Exprs{batch.restore(q),
               batch.restore(r * batch.scale.expand(2).cast(r.dtype()))};
}

static Outputs svd(Node &node) {
  Batch batch(node);
  Expr x = batch.matrices, isTall = x.size(1) >= x.size(2);
  auto choose = [&](Expr ifTall, Expr ifWide) {
    if (std::optional<int64_t> known = isTall.constant())
      return *known ? ifTall : ifWide;
    return node.branch(isTall, [&] { return ifTall; }, [&] { return ifWide; });
  };
  Expr tall = choose(x, adjoint(x));
  auto [values, u, v] =
      factorSingular(tall, tall.size(node.boolAttr("full_matrices") ? 1 : 2));
  Exprs outputs{batch.restore(values * batch.scale)};
  if (node.boolAttr("compute_uv"))
    outputs.append({batch.restore(choose(u, v)), batch.restore(choose(v, u))});
  return outputs;
}

/// Adding a multiple of the identity makes the eigenvalues positive, and so the
/// singular values, and leaves the vectors as they are.
static Outputs selfAdjointEig(Node &node) {
  Batch batch(node);
  Expr x = batch.matrices, size = x.size(1);
  node.check(equal(size, x.size(2)), "a matrix of {} by {} is not square",
             {size, x.size(2)});
  Expr below = node.iota(size).expand(1) - node.iota(size);
  x = select(below > 0, x,
             select(below < 0, adjoint(x), real(x).cast(x.dtype())));
  Expr bound = sqrt(squaredMagnitude(x).reduce(Reduction::sum, {1, 2})) * 1.25;
  Expr lifted =
      x + identityFor(x, size, size) * bound.expand({1, 2}).cast(x.dtype());
  Expr vectors = factorSingular(lifted, size).v.reverse(2);
  // Taking the bound from the singular values instead would cancel digits.
  Expr values = real(conj(vectors) * apply<tg::MatMulOp>(x, vectors))
                    .reduce(Reduction::sum, 1);
  Expr order = topK(-values, size);
  Exprs outputs{batch.restore(values.gather(order, 1, 1) * batch.scale)};
  if (node.boolAttr("compute_v"))
    outputs.push_back(batch.restore(vectors.gather(order, 2, 1)));
  return outputs;
}

void addDecompositionRules(RuleTable &table) {
  table.add("Qr", qr);
  table.add("SelfAdjointEigV2", selfAdjointEig);
  table.add("Svd", svd);
}

} // namespace mlir::graft::tf
