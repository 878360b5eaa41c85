#include "Team.h"

#include "Words.h"

#include "graft/Kernels/Builders.h"
#include "graft/Kernels/IndexAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace mlir::graft::vulkan {

using namespace kernel;

/// The terms of a 3x3 window are written out, so that their loads overlap.
static constexpr int64_t maxUnrolledTerms = 9, maxUnrolledCost = 16;

Team::Team(Shader &shader, Value size, bool isAloneOrWhole)
    : shader(shader), b(shader.getBuilder()), isAloneOrWhole(isAloneOrWhole),
      size(b(size)), teamsInGroup(b.index(shader.getWorkgroupSize()) / size),
      thread(shader.getThread()), member(b.index(0)),
      number(shader.getGroup() * teamsInGroup) {
  if (getConstant(size) == 1) {
    number = number + thread;
    return;
  }
  member = thread / teamsInGroup;
  number = number + thread % teamsInGroup;
}

Value Team::countGroups(ScalarBuilder &host, Value teams) const {
  return (host(teams) * size).ceilDiv(shader.getWorkgroupSize());
}

static Values addTerm(ScalarBuilder &b, ReduceOp reduce, Evaluator &evaluator,
                      ValueRange totals) {
  Values next;
  auto product = reduce.getYielded().getDefiningOp<arith::MulFOp>();
  if (product && reduce.getCombiner() == Combiner::add) {
    Lanes lhs = evaluator.evaluate(product.getLhs());
    Lanes rhs = evaluator.evaluate(product.getRhs());
    for (auto [lane, total] : llvm::enumerate(totals))
      next.push_back(math::FmaOp::create(b, lhs[lane], rhs[lane], total));
    return next;
  }
  Lanes term = evaluator.evaluate(reduce.getYielded());
  for (auto [lane, total] : llvm::enumerate(totals))
    next.push_back(buildCombine(b, reduce.getCombiner(), total, term[lane]));
  return next;
}

Values Team::accumulate(ReduceOp reduce, Evaluator &evaluator, int64_t lanes,
                        bool byQuads) {
  Combiner combiner = reduce.getCombiner();
  auto add = [&](Value position, ValueRange totals) {
    Evaluator inner = evaluator;
    if (byQuads)
      inner.bindQuad(reduce.getIndices(), reduce.getExtents(), position);
    else
      inner.bindPoint(reduce.getIndices(), reduce.getExtents(), position);
    return addTerm(b, reduce, inner, totals);
  };

  evaluator.evaluateInputs(reduce);
  Values totals(lanes, arith::ConstantOp::create(
                           b, getIdentity(combiner, reduce.getType())));
  int64_t width = byQuads ? quad : 1;
  Int terms = b.product(reduce.getExtents());
  int64_t count = getConstant(terms).value_or(INT64_MAX);
  if (getConstant(size) != 1 || count > maxUnrolledTerms ||
      estimateTotalCost(reduce) > maxUnrolledCost)
    return b.loop(member * width, terms, size * width, totals, add);
  for (int64_t position = 0; position < count; position += width)
    totals = add(b.index(position), totals);
  return totals;
}

Lanes Team::reduceAcross(ReduceOp reduce, Evaluator &evaluator, int64_t lanes) {
  return Lanes(
      combine(reduce.getCombiner(), accumulate(reduce, evaluator, lanes,
                                               /*byQuads=*/false)));
}

Value Team::reduceAlong(ReduceOp reduce, Evaluator &evaluator) {
  bool byQuads = dividesIntoQuads(reduce.getExtents());
  Values totals = accumulate(reduce, evaluator, byQuads ? quad : 1, byQuads);
  Value total = totals.front();
  for (Value other : llvm::drop_begin(totals))
    total = buildCombine(b, reduce.getCombiner(), total, other);
  return combine(reduce.getCombiner(), total).front();
}

Values Team::combine(Combiner combiner, ValueRange parts) {
  Type type = parts.front().getType();
  bool bySubgroups = isAloneOrWhole && shader.hasSubgroups() &&
                     parts.size() == 1 && (type.isF32() || type.isInteger(32));
  return b.branch(
      size.equals(1), [&] { return Values(parts); },
      [&] {
        return bySubgroups ? Values{combineBySubgroups(combiner, parts.front())}
                           : combineByHalves(combiner, parts);
      });
}

/// Parts of any type are shared as words, which every device has.
Values Team::combineByHalves(Combiner combiner, ValueRange parts) {
  Type type = parts.front().getType();
  int64_t threads = shader.getWorkgroupSize();
  int64_t words = std::ssize(parts) *
                  llvm::divideCeilSigned(type.getIntOrFloatBitWidth(), 32);
  Value shared = shader.share(b.getI32Type(), words * threads);
  auto write = [&](ValueRange values) {
    int64_t row = 0;
    for (Value value : values)
      for (Value word : toWords(b, value))
        memref::StoreOp::create(b, word, shared,
                                Value(thread + threads * row++));
  };
  auto read = [&](Int owner) {
    int64_t row = 0;
    Values values(parts.size());
    for (Value &value : values)
      value = fromWords(b, type, [&] {
        return memref::LoadOp::create(b, shared,
                                      Value(owner + threads * row++));
      });
    return values;
  };

  write(parts);
  shader.barrier();
  b.loopWhile(
      Value(b.index(threads / 2)),
      [&](ValueRange half) { return b(half.front()) >= teamsInGroup; },
      [&](ValueRange half) {
        b.when(thread < half.front(), [&] {
          Values own = read(thread), others = read(thread + half.front());
          for (auto [total, other] : llvm::zip_equal(own, others))
            total = buildCombine(b, combiner, total, other);
          write(own);
        });
        shader.barrier();
        return Values{b(half.front()) / 2};
      });
  return read(thread % teamsInGroup);
}

static gpu::AllReduceOperation getSubgroupOperation(Combiner combiner) {
  using enum gpu::AllReduceOperation;
  switch (combiner) {
  case Combiner::add:
    return ADD;
  case Combiner::mul:
    return MUL;
  case Combiner::min:
    return MINSI;
  case Combiner::max:
    return MAXSI;
  case Combiner::umin:
    return MINUI;
  case Combiner::umax:
    return MAXUI;
  }
  llvm_unreachable("unknown combiner");
}

/// A subgroup's minimum and maximum of floats drop NaNs. So those are taken of
/// integers that have the floats' order, with NaN at the end that wins.
static Value reduceSubgroup(ScalarBuilder &b, Combiner combiner, Value part) {
  auto reduce = [&](Value value) -> Value {
    return gpu::SubgroupReduceOp::create(
        b, value, getSubgroupOperation(combiner), /*uniform=*/false);
  };
  if (!part.getType().isF32() ||
      (combiner != Combiner::min && combiner != Combiner::max))
    return reduce(part);
  auto reorder = [](Int bits) { return bits ^ ((bits >> 31) & INT32_MAX); };
  Int key = reorder(b(arith::BitcastOp::create(b, b.getI32Type(), part)));
  Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, part, part);
  Value winner = key.like(combiner == Combiner::max ? INT32_MAX : INT32_MIN);
  Value best = reorder(b(reduce(b.select(isNaN, winner, key))));
  return arith::BitcastOp::create(b, part.getType(), best);
}

/// Assumes nothing of the subgroups' size, nor of which invocations they hold.
Value Team::combineBySubgroups(Combiner combiner, Value part) {
  Value shared = shader.share(part.getType(), shader.getWorkgroupSize());
  Value total = reduceSubgroup(b, combiner, part);
  b.when(spirv::GroupNonUniformElectOp::create(b, spirv::Scope::Subgroup), [&] {
    memref::StoreOp::create(
        b, total, shared,
        Value(gpu::SubgroupIdOp::create(b, /*upper_bound=*/nullptr)));
  });
  shader.barrier();
  Value first = memref::LoadOp::create(b, shared, Value(b.index(0)));
  Value count = gpu::NumSubgroupsOp::create(b, /*upper_bound=*/nullptr);
  return b
      .loop(b.index(1), count, b.index(1), first,
            [&](Value subgroup, ValueRange sum) {
              Value other = memref::LoadOp::create(b, shared, subgroup);
              return Values{buildCombine(b, combiner, sum.front(), other)};
            })
      .front();
}

} // namespace mlir::graft::vulkan
