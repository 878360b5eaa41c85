#include "Evaluator.h"
#include "Schedule.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::graft::vulkan {
namespace {

using namespace kernel;

/// One factor of the product, with the tile's side along which it varies.
struct Side {
  Value factor;
  Axes axes;
  /// The side's length, and how much of it each invocation has.
  int64_t length, own;
  /// Where the tile starts, and where this invocation's first quad lies in it.
  Value start, position;
  /// The tile's factors, by terms and then along the side.
  Value shared;

  /// Padding spreads a column of `shared` over the banks.
  int64_t getPitch() const { return length + quad; }
  /// An invocation's quads lie apart, so that neighbours read side by side.
  int64_t getSpacing() const { return length / (own / quad); }
};

/// Whether most of the loads that `factor` needs run along the terms.
bool liesAlongTerms(Value factor, ReduceOp reduce) {
  IndexAnalysis analysis(reduce->getParentOfType<GenerateOp>());
  SetVector<Value> needed;
  needed.insert(factor);
  int64_t votes = 0;
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (!op || op->getParentOp() != reduce)
      continue;
    for (LoadOp load : getLoads(op))
      votes += readsAlongTerms(load, reduce, analysis) ? 1 : -1;
    if (!isa<LoadOp>(op))
      needed.insert_range(op->getOperands());
  }
  return votes > 0;
}

class TileBuilder {
public:
  TileBuilder(GenerateOp kernel, ReduceOp reduce, const Product &product,
              const Tile &tile, Shader &shader)
      : kernel(kernel), reduce(reduce), tile(tile), shader(shader),
        b(shader.getBuilder()), thread(shader.getThread()),
        terms(b.product(reduce.getExtents())), evaluator(shader, kernel),
        batch(product.batch),
        rows{product.lhs, product.rows, tile.rows, tile.ownRows, {}, {}, {}},
        columns{
            product.rhs, product.columns, tile.columns, tile.ownColumns, {}, {},
            {}} {}

  void build(Value groups) {
    // Tiles that follow each other share their rows' factors in the cache.
    Values counts{b.product(batch.extents), countTiles(rows),
                  countTiles(columns)};
    Int group = shader.getGroup();
    Values at = b.delinearize(group, counts);
    evaluator.bindPoint(batch.indices, batch.extents, at[0]);
    int64_t threadsAcross = tile.columns / tile.ownColumns;
    place(rows, at[1], thread / threadsAcross);
    place(columns, at[2], thread % threadsAcross);

    Values sums(tile.ownRows * tile.ownColumns, b.zero(reduce.getType()));
    Value zero = b.index(0), depth = b.index(tile.getDepth());
    sums = b.loop(zero, terms, depth, sums, [&](Int first, ValueRange before) {
      stage(rows, first);
      stage(columns, first);
      shader.barrier();
      Values after = b.loop(zero, depth, b.index(1), before,
                            [&](Int term, ValueRange partial) {
                              return multiply(term, partial);
                            });
      shader.barrier();
      return after;
    });
    b.when(group < groups, [&] { finish(sums); });
  }

private:
  Int countTiles(const Side &side) {
    return b.product(side.axes.extents).ceilDiv(side.length);
  }

  void place(Side &side, Value number, Int position) {
    side.start = b(number) * side.length;
    side.position = position * quad;
    side.shared =
        shader.share(reduce.getType(), tile.getDepth() * side.getPitch());
  }

  /// Brings the factors of the terms from `first` into shared memory. Each
  /// invocation reads quads in the direction in which they lie.
  void stage(const Side &side, Int first) {
    bool alongTerms = liesAlongTerms(side.factor, reduce);
    int64_t quadsAcross = (alongTerms ? tile.getDepth() : side.length) / quad;
    int64_t count = side.length * tile.getDepth() / quad;
    for (int64_t done = 0; done < count; done += tile.countThreads()) {
      Int item = thread + done;
      bool allTakePart = done + tile.countThreads() <= count;
      b.when(allTakePart ? b.boolean(true) : item < count, [&] {
        Int slow = item / quadsAcross, fast = (item % quadsAcross) * quad;
        stageQuad(side, first, alongTerms ? fast : slow,
                  alongTerms ? slow : fast, alongTerms);
      });
    }
  }

  void stageQuad(const Side &side, Int first, Int term, Int position,
                 bool alongTerms) {
    Evaluator inner = evaluator;
    Int onSide = position + side.start, inTerms = first + term;
    if (alongTerms) {
      inner.bindPoint(side.axes.indices, side.axes.extents, onSide);
      inner.bindQuad(reduce.getIndices(), reduce.getExtents(), inTerms);
    } else {
      inner.bindQuad(side.axes.indices, side.axes.extents, onSide);
      inner.bindPoint(reduce.getIndices(), reduce.getExtents(), inTerms);
    }
    Lanes factors = inner.evaluate(side.factor);

    bool isWhole = getConstant(terms).value_or(1) % tile.getDepth() == 0;
    Int offset = term * side.getPitch() + position;
    for (int64_t lane = 0; lane < quad; ++lane) {
      // Past the last term both factors are zero, lest one be infinite.
      Value factor = factors[lane];
      if (!isWhole) {
        Value exists = inTerms + (alongTerms ? lane : 0) < terms;
        factor = b.select(exists, factor, b.zero(factor.getType()));
      }
      memref::StoreOp::create(
          b, factor, side.shared,
          Value(offset + lane * (alongTerms ? side.getPitch() : 1)));
    }
  }

  Values readFactors(const Side &side, Int term) {
    Int first = term * side.getPitch() + side.position;
    Values factors;
    for (int64_t i = 0; i < side.own; ++i)
      factors.push_back(memref::LoadOp::create(
          b, side.shared,
          Value(first + (i / quad * side.getSpacing() + i % quad))));
    return factors;
  }

  Values multiply(Int term, ValueRange sums) {
    Values left = readFactors(rows, term), right = readFactors(columns, term);
    Values next;
    for (Value lhs : left)
      for (Value rhs : right)
        next.push_back(math::FmaOp::create(b, lhs, rhs, sums[next.size()]));
    return next;
  }

  /// Runs the rest of the kernel on each quad of sums. Registers have no index,
  /// so the sums move up a quad each trip, and the code is there just once.
  void finish(ValueRange sums) {
    int64_t quadsAcross = tile.ownColumns / quad;
    Value zero = b.index(0), count = b.index(std::ssize(sums) / quad);
    b.loop(zero, count, b.index(1), sums, [&](Int item, ValueRange left) {
      Int ownRow = item / quadsAcross;
      Int row = b(rows.start) + rows.position;
      row = row + (ownRow / quad) * rows.getSpacing();
      row = row + ownRow % quad;
      Int column = b(columns.start) + columns.position;
      column = column + (item % quadsAcross) * columns.getSpacing();
      Int rowExists = row < b.product(rows.axes.extents);
      b.when(rowExists & (column < b.product(columns.axes.extents)),
             [&] { finishQuad(row, column, left.take_front(quad)); });
      Values moved(left);
      std::rotate(moved.begin(), moved.begin() + quad, moved.end());
      return moved;
    });
  }

  void finishQuad(Int row, Int column, ValueRange sums) {
    Evaluator inner = evaluator;
    inner.bindPoint(rows.axes.indices, rows.axes.extents, row);
    inner.bindQuad(columns.axes.indices, columns.axes.extents, column);
    inner.bind(reduce, Lanes(Values(sums)));
    Values elements = inner.evaluate(kernel.getYielded()).spread();
    auto getOffset = [&](int64_t lane) {
      Values at;
      for (Value index : kernel.getIndices())
        at.push_back(inner.evaluate(index)[lane]);
      return b.linearize(at, kernel.getExtents());
    };
    if (dividesIntoQuads(columns.axes.extents))
      return shader.storeQuad(getOffset(0), elements);
    for (int64_t lane = 0; lane < quad; ++lane) {
      Int own = column + lane;
      b.when(own < b.product(columns.axes.extents),
             [&] { shader.store(getOffset(lane), elements[lane]); });
    }
  }

  GenerateOp kernel;
  ReduceOp reduce;
  Tile tile;
  Shader &shader;
  ScalarBuilder &b;
  Int thread, terms;
  Evaluator evaluator;
  Axes batch;
  Side rows, columns;
};

} // namespace

Value scheduleTiles(GenerateOp kernel, const Tile &tile, Shader &shader,
                    ScalarBuilder &host) {
  ReduceOp reduce = *kernel.getBody()->getOps<ReduceOp>().begin();
  std::optional<Product> product =
      Product::match(reduce, kernel.getIndices().size());
  if (!product)
    return scheduleElements(kernel, shader, host);
  shader.setWorkgroupSize(tile.countThreads());
  Value groups = tile.countIn(host, *product);
  TileBuilder(kernel, reduce, *product, tile, shader).build(groups);
  return groups;
}

} // namespace mlir::graft::vulkan
