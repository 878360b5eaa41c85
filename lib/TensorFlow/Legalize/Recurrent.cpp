// Fused recurrent cells, and decoding what they give.

#include "Positions.h"

namespace mlir::graft::tf {

static Expr sigmoid(Expr x) { return apply<tg::SigmoidOp>(x); }
static Expr tanh(Expr x) { return apply<tg::TanhOp>(x); }

/// Block `number` of `width` columns.
static Expr takeGate(Expr gates, int64_t number, Expr width) {
  return gates.sliceAlong(1, width * number, width);
}

namespace {
class LSTM {
public:
  /// `x` is in the input `first`, and the others follow as in LSTMBlockCell.
  LSTM(Node &node, unsigned first, Expr batch, Expr features)
      : node(node), first(first), cells(node.ranked(first + 1, 2).size(1)),
        state(node.sized(first + 1, {batch, cells})),
        output(node.sized(first + 2, {batch, cells})), features(features),
        weights(node.sized(first + 3, {features + cells, cells * 4})) {}

  /// The part of the gates that needs no earlier step.
  Expr project(Expr x) const {
    return matMul(x, weights.sliceAlong(0, node.index(0), features)) +
           node.sized(first + 7, cells * 4);
  }

  /// The op's results: i, cs, f, o, ci, co and h.
  Exprs step(Expr projected, Expr cs, Expr h) const {
    Expr gates = projected + matMul(h, weights.sliceAlong(0, features, cells));
    auto open = [&](Expr gate, unsigned peephole, Expr seen) {
      return sigmoid(node.boolAttr("use_peephole")
                         ? gate + seen * node.sized(first + peephole, cells)
                         : gate);
    };
    // The second version has no forget_bias, and two gates trade places.
    bool isFirst = node.hasAttr("forget_bias");
    Expr i = open(takeGate(gates, 0, cells), 4, cs);
    Expr f =
        open(isFirst ? takeGate(gates, 2, cells) + node.floatAttr("forget_bias")
                     : takeGate(gates, 1, cells),
             5, cs);
    Expr ci = tanh(takeGate(gates, isFirst ? 1 : 2, cells));
    cs = ci * i + cs * f;
    if (double limit = node.floatAttr("cell_clip"); limit > 0)
      cs = max(min(cs, limit), -limit);
    Expr o = open(takeGate(gates, 3, cells), 6, cs), co = tanh(cs);
    return {i, cs, f, o, ci, co, co * o};
  }

  Node &node;
  unsigned first;
  Expr cells, state, output, features, weights;
};
} // namespace

static Outputs lstmCell(Node &node) {
  Expr x = node.ranked(0, 2);
  LSTM cell(node, 0, x.size(0), x.size(1));
  return cell.step(cell.project(x), cell.state, cell.output);
}

/// Steps past `seq_len_max` give zeros.
static Outputs blockLSTM(Node &node) {
  Expr x = node.ranked(1, 3), steps = node.integers(0, {}).front();
  node.check((steps >= 0) & (steps <= x.size(0)),
             "seq_len_max is {} for {} steps", {steps, x.size(0)});
  LSTM cell(node, 1, x.size(1), x.size(2));
  Expr projected = cell.project(x);
  constexpr size_t stateCount = 3, resultCount = 7;
  Exprs variables{node.index(0), cell.state, cell.output};
  variables.append(resultCount,
                   x.like(0).broadcastTo({x.size(0), x.size(1), cell.cells}));
  variables = node.loop(
      variables, [&](ArrayRef<Expr> now) { return now[0] < steps; },
      [&](ArrayRef<Expr> now) {
        Exprs results = cell.step(projected.gather(now[0], 0), now[1], now[2]);
        Exprs next{now[0] + 1, results[1], results.back()};
        for (auto [all, result] :
             llvm::zip(now.drop_front(stateCount), results))
          next.push_back(
              scatter(std::nullopt, all, now[0].expand(0), result.expand(0)));
        return next;
      });
  return Exprs(ArrayRef(variables).drop_front(stateCount));
}

static Outputs gruCell(Node &node) {
  Expr x = node.ranked(0, 2), cells = node.ranked(1, 2).size(1);
  Expr h = node.sized(1, {x.size(0), cells});
  auto dense = [&](Expr memory, unsigned input, Expr width) {
    return matMul(node.concat({x, memory}, 1),
                  node.sized(input, {x.size(1) + cells, width})) +
           node.sized(input + 2, width);
  };
  Expr gates = sigmoid(dense(h, 2, cells * 2));
  Expr r = takeGate(gates, 0, cells), u = takeGate(gates, 1, cells);
  Expr c = tanh(dense(h * r, 3, cells));
  return Exprs{r, u, c, u * (h - c) + c};
}

static Outputs ctcGreedyDecoder(Node &node) {
  Expr logits = node.ranked(0, 3).transpose({1, 0, 2});
  Expr batch = logits.size(0), steps = logits.size(1), classes = logits.size(2);
  Expr lengths = toIndex(node.sized(1, batch));
  Expr longest = lengths.reduceAll(Reduction::max);
  node.check(longest <= steps,
             "a sequence has length {}, but there are {} steps",
             {longest, steps});
  int64_t given = node.intAttr("blank_index");
  Expr blank = given < 0 ? classes + given : node.index(given);
  node.checkRange(blank, classes, "blank_index");

  Expr best =
      node.create<tg::ArgReduceOp>(Reduction::max, Value(logits), int64_t{2});
  Expr isStep = node.iota(steps) < lengths.expand(1);
  Expr emits = isStep & notEqual(best, blank);
  if (node.boolAttr("merge_repeated"))
    emits = emits & notEqual(best, shift(best, 1, node.index(-1)));
  Expr counts = scan(Reduction::sum, toIndex(emits), 1);
  Expr chosen = nonzero(toVector(emits));
  return Exprs{node.concat({(chosen / max(steps, 1)).expand(1),
                            toVector(counts).gather(chosen, 0).expand(1) - 1},
                           1),
               toVector(best).gather(chosen, 0),
               node.stack({batch, max(counts.reduceAll(Reduction::max), 0)},
                          batch.dtype()),
               select(isStep, -logits.reduce(Reduction::max, 2), 0)
                   .reduce(Reduction::sum, 1)
                   .expand(1)};
}

void addRecurrentRules(RuleTable &table) {
  table.add("BlockLSTM", blockLSTM);
  table.add("BlockLSTMV2", blockLSTM);
  table.add("CTCGreedyDecoder", ctcGreedyDecoder);
  table.add("GRUBlockCell", gruCell);
  table.add("LSTMBlockCell", lstmCell);
}

} // namespace mlir::graft::tf
