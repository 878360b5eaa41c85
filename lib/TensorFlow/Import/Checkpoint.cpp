#include "Checkpoint.h"

#include "AttributeImporter.h"
#include "GraphFile.h"
#include "SortedTable.h"
#include "graft/Dialect/TG/IR/Shapes.h"
#include "graft/Support/Text.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Support/Path.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

namespace mlir::graft::tf {
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

static constexpr StringRef kRemedy = "; copy or save the checkpoint again";

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

InFlightDiagnostic Checkpoint::emitFileError(const Twine &path) {
  return emitError(FileLineColLoc::get(context, path.str(), 0, 0));
}

InFlightDiagnostic Checkpoint::emitDamagedIndex() {
  return emitFileError(prefix + ".index")
         << "the checkpoint's index is damaged: ";
}

std::string Checkpoint::getShardPath(int32_t shard) const {
  return llvm::formatv("{0}.data-{1,0+5}-of-{2,0+5}", prefix, shard,
                       header.num_shards());
}

std::unique_ptr<llvm::MemoryBuffer> Checkpoint::openPart(const Twine &path,
                                                         const Twine &what) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (file && !(*file)->getBuffer().starts_with(kLFSPointer))
    return std::move(*file);
  InFlightDiagnostic error = emitFileError(path)
                             << "cannot read " << what << ": ";
  if (file)
    error << "it is a Git LFS pointer" << kLFSRemedy;
  else
    error << file.getError().message() << (fs::exists(path) ? "" : kRemedy);
  return nullptr;
}

LogicalResult Checkpoint::readIndex() {
  auto file = openPart(prefix + ".index", "the checkpoint's index");
  if (!file)
    return failure();
  auto add = [&](StringRef key, StringRef value) -> llvm::Error {
    google::protobuf::Message *message = &header;
    if (!key.empty())
      message = &entries[key];
    if (message->ParseFromString(value.str()))
      return llvm::Error::success();
    return llvm::createStringError("an entry does not parse");
  };
  if (llvm::Error error = readSortedTable(file->getBuffer(), add))
    return emitDamagedIndex() << llvm::toString(std::move(error)) << kRemedy;
  if (header.endianness() != 0)
    return emitFileError(prefix + ".index")
           << "the checkpoint is big-endian; save it on a little-endian "
              "machine";
  return success();
}

const pb::BundleEntry *Checkpoint::find(StringRef key) const {
  auto found = entries.find(key);
  return found == entries.end() ? nullptr : &found->second;
}

/// The bytes of `entry` in its shard, unchecked.
FailureOr<StringRef> Checkpoint::locate(StringRef key,
                                        const pb::BundleEntry &entry) {
  std::string path = getShardPath(entry.shard_id());
  std::shared_ptr<llvm::MemoryBuffer> &shard = shards[entry.shard_id()];
  if (!shard)
    shard = openPart(path, "the shard that holds '" + key + "'");
  if (!shard)
    return failure();
  StringRef bytes = shard->getBuffer().substr(entry.offset(), entry.size());
  if (std::ssize(bytes) != entry.size())
    return emitFileError(path)
           << "the shard is cut short: it has " << shard->getBufferSize()
           << " bytes, and '" << key << "' takes " << entry.size()
           << " from offset " << entry.offset() << kRemedy;
  return bytes;
}

FailureOr<StringRef> Checkpoint::readPiece(StringRef key, const Piece &piece,
                                           Type element) {
  if (piece.entry->size() !=
      computeProduct(piece.box.sizes) * getElementBytes(element))
    return emitDamagedIndex()
           << "the size of '" << key << "' does not fit its shape" << kRemedy;
  FailureOr<StringRef> bytes = locate(key, *piece.entry);
  if (succeeded(bytes) && computeChecksum(*bytes) != piece.entry->crc32c())
    return emitFileError(getShardPath(piece.entry->shard_id()))
           << "the shard is damaged: the checksum of '" << key << "' is wrong"
           << kRemedy;
  return bytes;
}

//===----------------------------------------------------------------------===//
// Slices
//===----------------------------------------------------------------------===//

/// Writes `value` so that the order of the bytes is that of the numbers: in as
/// few bytes as leave room for a 1 in front for each.
static void appendOrdered(std::string &key, int64_t value) {
  unsigned bytes = llvm::divideCeil(
      APInt(64, value, /*isSigned=*/true).getSignificantBits(), 7);
  APInt code = APInt(8 * bytes, value, /*isSigned=*/true) ^
               APInt::getHighBitsSet(8 * bytes, bytes);
  while (bytes-- > 0)
    key += static_cast<char>(code.extractBitsAsZExtValue(8, 8 * bytes));
}

/// The key of the entry that holds one slice of the tensor `name`.
static std::string getSliceKey(StringRef name,
                               const pb::BundleEntry::Slice &slice) {
  std::string key(1, '\0');
  for (char c : name) {
    key += c;
    if (c == '\0' || c == '\xff')
      key += static_cast<char>(~c);
  }
  key += {'\0', '\1'};
  // The rank, after the count of its bytes. TensorFlow's ranks fit in one.
  if (slice.extent().empty())
    key += '\0';
  else
    key += {'\1', static_cast<char>(slice.extent_size())};
  for (const pb::BundleEntry::Extent &extent : slice.extent()) {
    appendOrdered(key, extent.start());
    appendOrdered(key, extent.has_length() ? extent.length() : -1);
  }
  return key;
}

/// Narrows one axis of a whole tensor. A `length` of -1 leaves it whole.
static LogicalResult narrow(int64_t &start, int64_t &size, int64_t first,
                            int64_t length) {
  if (length == -1)
    return success();
  if (first < 0 || length < 0 || first > size || length > size - first)
    return failure();
  start = first;
  size = length;
  return success();
}

/// Narrows a whole tensor to a slice such as "10 3 4,3:-": its shape, then a
/// start and a length, or a dash, for each axis.
static LogicalResult applySlice(StringRef text, MutableArrayRef<int64_t> starts,
                                MutableArrayRef<int64_t> sizes) {
  for (int64_t size : sizes) {
    int64_t given = 0;
    if (text.consumeInteger(10, given) || given != size ||
        !text.consume_front(" "))
      return failure();
  }
  for (auto [start, size] : llvm::zip_equal(starts, sizes)) {
    int64_t first = 0, length = -1;
    if (!text.consume_front("-") &&
        (text.consumeInteger(10, first) || !text.consume_front(",") ||
         text.consumeInteger(10, length)))
      return failure();
    text.consume_front(":");
    if (failed(narrow(start, size, first, length)))
      return failure();
  }
  return success(text.empty());
}

FailureOr<SmallVector<Checkpoint::Piece>>
Checkpoint::findPieces(StringRef key, const Box &whole) {
  const pb::BundleEntry *entry = find(key);
  if (entry->slices().empty())
    return SmallVector<Piece>{{whole, entry}};
  SmallVector<Piece> pieces;
  for (const pb::BundleEntry::Slice &slice : entry->slices()) {
    Piece piece{whole, find(getSliceKey(key, slice))};
    bool fits = piece.entry && slice.extent_size() == std::ssize(whole.sizes);
    for (auto [extent, start, size] :
         llvm::zip(slice.extent(), piece.box.starts, piece.box.sizes))
      fits &= succeeded(narrow(start, size, extent.start(),
                               extent.has_length() ? extent.length() : -1));
    if (!fits)
      return emitDamagedIndex() << "a slice of '" << key
                                << "' is missing or out of range" << kRemedy;
    pieces.push_back(std::move(piece));
  }
  return pieces;
}

Checkpoint::Box Checkpoint::Box::intersect(const Box &other) const {
  Box common = *this;
  for (auto [start, size, first, length] : llvm::zip_equal(
           common.starts, common.sizes, other.starts, other.sizes)) {
    int64_t end = std::min(start + size, first + length);
    start = std::max(start, first);
    size = std::max<int64_t>(end - start, 0);
  }
  return common;
}

/// Copies the elements of `wanted` together from the pieces that overlap it.
ElementsAttr Checkpoint::assemble(StringRef key, ArrayRef<Piece> pieces,
                                  const Box &wanted, RankedTensorType type) {
  struct Overlap {
    Box box;
    const Box *source;
    StringRef bytes;
  };
  SmallVector<Overlap> overlaps;
  int64_t covered = 0;
  for (const Piece &piece : pieces) {
    Box common = wanted.intersect(piece.box);
    if (common.empty())
      continue;
    FailureOr<StringRef> bytes = readPiece(key, piece, type.getElementType());
    if (failed(bytes))
      return {};
    // Pieces that are repeated could make up the count, and leave a hole.
    if (llvm::any_of(overlaps, [&](const Overlap &earlier) {
          return !earlier.box.intersect(common).empty();
        })) {
      emitDamagedIndex() << "the slices of '" << key << "' overlap" << kRemedy;
      return {};
    }
    covered += computeProduct(common.sizes);
    overlaps.push_back({common, &piece.box, *bytes});
  }
  if (covered != type.getNumElements()) {
    emitDamagedIndex() << "its slices hold " << covered << " of the "
                       << type.getNumElements() << " elements of '" << key
                       << "'" << kRemedy;
    return {};
  }

  int64_t width = getElementBytes(type.getElementType());
  auto whole = std::make_shared<std::string>(covered * width, '\0');
  for (const Overlap &overlap : overlaps) {
    const Box &box = overlap.box;
    int64_t rowSize = box.sizes.empty() ? 1 : box.sizes.back();
    SmallVector<int64_t> strides = computeStrides(box.sizes);
    for (int64_t first = 0, end = computeProduct(box.sizes); first < end;
         first += rowSize) {
      auto getOffset = [&](const Box &within) {
        int64_t offset = 0;
        for (size_t axis = 0; axis < strides.size(); ++axis)
          offset = offset * within.sizes[axis] +
                   first / strides[axis] % box.sizes[axis] + box.starts[axis] -
                   within.starts[axis];
        return offset * width;
      };
      std::memcpy(whole->data() + getOffset(wanted),
                  overlap.bytes.data() + getOffset(*overlap.source),
                  rowSize * width);
    }
  }
  return createElements(type, key, *whole, whole);
}

ElementsAttr Checkpoint::read(StringRef key, StringRef slice) {
  const pb::BundleEntry &entry = *find(key);
  Type element = importDataType(entry.dtype(), context);
  Box whole;
  int64_t bytes = getElementBytes(element);
  for (const pb::Shape::Dimension &dimension : entry.shape().dim()) {
    if (dimension.size() < 0 ||
        llvm::MulOverflow(bytes, std::max<int64_t>(dimension.size(), 1),
                          bytes)) {
      emitDamagedIndex() << "'" << key << "' has an impossible shape"
                         << kRemedy;
      return {};
    }
    whole.starts.push_back(0);
    whole.sizes.push_back(dimension.size());
  }
  Box wanted = whole;
  if (!slice.empty() &&
      failed(applySlice(slice, wanted.starts, wanted.sizes))) {
    emitFileError(prefix + ".index")
        << "the graph restores the slice '" << slice << "' of '" << key
        << "', whose shape is " << tg::formatShape(whole.sizes)
        << "; use the checkpoint that was saved with this graph";
    return {};
  }

  FailureOr<SmallVector<Piece>> pieces = findPieces(key, whole);
  if (failed(pieces))
    return {};
  auto type = RankedTensorType::get(wanted.sizes, element);
  const Piece *exact = llvm::find_if(
      *pieces, [&](const Piece &piece) { return piece.box == wanted; });
  if (exact == pieces->end())
    return assemble(key, *pieces, wanted, type);
  FailureOr<StringRef> stored = readPiece(key, *exact, element);
  return failed(stored) ? ElementsAttr()
                        : createElements(type, key, *stored,
                                         shards[exact->entry->shard_id()]);
}

FailureOr<llvm::StringMap<std::string>> Checkpoint::readKeysByName() {
  constexpr StringRef kKey = "_CHECKPOINTABLE_OBJECT_GRAPH";
  llvm::StringMap<std::string> keys;
  const pb::BundleEntry *entry = find(kKey);
  if (!entry)
    return keys;
  FailureOr<StringRef> bytes = locate(kKey, *entry);
  if (failed(bytes))
    return failure();
  // A string follows its length and that length's checksum.
  unsigned lengthBytes = 0;
  llvm::decodeULEB128(bytes->bytes_begin(), &lengthBytes, bytes->bytes_end());
  pb::TrackableGraph objects;
  if (!objects.ParseFromString(
          bytes->substr(lengthBytes + sizeof(uint32_t)).str()))
    return emitFileError(getShardPath(entry->shard_id()))
           << "the shard is damaged: its list of objects does not parse"
           << kRemedy;

  SmallVector<StringRef> repeated;
  for (const pb::TrackableGraph::Object &object : objects.nodes())
    for (const pb::TrackableGraph::Attribute &attribute : object.attributes())
      if (attribute.name() == "VARIABLE_VALUE" &&
          !keys.try_emplace(attribute.full_name(), attribute.checkpoint_key())
               .second)
        repeated.push_back(attribute.full_name());
  for (StringRef name : repeated)
    keys.erase(name);
  return keys;
}

//===----------------------------------------------------------------------===//
// Finding a checkpoint
//===----------------------------------------------------------------------===//

static std::string ifCheckpoint(const Twine &prefix) {
  return fs::is_regular_file(prefix + ".index") ? prefix.str() : "";
}

/// The checkpoint that the folder's file `checkpoint` names, which is looked
/// for in the folder, since that may have moved.
static std::string findLatest(StringRef folder) {
  auto file = llvm::MemoryBuffer::getFile(folder + "/checkpoint");
  if (!file)
    return "";
  struct Silence : google::protobuf::io::ErrorCollector {
    void AddError(int, int, const std::string &) override {}
  } silence;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&silence);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(1);
  pb::CheckpointState state;
  std::string storage;
  if (!parser.ParseFromString(decodeText((*file)->getBuffer(), storage).str(),
                              &state))
    return "";
  return ifCheckpoint(
      folder + "/" +
      path::filename(state.model_checkpoint_path(), path::Style::windows));
}

static std::string findInFolder(StringRef folder) {
  if (std::string latest = findLatest(folder); !latest.empty())
    return latest;
  SmallVector<std::string> prefixes;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error))
    if (StringRef prefix = file->path(); prefix.consume_back(".index"))
      prefixes.push_back(prefix.str());
  return prefixes.size() == 1 ? prefixes.front()
                              : ifCheckpoint(folder + "/variables/variables");
}

std::string findCheckpoint(StringRef path) {
  if (std::string prefix = ifCheckpoint(path); !prefix.empty())
    return prefix;
  if (fs::is_directory(path))
    return findInFolder(path);
  auto [stem, extension] = path.rsplit('.');
  return extension == "index" || extension == "meta" ||
                 extension.starts_with("data-")
             ? ifCheckpoint(stem)
             : "";
}

std::string findCheckpointBeside(StringRef model) {
  StringRef stem = model.drop_back(path::extension(model).size());
  for (StringRef suffix : {"", ".ckpt"})
    if (std::string prefix = ifCheckpoint(stem + suffix); !prefix.empty())
      return prefix;
  // If only its index is lost, another checkpoint must not stand in for it.
  if (fs::exists(stem + ".data-00000-of-00001"))
    return stem.str();
  StringRef folder = path::parent_path(model);
  return findInFolder(folder.empty() ? "." : folder);
}

} // namespace mlir::graft::tf
