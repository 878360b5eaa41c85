#include "../Compile.h"
#include "Calls.h"
#include "graft/Compiler/Frontend.h"
#include "graft/Drawing/Dot.h"
#include "graft/TensorFlow/Export.h"
#include "mlir/Bytecode/BytecodeWriter.h"

namespace mlir::graft::bridge {

using edit::Editor;

/// The version of GraphDef that a new graph has.
static constexpr int32_t kProducer = 2129;

FailureOr<Datum> open(OwningOpRef<ModuleOp> module) {
  if (!module)
    return failure();
  auto graphs = llvm::to_vector(module->getOps<tg::GraphOp>());
  if (graphs.size() != 1)
    return emitError(module->getLoc())
           << "a graft.Graph is one tg.graph of nodes; edit typed ops with the "
              "passes of graft-opt";
  return encodeAll(Datum{Object{std::make_shared<Model>(std::move(module))}},
                   graphs.front().getOperation());
}

static FailureOr<Datum> create() {
  std::shared_ptr<MLIRContext> context = getSharedContext();
  Location location = UnknownLoc::get(context.get());
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  tg::GraphOp::create(builder, location, kProducer, nullptr)
      .getRegion()
      .emplaceBlock();
  return open(std::move(module));
}

static FailureOr<Datum> write(Editor *editor, StringRef format) {
  OwningOpRef<ModuleOp> module = editor->snapshot();
  Bytes bytes;
  llvm::raw_string_ostream stream(bytes.data);
  LogicalResult outcome = success();
  if (format == "mlir")
    module->print(stream);
  else if (format == "mlirbc")
    outcome = writeBytecodeToFile(*module, stream);
  else
    outcome =
        tf::exportGraphDef(*module, stream,
                           format == "pbtxt" ? tf::GraphDefFormat::Text
                                             : tf::GraphDefFormat::Binary);
  if (failed(outcome))
    return failure();
  return Datum{std::move(bytes)};
}

/// Shares nothing with the models, so that it can run beside edits to them.
static FailureOr<Datum> compileBytecode(StringRef bytecode,
                                        SmallVector<StringRef> flags) {
  auto texts = llvm::to_vector_of<std::string>(flags);
  Compilation compilation = compileWithFlags(
      [&](const Flags &, MLIRContext *context) {
        return parseMLIR({bytecode, "graph"}, context);
      },
      llvm::map_to_vector(texts, [](auto &flag) { return flag.c_str(); }));
  if (!compilation.succeeded)
    return refuse(compilation.messages);
  return Datum{List{{Bytes{std::move(compilation.output)}},
                    {compilation.report},
                    {compilation.messages}}};
}

void addModelCalls(Calls &calls) {
  calls.add("create", create);
  calls.add("load", [](StringRef path, SmallVector<StringRef> tags,
                       StringRef checkpoint) {
    std::shared_ptr<MLIRContext> context = getSharedContext();
    return open(readModel(path, {{tags.begin(), tags.end()}, checkpoint.str()},
                          &*context));
  });
  calls.add("parse", [](StringRef contents, StringRef checkpoint) {
    std::shared_ptr<MLIRContext> context = getSharedContext();
    return open(
        tf::importModel({contents, ""}, {{}, checkpoint.str()}, &*context));
  });
  calls.add("copy", [](Editor *editor) { return open(editor->snapshot()); });
  calls.add("write", write);
  calls.add("draw", [](Editor *editor, Block *body,
                       const edit::Ops &highlighted, int64_t maxOps) {
    std::string dot;
    llvm::raw_string_ostream stream(dot);
    draw::writeDot(*editor, {body, highlighted, maxOps}, stream);
    return dot;
  });
  calls.add("compile", compileBytecode);
}

} // namespace mlir::graft::bridge
