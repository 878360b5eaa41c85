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
};

} // namespace

static constexpr OtherFormat kOtherFormats[] = {
    {0, "\x08\x01\x12", "a SavedModel"},
    {0, "saved_model_schema_version", "a SavedModel"},
    {0, "meta_info_def", "a MetaGraph"},
    {0, "\x89GRAFT", "a compiled Graft module"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model"},
    {0, "\x93NUMPY", "a NumPy array"},
    {0, "PK\x03\x04", "a zip archive, such as a Keras model"},
    {0, "\x1f\x8b", "compressed with gzip"},
    {0, "version https://git-lfs", "a Git LFS pointer to a file not fetched"},
    {4, "TFL3", "a TensorFlow Lite model"},
};

/// As deep as the binary parser goes. The text parser has no limit of its own.
static constexpr int kMaxMessageDepth = 100;

static constexpr StringRef kRemedy =
    "; save the frozen graph with tf.io.write_graph";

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

static LogicalResult parseText(StringRef text, FileLineColLoc file,
                               pb::Graph &graph) {
  FirstError error;
  protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(kMaxMessageDepth);
  protobuf::io::ArrayInputStream stream(text.data(),
                                        static_cast<int>(text.size()));
  if (parser.Parse(&stream, &graph))
    return success();

  Location where =
      FileLineColLoc::get(file.getFilename(), error.line, error.column);
  int lastLine = static_cast<int>(text.rtrim().count('\n')) + 1;
  if (graph.node_size() > 0 && error.line >= lastLine &&
      text.count('{') > text.count('}'))
    return emitError(where) << "the text GraphDef is truncated: it ends before "
                               "its braces close; copy or export it again";
  // The schema's package name would mean nothing to the user.
  std::string message = error.message;
  constexpr StringRef kPackage = "mlir.graft.pb.";
  if (size_t at = message.find(kPackage); at != std::string::npos)
    message.erase(at, kPackage.size());
  return emitError(where) << "not a valid text GraphDef: " << message;
}

static LogicalResult parseBinary(StringRef bytes, Location file,
                                 pb::Graph &graph) {
  // Other protobuf files often parse, and then have nonsense for ops.
  auto isPlausible = [](const pb::Node &node) {
    return !node.op().empty() && llvm::all_of(node.op(), llvm::isPrint);
  };
  if (graph.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
      llvm::all_of(graph.node(), isPlausible))
    return success();
  if (isCutShort(bytes))
    return emitError(file) << "the GraphDef is truncated: it ends inside a "
                              "record, after "
                           << bytes.size() << " bytes; copy or export it again";
  return emitError(file) << "the file is not a GraphDef, or is damaged"
                         << kRemedy;
}

LogicalResult parseGraphFile(llvm::MemoryBufferRef file, MLIRContext *context,
                             pb::Graph &graph) {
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
                                 << ", not a GraphDef" << kRemedy;

  // The tag of a node's op is a control character, so no binary graph is text.
  bool isText = llvm::all_of(
      bytes, [](unsigned char c) { return c >= ' ' || llvm::isSpace(c); });
  if (failed(isText ? parseText(bytes, location, graph)
                    : parseBinary(bytes, location, graph)))
    return failure();
  if (graph.node_size() == 0 && graph.library().function_size() == 0)
    return emitError(location)
           << "the file holds no nodes: it is not a GraphDef, or an empty one"
           << kRemedy;
  return success();
}

} // namespace mlir::graft::tf
