#include "NameTable.h"

namespace mlir::graft::edit {

NameTable::NameTable(Block *body) {
  for (Operation *op : getOps(body))
    add(op);
}

void NameTable::add(Operation *op) {
  ops[getName(op)] = op;
  std::string key = getName(op).lower();
  StringRef scope = key;
  while (suffixes.try_emplace(scope, 1).second && scope.contains('/'))
    scope = scope.rsplit('/').first;
}

void NameTable::remove(Operation *op) {
  if (find(getName(op)) != op)
    return;
  ops.erase(getName(op));
  suffixes.erase(getName(op).lower());
}

std::string NameTable::makeUnique(StringRef name, Editor *editor) {
  auto take = [&](const std::string &key, unsigned suffix) {
    editor->onRollBack([this, key, previous = suffixes.lookup(key)] {
      if (previous)
        suffixes[key] = previous;
      else
        suffixes.erase(key);
    });
    suffixes[key] = suffix;
  };
  unsigned suffix = std::max(suffixes.lookup(name.lower()), 1U);
  std::string unique = name.str();
  while (suffixes.contains(StringRef(unique).lower()) || ops.contains(unique))
    unique = (name + "_" + Twine(suffix++)).str();
  if (editor) {
    take(StringRef(unique).lower(), 1);
    take(name.lower(), suffix);
  }
  return unique;
}

} // namespace mlir::graft::edit
