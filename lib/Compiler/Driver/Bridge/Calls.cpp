#include "Calls.h"

#include "graft/Editing/DTypes.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::graft::bridge {

LogicalResult refuse(const Twine &message) {
  getMessages().errors += (message + "\n").str();
  return failure();
}

static thread_local bool isInCallback = false;

LogicalResult checkMayDelete() {
  return isInCallback ? refuse("a filter or a handler cannot delete ops")
                      : success();
}

LogicalResult decode(const Datum &datum, Callback &callback) {
  const auto *given = expect<Callback>(datum);
  callback = [given](const List &arguments) {
    llvm::SaveAndRestore within(isInCallback, true);
    return (*given)(arguments);
  };
  return success(given != nullptr);
}

LogicalResult decode(const Datum &datum, StringRef &text) {
  const auto *bytes = std::get_if<Bytes>(&datum.value);
  const std::string *data = bytes ? &bytes->data : expect<std::string>(datum);
  if (data)
    text = *data;
  return success(data != nullptr);
}

LogicalResult decode(const Datum &datum, const Datum *&itself) {
  itself = &datum;
  return success();
}

LogicalResult decode(const Datum &datum, edit::Editor *&editor) {
  const auto *object = expect<Object>(datum);
  if (object)
    editor = &static_cast<Model *>(object->pointer.get())->editor;
  return success(object != nullptr);
}

LogicalResult decode(const Datum &datum, Operation *&op) {
  int64_t address = 0;
  if (failed(decode(datum, address)))
    return failure();
  op = std::bit_cast<Operation *>(address);
  if (!edit::isDeleted(op))
    return success();
  if (auto function = dyn_cast<tg::FunctionOp>(op))
    return refuse("the function '" + function.getName() + "' was deleted");
  return refuse("the op '" + edit::getName(op) + "' was deleted");
}

template <typename Op>
static LogicalResult decodeOp(const Datum &datum, Op &result,
                              StringRef otherwise) {
  Operation *op = nullptr;
  if (failed(decode(datum, op)))
    return failure();
  result = dyn_cast<Op>(op);
  return result ? success() : refuse(otherwise);
}

LogicalResult decode(const Datum &datum, tg::NodeOp &node) {
  return decodeOp(datum, node, "this is not a node");
}

LogicalResult decode(const Datum &datum, tg::FunctionOp &function) {
  return decodeOp(datum, function, "this graph is not a library function");
}

LogicalResult decode(const Datum &datum, Block *&body) {
  Operation *op = nullptr;
  if (failed(decode(datum, op)))
    return failure();
  body = &op->getRegion(0).front();
  return success();
}

LogicalResult decode(const Datum &datum, Value &tensor) {
  Operation *op = nullptr;
  int64_t index = 0;
  if (failed(decodeAll(expect<List>(datum), op, index)))
    return failure();
  tensor = op->getResult(index);
  return success();
}

LogicalResult decode(const Datum &datum, Type &element) {
  StringRef name;
  if (failed(decode(datum, name)))
    return failure();
  element = edit::parseDType(name, getSharedContext().get());
  return element ? success() : refuse("TensorFlow has no dtype '" + name + "'");
}

LogicalResult decode(const Datum &datum, TensorType &type) {
  Type element;
  std::optional<SmallVector<std::optional<int64_t>>> sizes;
  if (failed(decodeAll(expect<List>(datum), element, sizes)))
    return failure();
  type = UnrankedTensorType::get(element);
  if (!sizes)
    return success();
  SmallVector<int64_t> shape;
  for (std::optional<int64_t> size : *sizes) {
    if (size && *size < 0)
      return refuse("a size cannot be " + Twine(*size));
    shape.push_back(size.value_or(ShapedType::kDynamic));
  }
  type = type.clone(shape);
  return success();
}

LogicalResult decode(const Datum &datum, edit::View &view) {
  return decodeAll(expect<List>(datum), view.ops, view.inputs, view.outputs,
                   view.passthroughs);
}

Datum encode(const edit::View &view) {
  return encodeAll(view.ops, view.inputs, view.outputs, view.passthroughs);
}

Datum encode(Operation *op) {
  return op ? Datum{std::bit_cast<int64_t>(op)} : Datum();
}

Datum encode(Value tensor) {
  auto result = cast<OpResult>(tensor);
  return encodeAll(result.getOwner(), int64_t{result.getResultNumber()});
}

Datum encodeShape(TensorType type) {
  if (!type.hasRank())
    return {};
  List sizes;
  for (int64_t size : type.getShape())
    sizes.push_back(ShapedType::isDynamic(size) ? Datum() : Datum{size});
  return {std::move(sizes)};
}

static Calls listCalls() {
  Calls calls;
  addModelCalls(calls);
  addGraphCalls(calls);
  addEditorCalls(calls);
  return calls;
}

} // namespace mlir::graft::bridge

void graft::bridge::graft_compiler_call(const char *function,
                                        const List *arguments,
                                        Outcome *outcome) {
  using namespace mlir::graft::bridge;
  static const Calls calls = listCalls();
  const Calls::Function *found = calls.find(function);
  if (!found) {
    outcome->error = std::string("there is no function '") + function + "'";
    return;
  }
  outcome->result = (*found)(*arguments);
  outcome->error = std::exchange(getMessages().errors, "");
  outcome->warnings = std::exchange(getMessages().warnings, "");
}
