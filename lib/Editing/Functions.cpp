// The part of Nodes.h that is about library functions.

#include "FactCache.h"
#include "OpenForm.h"
#include "graft/Editing/Nodes.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::graft::edit {

tg::FunctionOp createFunction(Editor &editor, StringRef name) {
  ModuleOp module = editor.getModule();
  SymbolTable library(module);
  std::string unique = name.str();
  for (unsigned suffix = 1; library.lookup(unique); ++suffix)
    unique = (name + "_" + Twine(suffix)).str();
  OpBuilder builder(editor.getContext());
  auto function = tg::FunctionOp::create(builder, module.getLoc(), unique,
                                         builder.getFunctionType({}, {}));
  builder.setInsertionPointToEnd(&function.getRegion().emplaceBlock());
  tg::ReturnOp::create(builder, module.getLoc(), ValueRange());
  editor.insert(function, module.getBody());
  return function;
}

/// A name that TensorFlow accepts for an argument or a result, and that is not
/// among `taken`.
static DictionaryAttr namePort(StringRef wanted, llvm::StringSet<> &taken,
                               Builder builder) {
  std::string name = wanted.lower();
  std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
  if (name.empty() || !llvm::isAlpha(name.front()))
    name.insert(0, "port");
  std::string unique = name;
  for (unsigned suffix = 1; !taken.insert(unique).second; ++suffix)
    unique = name + "_" + std::to_string(suffix);
  return builder.getDictionaryAttr(
      {{tg::kNameAttr, builder.getStringAttr(unique)}});
}

static void collectNames(ArrayAttr ports, llvm::StringSet<> &names) {
  if (!ports)
    return;
  for (auto port : ports.getAsRange<DictionaryAttr>())
    if (auto name = port.getAs<StringAttr>(tg::kNameAttr))
      names.insert(name);
}

Values getArguments(tg::FunctionOp function) {
  return llvm::map_to_vector(function.getArguments(), [](Value argument) {
    return Value(argument.user_begin()->getResult(0));
  });
}

FailureOr<tg::NodeOp> addArgument(Editor &editor, tg::FunctionOp function,
                                  StringRef name, TensorType type) {
  return editor.transact([&]() -> FailureOr<tg::NodeOp> {
    Builder builder(function);
    Block *body = function.getBody();
    llvm::StringSet<> taken;
    collectNames(function.getArgAttrsAttr(), taken);
    collectNames(function.getResAttrsAttr(), taken);
    // The argument takes its node's name, so no other node may have that.
    DictionaryAttr port;
    StringRef unique;
    do {
      port = namePort(name, taken, builder);
      unique = port.getAs<StringAttr>(tg::kNameAttr);
    } while (editor.makeUniqueName(body, unique, /*reserve=*/false) != unique);

    unsigned index = function.getNumArguments();
    (void)function.insertArgument(
        index, UnrankedTensorType::get(type.getElementType()), port,
        NameLoc::get(builder.getStringAttr(unique)));
    editor.onRollBack(
        [function, index]() mutable { (void)function.eraseArgument(index); });
    tg::NodeOp node = createArgumentNode(
        function.getArgument(index), unique,
        type.hasRank() ? builder.getAttr<tg::ShapeAttr>(true, type.getShape())
                       : nullptr);
    editor.insert(node, body);
    return node;
  });
}

LogicalResult setResults(Editor &editor, tg::FunctionOp function,
                         ValueRange results, ArrayRef<Operation *> effects) {
  return editor.transact([&] {
    Operation *terminator = &function.getBody()->back();
    if (terminator->getNumOperands() > 0)
      editor.distrustShapes(terminator);
    editor.setEdges(terminator, results, effects);
    editor.onRollBack(
        [function, previous = function.getProperties()]() mutable {
          function.getProperties() = previous;
        });
    bool keepsNames = results.size() == function.getNumResults();
    function.setType(function.getFunctionType().clone(
        function.getArgumentTypes(), results.getTypes()));
    if (keepsNames)
      return success();
    llvm::StringSet<> taken;
    collectNames(function.getArgAttrsAttr(), taken);
    function.setAllResultAttrs(llvm::map_to_vector(results, [&](Value) {
      return namePort("output", taken, Builder(function));
    }));
    return success();
  });
}

SmallVector<tg::FunctionOp> getCallees(Operation *op, SymbolTable &library) {
  SetVector<tg::FunctionOp, SmallVector<tg::FunctionOp>> callees;
  auto add = [&](StringAttr name) {
    if (auto callee = library.lookup<tg::FunctionOp>(name))
      callees.insert(callee);
  };
  AttrTypeWalker walker;
  walker.addWalk([&](FlatSymbolRefAttr name) { add(name.getAttr()); });
  op->walk([&](tg::NodeOp node) {
    add(node.getOpTypeAttr());
    walker.walk(node.getNodeAttrs());
  });
  return callees.takeVector();
}

namespace {

class LibraryImporter {
public:
  LibraryImporter(ModuleOp library, Editor &editor)
      : library(library), editor(editor) {}

  /// `user` is in no module yet.
  void importCallees(Operation *user);

private:
  void importFunction(tg::FunctionOp function);

  SymbolTable library;
  Editor &editor;
  /// The functions' names, in `library` and in the editor's module.
  DenseMap<StringAttr, StringAttr> names;
};

} // namespace

void LibraryImporter::importFunction(tg::FunctionOp function) {
  StringAttr wanted = function.getSymNameAttr();
  if (!names.try_emplace(wanted, wanted).second)
    return;
  // A function may call itself, so each name gets a copy of its own.
  for (unsigned suffix = 1;; ++suffix) {
    OwningOpRef<tg::FunctionOp> copy = function.clone();
    copy->setSymNameAttr(names[wanted]);
    importCallees(*copy);
    Operation *rival = editor.getModule().lookupSymbol(names[wanted]);
    if (!rival)
      return editor.insert(copy.release(), editor.getModule().getBody());
    if (OperationEquivalence::isEquivalentTo(
            rival, *copy, OperationEquivalence::IgnoreLocations))
      return;
    names[wanted] = StringAttr::get(wanted.getContext(),
                                    wanted.getValue() + "_" + Twine(suffix));
  }
}

void LibraryImporter::importCallees(Operation *user) {
  for (tg::FunctionOp callee : getCallees(user, library))
    importFunction(callee);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr name) {
    return std::pair(Attribute(FlatSymbolRefAttr::get(
                         names.lookup_or(name.getAttr(), name.getAttr()))),
                     WalkResult::skip());
  });
  user->walk([&](tg::NodeOp node) {
    node.setOpTypeAttr(
        names.lookup_or(node.getOpTypeAttr(), node.getOpTypeAttr()));
    node.setNodeAttrsAttr(
        cast<DictionaryAttr>(replacer.replace(node.getNodeAttrs())));
  });
}

void importCallees(tg::NodeOp node, ModuleOp library, Editor &editor) {
  if (mayCallFunctions(node))
    LibraryImporter(library, editor).importCallees(node);
}

LogicalResult eraseFunction(Editor &editor, tg::FunctionOp function) {
  SymbolTable library(editor.getModule());
  for (Operation &holder : *editor.getModule().getBody()) {
    if (&holder == function ||
        !llvm::is_contained(getCallees(&holder, library), function))
      continue;
    for (Operation *op : getOps(&holder.getRegion(0).front()))
      if (llvm::is_contained(getCallees(op, library), function))
        return emitError(op->getLoc())
               << "this node still uses the function '" << function.getName()
               << "'; delete the node first";
  }
  return editor.transact([&] { return editor.erase(function.getOperation()); });
}

} // namespace mlir::graft::edit
