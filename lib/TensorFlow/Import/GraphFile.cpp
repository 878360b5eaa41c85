#include "GraphFile.h"

#include "graft/Support/Text.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/text_format.h>

namespace mlir::graft::tf {
namespace protobuf = google::protobuf;

static constexpr StringRef kRemedy =
    "; export a SavedModel, or save the graph with tf.io.write_graph";

namespace {

/// Keeps the text parser's first complaint; the rest follow from it.
struct FirstError : protobuf::io::ErrorCollector {
  void AddError(int atLine, int atColumn, const std::string &text) override {
    if (!message.empty())
      return;
    line = atLine + 1;
    column = atColumn + 1;
    message = text;
  }

  int line = 0;
  int column = 0;
  std::string message;
};

/// A kind of file that is easily mistaken for a GraphDef.
struct OtherFormat {
  size_t offset;
  StringRef magic;
  StringRef description;
  StringRef remedy = kRemedy;
};

} // namespace

static constexpr OtherFormat kOtherFormats[] = {
    {0, "\x89GRAFT", "a compiled Graft module"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "PK\x03\x04", "a zip archive, such as a Keras model",
     "; unpack it, or export a SavedModel"},
    {0, "\x1f\x8b", "compressed with gzip", "; unpack it"},
    {0, kLFSPointer, "a Git LFS pointer to a file not fetched", kLFSRemedy},
    {4, "TFL3", "a TensorFlow Lite model"},
};

/// As deep as the binary parser goes. The text parser has no limit of its own.
static constexpr int kMaxMessageDepth = 100;

StringRef getName(FileKind kind) {
  constexpr StringRef kNames[] = {"GraphDef", "MetaGraph", "SavedModel"};
  return kNames[static_cast<size_t>(kind)];
}

/// Empties `model`, and gives the part of it that a file of this kind fills.
static protobuf::Message &prepare(FileKind kind, pb::SavedModel &model) {
  model.Clear();
  if (kind == FileKind::SavedModel)
    return model;
  if (kind == FileKind::MetaGraph)
    return *model.add_meta_graphs();
  return *model.add_meta_graphs()->mutable_graph_def();
}

static bool hasNodes(const pb::SavedModel &model) {
  return llvm::any_of(model.meta_graphs(), [](const pb::MetaGraph &graph) {
    return graph.graph_def().node_size() > 0 ||
           graph.graph_def().library().function_size() > 0;
  });
}

/// Whether the file is a run of a GraphDef's fields that ends within one.
static bool isCutShort(StringRef bytes) {
  llvm::DataExtractor data(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  llvm::DataExtractor::Cursor cursor(0);
  // The tags of the nodes, library, versions and debug information.
  constexpr StringRef kTags = "\x0a\x12\x22\x2a";
  while (cursor && !data.eof(cursor) && kTags.contains(data.getU8(cursor)))
    data.skip(cursor, data.getULEB128(cursor));
  return llvm::errorToBool(cursor.takeError());
}

/// Tells the kinds of text apart by their first field.
static FileKind getTextKind(StringRef text) {
  for (text = text.ltrim(); text.starts_with("#");)
    text = text.split('\n').second.ltrim();
  if (text.starts_with("saved_model_schema_version") ||
      text.starts_with("meta_graphs"))
    return FileKind::SavedModel;
  return text.starts_with("meta_info_def") || text.starts_with("graph_def")
             ? FileKind::MetaGraph
             : FileKind::GraphDef;
}

static FailureOr<FileKind> parseText(StringRef text, FileLineColLoc file,
                                     pb::SavedModel &model) {
  // To the parser, a comment goes on past a carriage return.
  std::string mended;
  if (!text.contains('\n') && text.contains('\r')) {
    mended = text;
    llvm::replace(mended, '\r', '\n');
    text = mended;
  }
  FileKind kind = getTextKind(text);
  FirstError error;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMaxMessageDepth);
  // Only a GraphDef's schema is complete.
  parser.AllowUnknownField(kind != FileKind::GraphDef);
  protobuf::io::ArrayInputStream stream(text.data(),
                                        static_cast<int>(text.size()));
  if (parser.Parse(&stream, &prepare(kind, model)))
    return kind;

  Location where =
      FileLineColLoc::get(file.getFilename(), error.line, error.column);
  int lastLine = static_cast<int>(text.rtrim().count('\n')) + 1;
  if (hasNodes(model) && error.line >= lastLine &&
      text.count('{') > text.count('}'))
    return emitError(where) << "the text " << getName(kind)
                            << " is truncated: it ends before its braces "
                               "close; copy or export it again";
  // The schema's package name would mean nothing to the user.
  std::string message = error.message;
  constexpr StringRef kPackage = "mlir.graft.pb.";
  if (size_t at = message.find(kPackage); at != std::string::npos)
    message.erase(at, kPackage.size());
  return emitError(where) << "not a valid text " << getName(kind) << ": "
                          << message;
}

static bool isControl(unsigned char c) { return c < ' ' && !llvm::isSpace(c); }

/// For text that a terminal's colours or a cut download have spoilt.
static LogicalResult refuseControl(StringRef text, FileLineColLoc file) {
  StringRef before = text.take_until(isControl);
  return emitError(
             FileLineColLoc::get(file.getFilename(), before.count('\n') + 1, 0))
         << "the text holds the control character 0x"
         << llvm::toHex(text.substr(before.size(), 1), /*LowerCase=*/true)
         << "; remove it, or export the graph again";
}

static FailureOr<FileKind> parseBinary(StringRef bytes, FileLineColLoc file,
                                       pb::SavedModel &model) {
  // Other protobuf files often parse, and then have nonsense for ops.
  auto isPlausible = [](const pb::MetaGraph &graph) {
    return llvm::all_of(graph.graph_def().node(), [](const pb::Node &node) {
      return !node.op().empty() && llvm::all_of(node.op(), llvm::isPrint);
    });
  };
  auto parsesAs = [&](FileKind kind) {
    return prepare(kind, model)
               .ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
           hasNodes(model) && llvm::all_of(model.meta_graphs(), isPlausible);
  };
  // The schema's version, and the tag of the first graph.
  if (bytes.starts_with("\x08\x01\x12")) {
    if (parsesAs(FileKind::SavedModel))
      return FileKind::SavedModel;
    return emitError(file) << "the SavedModel is truncated or damaged; copy or "
                              "export it again";
  }
  for (FileKind kind :
       {FileKind::GraphDef, FileKind::MetaGraph, FileKind::SavedModel})
    if (parsesAs(kind))
      return kind;
  if (bytes.contains("node {"))
    return refuseControl(bytes, file);
  if (isCutShort(bytes))
    return emitError(file) << "the GraphDef is truncated: it ends inside a "
                              "record, after "
                           << bytes.size() << " bytes; copy or export it again";
  return emitError(file) << "the file is not a GraphDef, or is damaged"
                         << kRemedy;
}

FailureOr<FileKind> parseModelFile(llvm::MemoryBufferRef file,
                                   MLIRContext *context,
                                   pb::SavedModel &model) {
  auto location =
      FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0);
  std::string storage;
  StringRef bytes = decodeText(file.getBuffer(), storage);
  if (bytes.empty())
    return emitError(location) << "the file is empty" << kRemedy;
  if (bytes.size() > std::numeric_limits<int>::max())
    return emitError(location)
           << "the file is over 2 GiB, which no GraphDef is";
  for (const OtherFormat &format : kOtherFormats)
    if (bytes.substr(format.offset).starts_with(format.magic))
      return emitError(location) << "the file is " << format.description
                                 << ", not a GraphDef" << format.remedy;

  // The tag of a node's op is a control character, so no binary graph is text.
  FailureOr<FileKind> kind = llvm::none_of(bytes, isControl)
                                 ? parseText(bytes, location, model)
                                 : parseBinary(bytes, location, model);
  if (succeeded(kind) && !hasNodes(model))
    return emitError(location)
           << "the file holds no nodes: it is not a GraphDef, or an empty one"
           << kRemedy;
  return kind;
}

} // namespace mlir::graft::tf
