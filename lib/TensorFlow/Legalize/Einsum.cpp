// Einsum, as diagonals, sums and transposes around at most one matmul.

#include "Node.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::tf {

/// A letter, or for an axis under the ellipsis, its distance from the
/// ellipsis's end: -1, -2 and so on.
using Label = int64_t;
using Labels = SmallVector<Label>;

namespace {
/// A tensor with a label for each axis.
struct Term {
  Expr tensor;
  Labels labels;

  bool has(Label label) const { return llvm::is_contained(labels, label); }
  int64_t find(Label label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  Exprs sizes(ArrayRef<Label> chosen) const {
    return llvm::map_to_vector<4>(
        chosen, [&](Label label) { return tensor.size(find(label)); });
  }
  Expr arrange(ArrayRef<Label> order) const {
    return tensor.transpose(
        llvm::map_to_vector(order, [&](Label label) { return find(label); }));
  }
};
} // namespace

static constexpr StringLiteral kEllipsis = "...";

/// Nothing if `text` is more than letters and one ellipsis.
static std::optional<Labels> parseLabels(StringRef text, int64_t ellipsisRank) {
  auto [before, after] = text.split(kEllipsis);
  if (!llvm::all_of(before, llvm::isAlpha) ||
      !llvm::all_of(after, llvm::isAlpha))
    return std::nullopt;
  Labels labels(before.bytes());
  if (text.contains(kEllipsis))
    llvm::append_range(labels, llvm::seq<Label>(-ellipsisRank, 0));
  llvm::append_range(labels, after.bytes());
  return labels;
}

static void checkSameSize(Label label, Expr lhs, Expr rhs) {
  lhs.builder().check(equal(lhs, rhs),
                      "the axes labelled '" + Twine(static_cast<char>(label)) +
                          "' have the sizes {} and {}",
                      {lhs, rhs});
}

/// Leaves one axis for each label that occurs several times.
static void takeDiagonals(Term &term) {
  for (int64_t axis = term.tensor.rank() - 1; axis > 0; --axis) {
    int64_t first = term.find(term.labels[axis]);
    if (first == axis)
      continue;
    Expr size = term.tensor.size(first);
    checkSameSize(term.labels[axis], size, term.tensor.size(axis));
    auto order = llvm::to_vector(llvm::seq(term.tensor.rank()));
    order.erase(order.begin() + axis);
    order.insert(order.begin() + first, axis);
    term.tensor = term.tensor.transpose(order).flatten(first, 2).gather(
        size.builder().iota(size) * (size + 1), first);
    term.labels.erase(term.labels.begin() + axis);
  }
}

/// Sums over the labels that are in neither list.
static void sumUnless(Term &term, ArrayRef<Label> output,
                      ArrayRef<Label> other) {
  auto isSummed = [&](Label label) {
    return !llvm::is_contained(output, label) &&
           !llvm::is_contained(other, label);
  };
  SmallVector<int64_t> axes;
  for (Label label : llvm::make_filter_range(term.labels, isSummed))
    axes.push_back(term.find(label));
  if (axes.empty())
    return;
  term.tensor = term.tensor.widen()
                    .reduce(tg::Reduction::sum, axes)
                    .cast(term.tensor.dtype());
  llvm::erase_if(term.labels, isSummed);
}

/// `term` as `[batch..., rows, columns]`.
static Expr toMatrices(const Term &term, ArrayRef<Label> batch,
                       ArrayRef<Label> rows, ArrayRef<Label> columns) {
  return term
      .arrange(llvm::to_vector(llvm::concat<const Label>(batch, rows, columns)))
      .flatten(std::ssize(batch), std::ssize(rows))
      .flatten(std::ssize(batch) + 1, std::ssize(columns));
}

/// An axis under the ellipsis that only one side has is a row or a column, as
/// that broadcasts the other side at no cost.
static Term contract(const Term &lhs, const Term &rhs, ArrayRef<Label> output) {
  Labels batch, rows, depth, columns;
  for (Label label : lhs.labels) {
    if (!rhs.has(label)) {
      rows.push_back(label);
      continue;
    }
    if (label >= 0)
      checkSameSize(label, lhs.sizes(label).front(), rhs.sizes(label).front());
    (llvm::is_contained(output, label) ? batch : depth).push_back(label);
  }
  llvm::copy_if(rhs.labels, std::back_inserter(columns),
                [&](Label label) { return !lhs.has(label); });
  Expr left = toMatrices(lhs, batch, rows, depth);
  Expr right = toMatrices(rhs, batch, depth, columns);
  Expr product =
      depth.empty() ? left * right : apply<tg::MatMulOp>(left, right);
  Exprs sizes = lhs.sizes(rows);
  sizes.append(rhs.sizes(columns));
  return {product.reshapeAxes(std::ssize(batch), 2, sizes),
          llvm::to_vector(llvm::concat<Label>(batch, rows, columns))};
}

/// A label that `output` repeats puts the values on a diagonal, among zeros.
static Expr arrangeOutput(const Term &term, const Labels &output) {
  Labels distinct;
  SmallVector<int64_t> repeats;
  for (int64_t axis : llvm::seq(std::ssize(output))) {
    if (llvm::is_contained(distinct, output[axis]))
      repeats.push_back(axis);
    else
      distinct.push_back(output[axis]);
  }
  Term result{term.arrange(distinct).expand(repeats), output};
  for (int64_t axis : repeats) {
    int64_t first = result.find(output[axis]), rank = std::ssize(output);
    Expr index = term.tensor.builder().iota(result.tensor.size(first));
    result.tensor =
        select(equal(index.alignTo(first, rank), index.alignTo(axis, rank)),
               result.tensor, 0);
  }
  return result.tensor;
}

Outputs einsum(Node &node) {
  StringRef equation = node.stringAttr("equation");
  auto refuse = [&](const Twine &reason) -> Outputs {
    return node.refuse() << "the equation '" << equation << "' " << reason;
  };
  auto [inputText, outputText] = equation.split("->");
  SmallVector<StringRef> texts;
  inputText.split(texts, ',');
  if (!equation.contains("->") || texts.size() > 2 ||
      texts.size() != node.op.getInputs().size())
    return refuse("must have '->' and a term for each of one or two inputs");

  SmallVector<Term, 2> terms;
  int64_t ellipsisRank = 0;
  for (auto [text, input] : llvm::zip_equal(texts, node.inputs())) {
    int64_t unnamed = std::max<int64_t>(
        input.rank() - llvm::count_if(text, llvm::isAlpha), 0);
    std::optional<Labels> labels = parseLabels(text, unnamed);
    if (!labels || std::ssize(*labels) != input.rank())
      return refuse("does not fit an input of the shape " +
                    input.formatShape());
    ellipsisRank = std::max(ellipsisRank, unnamed);
    terms.push_back({input, *labels});
  }
  std::optional<Labels> output = parseLabels(outputText, ellipsisRank);
  if (!output || !llvm::all_of(*output, [&](Label label) {
        return terms.front().has(label) || terms.back().has(label);
      }))
    return refuse("has a label in its output that no input has");
  if (ellipsisRank > 0 && !outputText.contains(kEllipsis))
    return refuse("needs an ellipsis in its output");

  llvm::for_each(terms, takeDiagonals);
  if (terms.size() == 1) {
    sumUnless(terms[0], *output, {});
    return arrangeOutput(terms[0], *output);
  }
  sumUnless(terms[0], *output, terms[1].labels);
  sumUnless(terms[1], *output, terms[0].labels);
  return arrangeOutput(contract(terms[0], terms[1], *output), *output);
}

} // namespace mlir::graft::tf
