// Writes an assertion's message in the format of the service `fail` in abi.h.

#include "Lowering.h"

#include "graft/Support/Storage.h"

namespace mlir::graft {
namespace {

bool isSize(Value source) {
  return tg::getRank(source) == 0 &&
         getElementTypeOrSelf(source).isSignlessInteger(64);
}

/// `text`, in which nothing stands for a value.
std::string escape(StringRef text) {
  std::string escaped;
  for (char next : text) {
    if (escaped.ends_with('{') && (next == '}' || next == '%'))
      escaped += ' ';
    escaped += next;
  }
  return escaped;
}

char getKind(Type number) {
  if (isa<FloatType>(number))
    return number.isF64() ? 'd' : 'f';
  if (number.isInteger(1))
    return 'b';
  return number.isUnsignedInteger() ? 'u' : 'i';
}

Value toBits(Lowering &b, Value number, char kind) {
  if (isNarrowFloat(number.getType()))
    number = arith::ExtFOp::create(b, b.getF32Type(), number);
  if (auto real = dyn_cast<FloatType>(number.getType()))
    number =
        arith::BitcastOp::create(b, b.getIntegerType(real.getWidth()), number);
  if (kind == 'i' || number.getType().isInteger(64))
    return b.toI64(number);
  return arith::ExtUIOp::create(b, b.getI64Type(), number);
}

/// Adds the `values` that show `source`, and returns its place in the format.
std::string show(Lowering &b, Value source, int64_t summarize, Values &values) {
  Tensor tensor = b.get(source);
  if (isSize(source)) {
    values.push_back(b.read(tensor, {}));
    return "{}";
  }
  char kind = getKind(getElementTypeOrSelf(source));
  Int count = b.product(tensor.sizes);
  int64_t shown =
      tensor.rank() == 0
          ? 1
          : std::min(summarize, getConstant(count).value_or(summarize));
  values.push_back(count);
  for (int64_t offset : llvm::seq(shown)) {
    auto read = [&] {
      Values indices = b.delinearize(b.index(offset), tensor.sizes);
      return Values{toBits(b, b.read(tensor, indices), kind)};
    };
    auto skip = [&] { return Values{b.zero(b.getI64Type())}; };
    values.append(b.branch(count > offset, read, skip));
  }
  std::string place = "{%" + std::to_string(shown) + kind + "}";
  return tensor.rank() == 0 ? place : "[" + place + "]";
}

void lowerAssert(tg::AssertOp op, Lowering &b) {
  auto check = [&](Value condition) {
    std::string format;
    Values values;
    StringRef rest = op.getMessage();
    for (Value source : op.getValues()) {
      if (!rest.contains("{}"))
        break;
      auto [before, after] = rest.split("{}");
      format += escape(before) + show(b, source, op.getSummarize(), values);
      rest = after;
    }
    b.check(condition, format + escape(rest), values);
  };
  Value holds = b.read(b.get(op.getCondition()), {});
  if (llvm::all_of(op.getValues(), isSize))
    return check(holds);
  // Data may have to come from a device.
  b.when(b(holds).equals(0), [&] { check(b.boolean(false)); });
}

} // namespace

void addAssertLowerings(Lowering &lowering) { lowering.add(lowerAssert); }

} // namespace mlir::graft
