// Each random op is a source of bits and a distribution.

#include "Node.h"
#include "Philox.h"
#include "Rules.h"
#include "llvm/Support/xxhash.h"

namespace mlir::graft::tf {

/// TensorFlow's numbers for its generators.
static constexpr int64_t kPhilox = 1, kThreeFry = 2, kAnyAlgorithm = 3;

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

/// Gives the sequence that starts at the node's input `first`, if it takes any.
/// A stateful op moves on by `blocks`.
using Source = Philox (*)(Node &node, unsigned first, Expr blocks);

static Expr toWord(Expr integer) {
  return integer.cast(
      integer.builder().ops.getIntegerType(64, /*isSigned=*/false));
}

static Philox fromSeed(Node &node, unsigned first, Expr = {}) {
  Exprs seed = node.integers(first, 2);
  return Philox::fromSeed(seed[0], seed[1]);
}

static void checkAlgorithm(Node &node, unsigned input) {
  Expr algorithm = node.integers(input, {}).front();
  if (algorithm.constant() == kThreeFry)
    decline(node) << "the ThreeFry algorithm is not supported; use 'philox'";
  node.check(equal(algorithm, kPhilox) | equal(algorithm, kAnyAlgorithm),
             "the random algorithm {} is not supported; use 'philox'",
             algorithm);
}

/// The first `count` elements of an input that may have more.
static Exprs readWords(Node &node, unsigned input, int64_t count) {
  Expr vector = node.ranked(input, 1);
  node.check(vector.size(0) >= count,
             node.describeInput(input) + " needs " + Twine(count) +
                 " elements but has {}",
             vector.size(0));
  if (node.hasFailed())
    return Exprs(count, toWord(node.index(0)));
  return toWord(vector.sliceAlong(0, node.index(0), node.index(count)))
      .elements();
}

static Philox fromKey(Node &node, unsigned first, Expr) {
  Expr key = node.integers(first, 1).front();
  Exprs counter = readWords(node, first + 1, 2);
  checkAlgorithm(node, first + 2);
  return {toWord(key), counter[0], counter[1]};
}

/// A node without seeds of its own takes the module's, and its name keeps it
/// apart from the others.
static Philox fromModule(Node &node, unsigned, Expr blocks) {
  StringRef name = node.op.getNodeName();
  auto draw = tg::DrawOp::create(node.ops, blocks, name);
  Expr key = node.index(node.intAttr("seed"));
  Expr high = node.index(node.intAttr("seed2"));
  if (key.constant() == 0 && high.constant() == 0) {
    key = node.wrap(draw.getSeed());
    high = node.index(static_cast<int64_t>(llvm::xxh3_64bits(name)));
  }
  return {toWord(key), toWord(node.wrap(draw.getFirst())), toWord(high)};
}

static Expr getAlgorithm(Node &node) {
  return node.index(kPhilox).cast(node.ops.getI32Type());
}

/// The older of the two ops has no third result.
static Outputs getKeyAndCounter(Node &node) {
  Philox philox = fromSeed(node, 0);
  return Exprs{philox.key.expand(0),
               node.stack({philox.low, philox.high}, philox.key.dtype()),
               getAlgorithm(node)};
}

//===----------------------------------------------------------------------===//
// Distributions
//===----------------------------------------------------------------------===//

/// An op on a variable has the variable's next value as its first result.
static Type getDrawnType(Node &node) {
  return node.resultType(node.op.getOutputs().size() - 1);
}

using Distribution = Expr (*)(Node &node, const Philox &philox, Expr count);

template <Expr (Philox::*draw)(Expr, FloatType) const>
static Expr floats(Node &node, const Philox &philox, Expr count) {
  if (auto dtype = dyn_cast<FloatType>(getDrawnType(node)))
    return (philox.*draw)(count, dtype);
  node.refuse() << node.op.getOpType() << " draws floats, not "
                << getDrawnType(node);
  return count;
}

static Expr anyIntegers(Node &node, const Philox &philox, Expr count) {
  Type dtype = getDrawnType(node);
  if (dtype.isInteger(32) || dtype.isInteger(64))
    return philox.drawBits(count, dtype.getIntOrFloatBitWidth()).cast(dtype);
  node.refuse() << node.op.getOpType() << " draws 32- or 64-bit integers, not "
                << dtype;
  return count;
}

/// The bounds are the last two inputs.
static Expr boundedIntegers(Node &node, const Philox &philox, Expr count) {
  unsigned inputs = node.op.getInputs().size();
  Expr low = node.ranked(inputs - 2, 0), high = node.ranked(inputs - 1, 0);
  node.check((low < high) | equal(count, 0),
             "minval must be below maxval, but they are {} and {}",
             {low, high});
  Expr words = anyIntegers(node, philox, count).bits();
  return low + (words % max((high - low).bits(), 1)).cast(low.dtype());
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

static Exprs readShape(Node &node, unsigned input = 0) {
  Exprs sizes = node.vector(input);
  for (Expr size : sizes)
    node.check(size >= 0, "the size {} is negative", size);
  return sizes;
}

/// An op whose first input is the shape of its result.
static RuleTable::Rule fillWith(Distribution distribution, Source source) {
  return [=](Node &node) {
    Exprs sizes = readShape(node);
    Expr count = node.product(sizes);
    Philox philox = source(node, 1, count * Philox::kBlocksPerNumber);
    return distribution(node, philox, count).reshape(sizes);
  };
}

using Sampler = Expr (*)(const Philox &philox, Expr count, Expr parameters);

/// An op that draws for each element of its last input. The shape of a
/// stateless one ends in that input's, and a stateful one leaves that out.
static RuleTable::Rule drawForEach(Sampler sampler, Source source) {
  return [=](Node &node) -> Outputs {
    Exprs sizes = readShape(node);
    unsigned last = node.op.getInputs().size() - 1;
    int64_t rank = node[last].rank();
    if (source == fromModule)
      sizes.append(node[last].sizes());
    if (std::ssize(sizes) < rank)
      return node.refuse() << "the shape must end with that of "
                           << node.describeInput(last);
    Expr parameters =
        node.sized(last, ArrayRef(sizes).take_back(rank)).flatten(0, rank);
    Expr count = node.product(ArrayRef(sizes).drop_back(rank));
    Philox philox =
        source(node, 1, node.product(sizes) * Philox::kBlocksPerNumber);
    return sampler(philox, count, parameters.cast(node.ops.getF64Type()))
        .cast(node.resultType())
        .reshape(sizes);
  };
}

template <Source source>
static Outputs multinomial(Node &node) {
  Expr logits = node.ranked(0, 2), count = node.integers(1, {}).front();
  node.check(count >= 0, "num_samples must not be negative but is {}", count);
  node.check(logits.size(1) > 0, "there are no classes to draw from");
  Expr blocks =
      logits.size(0) * ((count + 3) / 4 * 4) * (2 * Philox::kBlocksPerNumber);
  return drawClasses(source(node, 2, blocks), count, logits)
      .cast(node.resultType());
}

template <Source source>
static Outputs shuffle(Node &node) {
  Expr rows = node[0];
  if (rows.rank() == 0)
    return rows;
  Expr size = rows.size(0);
  Expr blocks = select(rows.numElements() > 1, (size + 2) / 4, 0);
  return rows.gather(drawPermutation(source(node, 1, blocks), size), 0);
}

//===----------------------------------------------------------------------===//
// tf.random.Generator, whose variable holds the counter and then the key
//===----------------------------------------------------------------------===//

static Philox fromVariable(Node &node) {
  Exprs words = readWords(node, 0, 3);
  checkAlgorithm(node, 1);
  return {words[2], words[0], words[1]};
}

/// The variable's value once `count` numbers have been drawn.
static Expr advance(Node &node, const Philox &philox, Expr count) {
  Expr low = philox.low + toWord(count) * Philox::kBlocksPerNumber;
  Expr high = philox.high + toWord(low < philox.low), state = node[0];
  return node.concat({node.stack({low, high}, state.dtype()),
                      state.sliceAlong(0, node.index(2), state.size(0) - 2)},
                     0);
}

/// RngSkip has no second result.
static Outputs skip(Node &node) {
  Philox philox = fromVariable(node);
  if (node.hasFailed())
    return {};
  return Exprs{
      advance(node, philox, node.ranked(2, 0)),
      node.stack({philox.low, philox.high, philox.key}, node[0].dtype())};
}

static RuleTable::Rule generate(Distribution distribution) {
  return [=](Node &node) -> Outputs {
    Philox philox = fromVariable(node);
    Exprs sizes = readShape(node, 2);
    if (node.hasFailed())
      return {};
    Expr count = node.product(sizes);
    return Exprs{advance(node, philox, count),
                 distribution(node, philox, count).reshape(sizes)};
  };
}

void addRandomRules(RuleTable &table) {
  Distribution uniform = floats<&Philox::drawUniform>;
  Distribution normal = floats<&Philox::drawNormal>;
  Distribution truncated = floats<&Philox::drawTruncatedNormal>;

  table.add("Multinomial", multinomial<fromModule>);
  table.add("RandomGamma", drawForEach(drawGamma, fromModule));
  table.add("RandomPoisson", drawForEach(drawPoisson, fromModule));
  table.add("RandomPoissonV2", drawForEach(drawPoisson, fromModule));
  table.add("RandomShuffle", shuffle<fromModule>);
  table.add("RandomStandardNormal", fillWith(normal, fromModule));
  table.add("RandomUniform", fillWith(uniform, fromModule));
  table.add("RandomUniformInt", fillWith(boundedIntegers, fromModule));
  table.add("TruncatedNormal", fillWith(truncated, fromModule));

  table.add("RngReadAndSkip", skip);
  table.add("RngSkip", skip);
  table.add("StatefulStandardNormalV2", generate(normal));
  table.add("StatefulTruncatedNormal", generate(truncated));
  table.add("StatefulUniform", generate(uniform));
  table.add("StatefulUniformFullInt", generate(anyIntegers));
  table.add("StatefulUniformInt", generate(boundedIntegers));

  table.add("StatelessMultinomial", multinomial<fromSeed>);
  table.add("StatelessRandomGammaV2", drawForEach(drawGamma, fromSeed));
  table.add("StatelessRandomNormal", fillWith(normal, fromSeed));
  table.add("StatelessRandomPoisson", drawForEach(drawPoisson, fromSeed));
  table.add("StatelessRandomUniform", fillWith(uniform, fromSeed));
  table.add("StatelessRandomUniformFullInt", fillWith(anyIntegers, fromSeed));
  table.add("StatelessRandomUniformInt", fillWith(boundedIntegers, fromSeed));
  table.add("StatelessTruncatedNormal", fillWith(truncated, fromSeed));

  table.add("StatelessRandomGammaV3", drawForEach(drawGamma, fromKey));
  table.add("StatelessRandomGetAlg", getAlgorithm);
  table.add("StatelessRandomGetKeyCounter", getKeyAndCounter);
  table.add("StatelessRandomGetKeyCounterAlg", getKeyAndCounter);
  table.add("StatelessRandomNormalV2", fillWith(normal, fromKey));
  table.add("StatelessRandomUniformFullIntV2", fillWith(anyIntegers, fromKey));
  table.add("StatelessRandomUniformIntV2", fillWith(boundedIntegers, fromKey));
  table.add("StatelessRandomUniformV2", fillWith(uniform, fromKey));
  table.add("StatelessShuffle", shuffle<fromKey>);
  table.add("StatelessTruncatedNormalV2", fillWith(truncated, fromKey));
}

} // namespace mlir::graft::tf
