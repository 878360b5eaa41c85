// Turns ordinary C++ functions into those of graft/Compiler/Bridge.h, by the
// types of their parameters and results.

#ifndef GRAFT_LIB_COMPILER_DRIVER_BRIDGE_CALLS_H
#define GRAFT_LIB_COMPILER_DRIVER_BRIDGE_CALLS_H

#include "Model.h"
#include "graft/Compiler/Bridge.h"
#include "graft/Editing/View.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::graft::bridge {

using namespace ::graft::bridge;

/// Reports an error that has no location.
LogicalResult refuse(const Twine &message);

/// Refuses within a callback, since the algorithm that called it holds ops.
LogicalResult checkMayDelete();

//===----------------------------------------------------------------------===//
// Arguments. Each `decode` reports what is wrong with its datum.
//===----------------------------------------------------------------------===//

template <typename T>
const T *expect(const Datum &datum) {
  const T *value = std::get_if<T>(&datum.value);
  if (!value)
    (void)refuse("an argument has the wrong type");
  return value;
}

template <typename T>
  requires llvm::is_one_of<T, bool, int64_t>::value
LogicalResult decode(const Datum &datum, T &result) {
  const T *value = expect<T>(datum);
  if (value)
    result = *value;
  return success(value != nullptr);
}

LogicalResult decode(const Datum &datum, Callback &callback);
/// Text or bytes.
LogicalResult decode(const Datum &datum, StringRef &text);
LogicalResult decode(const Datum &datum, const Datum *&itself);
LogicalResult decode(const Datum &datum, edit::Editor *&editor);
LogicalResult decode(const Datum &datum, Operation *&op);
LogicalResult decode(const Datum &datum, tg::NodeOp &node);
LogicalResult decode(const Datum &datum, tg::FunctionOp &function);
/// A body is named by its graph or function.
LogicalResult decode(const Datum &datum, Block *&body);
LogicalResult decode(const Datum &datum, Value &tensor);
/// A dtype's name.
LogicalResult decode(const Datum &datum, Type &element);
/// A dtype's name and a shape.
LogicalResult decode(const Datum &datum, TensorType &type);
LogicalResult decode(const Datum &datum, Attribute &attribute);
/// Its ops, inputs, outputs and passthroughs.
LogicalResult decode(const Datum &datum, edit::View &view);

template <typename T, unsigned N>
LogicalResult decode(const Datum &datum, SmallVector<T, N> &result);

template <typename T>
LogicalResult decode(const Datum &datum, std::optional<T> &result) {
  return std::holds_alternative<std::monostate>(datum.value)
             ? success()
             : decode(datum, result.emplace());
}

template <typename T, unsigned N>
LogicalResult decode(const Datum &datum, SmallVector<T, N> &result) {
  const List *items = expect<List>(datum);
  return success(items && llvm::all_of(*items, [&](const Datum &item) {
                   return succeeded(decode(item, result.emplace_back()));
                 }));
}

template <typename... Ts>
LogicalResult decodeAll(const List *items, Ts &...results) {
  if (!items || items->size() != sizeof...(Ts))
    return refuse("the number of arguments is wrong");
  [[maybe_unused]] const Datum *item = items->data();
  return success((succeeded(decode(*item++, results)) && ...));
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

inline Datum encode(Datum datum) { return datum; }
inline Datum encode(std::same_as<bool> auto flag) { return {flag}; }
inline Datum encode(int64_t number) { return {number}; }
inline Datum encode(StringRef text) { return {text.str()}; }
inline Datum encode(const std::string &text) { return {text}; }
Datum encode(Operation *op);
Datum encode(Value tensor);
/// The sizes, with none for one that is unknown, or none for any rank.
Datum encodeShape(TensorType type);
Datum encode(Attribute attribute);
Datum encode(const edit::View &view);

template <typename Range>
auto encode(const Range &range) -> decltype(encode(*range.begin()))
  requires(!std::is_convertible_v<Range, StringRef> &&
           !std::is_convertible_v<Range, Attribute>)
{
  List items;
  for (const auto &item : range)
    items.push_back(encode(item));
  return {std::move(items)};
}

template <typename... Ts>
Datum encodeAll(const Ts &...values) {
  return {List{encode(values)...}};
}

/// The functions that can be called.
class Calls {
public:
  using Function = std::function<FailureOr<Datum>(const List &)>;

  /// `function` is a lambda without captures. It may return nothing, what
  /// `encode` takes, a FailureOr of that, or a LogicalResult.
  template <typename Lambda>
  void add(StringRef name, Lambda function) {
    functions[name] = wrap(+function);
  }

  const Function *find(StringRef name) const {
    auto entry = functions.find(name);
    return entry == functions.end() ? nullptr : &entry->second;
  }

private:
  template <typename T>
  static FailureOr<Datum> conclude(const T &result) {
    return encode(result);
  }
  template <typename T>
  static FailureOr<Datum> conclude(const FailureOr<T> &result) {
    if (failed(result))
      return failure();
    return encode(*result);
  }
  static FailureOr<Datum> conclude(FailureOr<Datum> result) { return result; }
  static FailureOr<Datum> conclude(LogicalResult result) {
    return failed(result) ? FailureOr<Datum>() : Datum();
  }

  template <typename Result, typename... Parameters>
  static Function wrap(Result (*function)(Parameters...)) {
    return [function](const List &arguments) {
      auto run = [&](std::decay_t<Parameters>... values) -> FailureOr<Datum> {
        if (failed(decodeAll(&arguments, values...)))
          return failure();
        if constexpr (std::is_void_v<Result>) {
          function(values...);
          return Datum();
        } else {
          return conclude(function(values...));
        }
      };
      return run(std::decay_t<Parameters>()...);
    };
  }

  llvm::StringMap<Function> functions;
};

/// Makes a model of `module`, and gives that and its `tg.graph`.
FailureOr<Datum> open(OwningOpRef<ModuleOp> module);

/// Loading, saving and compiling.
void addModelCalls(Calls &calls);
/// What graft.Graph, graft.Operation and graft.Tensor do.
void addGraphCalls(Calls &calls);
/// What graft.editor does.
void addEditorCalls(Calls &calls);

} // namespace mlir::graft::bridge

#endif // GRAFT_LIB_COMPILER_DRIVER_BRIDGE_CALLS_H
