#include "Padding.h"

#include "Updates.h"

#include "graft/Kernels/Builders.h"
#include "graft/Kernels/IndexAnalysis.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace mlir::graft::kernel {
namespace {

/// A shorter row does not repay choosing its address.
constexpr int64_t minRowLength = 16;
constexpr int64_t maxRowLength = 16384;

/// A kernel whose element is `inside ? load : filler`, where `inside` is the
/// same along a row.
struct Padding {
  static std::optional<Padding> match(GenerateOp kernel) {
    auto branch = kernel.getYielded().getDefiningOp<scf::IfOp>();
    if (!branch || kernel.getIndices().size() < 2 ||
        branch.thenBlock()->getOperations().size() != 2 ||
        getLoads(kernel).size() != 1)
      return std::nullopt;
    auto load = branch.thenYield().getOperand(0).getDefiningOp<LoadOp>();
    int64_t length = getConstant(kernel.getExtents().back()).value_or(0);
    Value column = kernel.getIndices().back();
    TypedAttr filler;
    if (!load || load.getIndices().empty() ||
        load.getIndices().back() != column || !column.hasOneUse() ||
        getConstant(load.getSizes().back()) != length ||
        length < minRowLength || length > maxRowLength ||
        !matchPattern(branch.elseYield().getOperand(0), m_Constant(&filler)))
      return std::nullopt;
    return Padding{branch, load, filler, length};
  }

  scf::IfOp branch;
  LoadOp load;
  TypedAttr filler;
  int64_t length;
};

/// Whether `user` stays on one row of `kernel` while an innermost loop runs.
bool readsAlongRows(Operation *user, GenerateOp kernel) {
  auto load = dyn_cast<LoadOp>(user);
  auto consumer = user->getParentOfType<GenerateOp>();
  if (!load || !consumer || consumer.getIndices().empty() ||
      !llvm::equal(load.getSizes(), kernel.getExtents(), isSameSize) ||
      crossesUpdate(kernel, consumer))
    return false;
  Value column = load.getIndices().back();
  auto reduce = user->getParentOfType<ReduceOp>();
  if (column != consumer.getIndices().back() &&
      !(reduce && !reduce.getIndices().empty() &&
        column == reduce.getIndices().back()))
    return false;
  IndexAnalysis analysis(consumer);
  return llvm::none_of(load.getIndices().drop_back(), [&](Value index) {
    return analysis.dependsOn(index, column) ||
           analysis.dependsOn(index, consumer.getIndices().back());
  });
}

/// Whether each element is read just once, so that plain fusion does better.
bool isReadOnce(GenerateOp kernel) {
  return kernel->hasOneUse() &&
         !kernel->user_begin()->getParentOfType<ReduceOp>();
}

} // namespace

bool foldPadding(GenerateOp kernel) {
  std::optional<Padding> padding = Padding::match(kernel);
  if (!padding || isReadOnce(kernel) ||
      !llvm::all_of(kernel->getUsers(), [&](Operation *user) {
        return readsAlongRows(user, kernel);
      }))
    return false;

  ScalarBuilder b(kernel);
  LoadOp source = padding->load;
  Type element = source.getType(), any = ArrayType::get(std::nullopt, element);
  Value data = CastOp::create(b, any, source.getArray());
  Value fillers = ConstantOp::create(
      b, any,
      DenseElementsAttr::get(RankedTensorType::get(padding->length, element),
                             Attribute(padding->filler)));
  ValueRange rowSizes = source.getSizes().drop_back();
  Values sizes{b.product(rowSizes), source.getSizes().back()};

  for (Operation *user : llvm::make_early_inc_range(kernel->getUsers())) {
    auto load = cast<LoadOp>(user);
    b.setInsertionPoint(load);
    IRMapping mapping;
    mapping.map(kernel.getIndices(), load.getIndices());
    for (Operation &op : kernel.getBody()->without_terminator())
      if (&op != padding->branch)
        b.clone(op, mapping);
    Values at = llvm::map_to_vector(source.getIndices(), [&](Value index) {
      return mapping.lookupOrDefault(index);
    });
    Value column = at.pop_back_val();
    Value inside = mapping.lookupOrDefault(padding->branch.getCondition());
    Value row = b.select(inside, b.linearize(at, rowSizes), b.index(0));
    load.replaceAllUsesWith(
        LoadOp::create(b, b.select(inside, data, fillers), {row, column}, sizes)
            .getResult());
    load.erase();
  }
  kernel.erase();
  return true;
}

} // namespace mlir::graft::kernel
