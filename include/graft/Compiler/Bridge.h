// How the Python package reaches graphs in libgraft_compiler.so: it calls a
// function by name, on values much like Python's own.
//
// This is internal. The two sides are built together, so they share C++ types,
// but none of MLIR's, which the library keeps to itself.

#ifndef GRAFT_COMPILER_BRIDGE_H
#define GRAFT_COMPILER_BRIDGE_H

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace graft::bridge {

struct Datum;
using List = std::vector<Datum>;

struct Bytes {
  std::string data;
};

/// Something of the library's, which lives as long as the caller holds it.
struct Object {
  std::shared_ptr<void> pointer;
};

/// Gives nothing if it fails.
using Callback = std::function<std::optional<Datum>(const List &)>;

/// An op is its address, and a tensor is a list of its op and its index.
struct Datum {
  std::variant<std::monostate, bool, int64_t, double, std::string, Bytes, List,
               Object, Callback>
      value;
};

struct Outcome {
  /// Nothing after an error.
  std::optional<Datum> result;
  std::string error;
  std::string warnings;
};

/// Only "compile" may run on several threads at once.
extern "C" __attribute__((visibility("default"))) void
graft_compiler_call(const char *function, const List *arguments,
                    Outcome *outcome);

} // namespace graft::bridge

#endif // GRAFT_COMPILER_BRIDGE_H
