#include "Packing.h"

#include "Tile.h"

#include "graft/Kernels/Builders.h"
#include "graft/Support/Storage.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::graft::cpu {

using namespace kernel;

namespace {

/// The loops that a load depends on, in packed order. `panelAxis` is the place
/// of the kernel's last index, which the packed form splits.
struct Axes {
  Axes(LoadOp load, IndexAnalysis &analysis) {
    auto collect = [&](auto op) {
      for (auto [index, extent] : llvm::zip(op.getIndices(), op.getExtents())) {
        if (analysis.dependsOn(load, index)) {
          indices.push_back(index);
          extents.push_back(extent);
        }
      }
    };
    collect(load->getParentOfType<GenerateOp>());
    panelAxis = indices.size() - 1;
    collect(load->getParentOfType<ReduceOp>());
  }

  Values indices, extents;
  size_t panelAxis;
};

/// A constant, then the coefficient of each of some indices.
using LinearForm = SmallVector<int64_t>;

/// Adds `factor` times `value` to `form`. Fails if that is not linear.
bool addLinear(LinearForm &form, Value value, int64_t factor,
               ValueRange indices) {
  if (std::optional<int64_t> constant = getConstant(value)) {
    form.front() += factor * *constant;
    return true;
  }
  if (auto found = llvm::find(indices, value); found != indices.end()) {
    form[1 + (found - indices.begin())] += factor;
    return true;
  }
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return addLinear(form, op->getOperand(0), factor, indices) &&
           addLinear(form, op->getOperand(1),
                     isa<arith::SubIOp>(op) ? -factor : factor, indices);
  if (auto product = dyn_cast_if_present<arith::MulIOp>(op))
    if (std::optional<int64_t> scale = getConstant(product.getRhs()))
      return addLinear(form, product.getLhs(), factor * *scale, indices);
  return false;
}

/// The offset that `load` reads, if it reads a constant, within bounds, in a
/// pattern that is known now.
std::optional<LinearForm> getConstantAccess(LoadOp load, const Axes &axes) {
  auto source = load.getArray().getDefiningOp<ConstantOp>();
  if (!source || !getConstantProduct(axes.extents) ||
      !getConstantProduct(load.getSizes()))
    return std::nullopt;
  LinearForm form(axes.indices.size() + 1);
  int64_t stride = 1;
  for (size_t axis = load.getSizes().size(); axis-- > 0;) {
    if (!addLinear(form, load.getIndices()[axis], stride, axes.indices))
      return std::nullopt;
    stride *= getConstant(load.getSizes()[axis]).value_or(0);
  }
  // Code behind a check that always fails may be out of bounds.
  int64_t first = form.front(), last = form.front();
  for (auto [step, extent] : llvm::zip(llvm::drop_begin(form), axes.extents))
    (step < 0 ? first : last) += step * (getConstant(extent).value_or(0) - 1);
  if (first < 0 || last >= source.getValue().getNumElements())
    return std::nullopt;
  return form;
}

ElementsAttr packConstant(ElementsAttr source, const LinearForm &access,
                          ArrayRef<int64_t> extents, size_t panelAxis,
                          int64_t panelWidth) {
  int64_t columns = extents[panelAxis], columnStep = access[1 + panelAxis];
  SmallVector<int64_t> shape(extents), steps(llvm::drop_begin(access));
  shape[panelAxis] = llvm::divideCeilSigned(columns, panelWidth);
  steps[panelAxis] *= panelWidth;
  int64_t rows = llvm::product_of(shape);

  SmallVector<char> scratch;
  const char *from = getStoredBytes(source, scratch).data();
  int64_t bytes = getStorageBytes(source.getElementType());
  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(rows * panelWidth * bytes, alignof(double));
  llvm::fill(blob.getMutableData(), 0);
  for (int64_t row = 0; row < rows; ++row) {
    int64_t offset = access.front(), firstColumn = 0, rest = row;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      offset += rest % shape[axis] * steps[axis];
      if (axis == panelAxis)
        firstColumn = rest % shape[axis] * panelWidth;
    }
    char *to = blob.getMutableData().data() + row * panelWidth * bytes;
    for (int64_t i = 0; i < std::min(panelWidth, columns - firstColumn); ++i)
      std::memcpy(to + i * bytes, from + (offset + i * columnStep) * bytes,
                  bytes);
  }
  shape.push_back(panelWidth);
  return DenseResourceElementsAttr::get(
      RankedTensorType::get(shape, source.getElementType()), "packed",
      std::move(blob));
}

/// Copies the ops within `kernel` that compute `value`.
Value cloneExpression(ScalarBuilder &b, GenerateOp kernel, Value value,
                      IRMapping &mapping) {
  Operation *op = value.getDefiningOp();
  if (!mapping.contains(value) && op && kernel->isProperAncestor(op)) {
    op->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        if (!op->isAncestor(operand.getParentBlock()->getParentOp()))
          cloneExpression(b, kernel, operand, mapping);
    });
    b.clone(*op, mapping);
  }
  return mapping.lookupOrDefault(value);
}

/// Whether `value` is arithmetic on the kernel's indices and on what `loop`
/// takes from outside.
bool isInvariant(Value value, GenerateOp kernel, scf::WhileOp loop) {
  if (!kernel.getRegion().isAncestor(value.getParentRegion()))
    return loop.isDefinedOutsideOfLoop(value);
  Operation *op = value.getDefiningOp();
  return !op || (isPure(op) && op->getNumRegions() == 0 &&
                 llvm::all_of(op->getOperands(), [&](Value operand) {
                   return isInvariant(operand, kernel, loop);
                 }));
}

/// The kernel, or the outermost loop around it that would pack the same
/// elements on every trip.
Operation *findPackingPlace(LoadOp load, const Axes &axes) {
  auto kernel = load->getParentOfType<GenerateOp>();
  Operation *place = kernel;
  while (auto loop = place->getParentOfType<scf::WhileOp>()) {
    auto staysSame = [&](Value v) { return isInvariant(v, kernel, loop); };
    if (!llvm::all_of(load.getOperands(), staysSame) ||
        !llvm::all_of(axes.extents, staysSame))
      break;
    place = loop;
  }
  return place;
}

/// `isEarly` says that the checks which keep the load in bounds come later.
Value packAtRunTime(ScalarBuilder &b, LoadOp load, const Axes &axes,
                    ValueRange sizes, bool isEarly) {
  auto kernel = load->getParentOfType<GenerateOp>();
  auto type = ArrayType::get(getConstantProduct(sizes), load.getType());
  auto element = [&](ValueRange at) {
    IRMapping mapping;
    mapping.map(axes.indices, at);
    Int column = b(at[axes.panelAxis]) * sizes.back() + at.back();
    mapping.map(axes.indices[axes.panelAxis], Value(column));
    Int columns = b(axes.extents[axes.panelAxis]);
    Int isInside = getConstant(columns % sizes.back()) == 0 ? b.boolean(true)
                                                            : column < columns;
    if (isEarly) {
      for (auto [index, size] : llvm::zip(load.getIndices(), load.getSizes())) {
        Int position = b(cloneExpression(b, kernel, index, mapping));
        isInside = isInside & (position >= 0) & (position < size);
      }
    }
    return b
        .branch(
            isInside,
            [&] { return Values{cloneExpression(b, kernel, load, mapping)}; },
            [&] { return Values{b.zero(load.getType())}; })
        .front();
  };
  return buildGenerate(b, type, sizes, element).getResult();
}

} // namespace

bool Packer::canPack(LoadOp load, IndexAnalysis &analysis) {
  auto reduce = dyn_cast<ReduceOp>(load->getParentOp());
  auto isReduced = [&](Value index) {
    return index.getParentBlock() == reduce.getBody();
  };
  // An index made of both kinds slides a window, which packing would multiply.
  return reduce && llvm::all_of(load.getIndices(), [&](Value index) {
           return llvm::all_equal(
               llvm::map_to_vector(analysis.getIndices(index), isReduced));
         });
}

bool Packer::packsAtCompileTime(LoadOp load, IndexAnalysis &analysis) {
  return getConstantAccess(load, Axes(load, analysis)).has_value();
}

void Packer::pack(LoadOp load, int64_t panelWidth) {
  auto kernel = load->getParentOfType<GenerateOp>();
  IndexAnalysis analysis(kernel);
  Axes axes(load, analysis);
  Operation *place = findPackingPlace(load, axes);
  ScalarBuilder b(kernel);
  b.setInsertionPoint(place);
  Value width = b.index(panelWidth);
  Values sizes = axes.extents;
  sizes[axes.panelAxis] = b(sizes[axes.panelAxis]).ceilDiv(width);
  sizes.push_back(width);

  Value array;
  if (std::optional<LinearForm> access = getConstantAccess(load, axes)) {
    ElementsAttr source =
        load.getArray().getDefiningOp<ConstantOp>().getValue();
    SmallVector<int64_t> extents =
        llvm::map_to_vector(axes.extents, [](Value extent) {
          return getConstant(extent).value_or(0);
        });
    SmallVector<int64_t> layout = *access;
    layout.append(extents);
    layout.append({static_cast<int64_t>(axes.panelAxis), panelWidth});
    ElementsAttr &value = packed[{source.getAsOpaquePointer(), layout}];
    if (!value)
      value =
          packConstant(source, *access, extents, axes.panelAxis, panelWidth);
    array = ConstantOp::create(
        b, ArrayType::get(value.getNumElements(), load.getType()), value);
  } else {
    array = packAtRunTime(b, load, axes, sizes, /*isEarly=*/place != kernel);
  }

  b.setInsertionPoint(load);
  Values indices = axes.indices;
  Int column = b(indices[axes.panelAxis]);
  indices[axes.panelAxis] = column / width;
  indices.push_back(column % width);
  auto replacement = LoadOp::create(b, array, indices, sizes);
  replacement->setAttr(packedAttrName, b.getUnitAttr());
  load.replaceAllUsesWith(replacement.getResult());
  load.erase();
}

} // namespace mlir::graft::cpu
