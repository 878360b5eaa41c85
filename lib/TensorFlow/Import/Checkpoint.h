// TensorFlow's checkpoints: PREFIX.index, and PREFIX.data-00000-of-00001 and so
// on.

#ifndef GRAFT_LIB_TENSORFLOW_IMPORT_CHECKPOINT_H
#define GRAFT_LIB_TENSORFLOW_IMPORT_CHECKPOINT_H

#include "graft_model.pb.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>

namespace mlir::graft::tf {

/// Methods that fail have reported an error that names the file at fault.
class Checkpoint {
public:
  Checkpoint(StringRef prefix, MLIRContext *context)
      : prefix(prefix), context(context) {}

  LogicalResult readIndex();

  StringRef getPrefix() const { return prefix; }
  /// Null if there is no such tensor.
  const pb::BundleEntry *find(StringRef key) const;

  /// Reads a tensor of numbers that `find` finds. `slice` is empty, or a part
  /// of it as RestoreV2 spells that. A large result maps the file where it can.
  ElementsAttr read(StringRef key, StringRef slice);

  /// The keys of an object-based checkpoint, by the names that their variables
  /// had. A name that several had is left out.
  FailureOr<llvm::StringMap<std::string>> readKeysByName();

private:
  /// A box of elements within a tensor.
  struct Box {
    bool operator==(const Box &) const = default;
    bool empty() const { return llvm::is_contained(sizes, 0); }
    Box intersect(const Box &other) const;

    SmallVector<int64_t> starts, sizes;
  };

  /// A box, and the entry that holds its elements.
  struct Piece {
    Box box;
    const pb::BundleEntry *entry;
  };

  FailureOr<SmallVector<Piece>> findPieces(StringRef key, const Box &whole);
  ElementsAttr assemble(StringRef key, ArrayRef<Piece> pieces,
                        const Box &wanted, RankedTensorType type);
  FailureOr<StringRef> locate(StringRef key, const pb::BundleEntry &entry);
  FailureOr<StringRef> readPiece(StringRef key, const Piece &piece,
                                 Type element);
  /// Gives null after an error, in which `what` stands for the file.
  std::unique_ptr<llvm::MemoryBuffer> openPart(const Twine &path,
                                               const Twine &what);
  InFlightDiagnostic emitFileError(const Twine &path);
  InFlightDiagnostic emitDamagedIndex();
  std::string getShardPath(int32_t shard) const;

  std::string prefix;
  MLIRContext *context;
  pb::BundleHeader header;
  llvm::StringMap<pb::BundleEntry> entries;
  std::map<int32_t, std::shared_ptr<llvm::MemoryBuffer>> shards;
};

/// The prefix of the checkpoint that `path` names: by that prefix, by one of
/// its files, or as the latest in a folder. Empty if there is none.
std::string findCheckpoint(StringRef path);

/// The prefix of the checkpoint that lies beside the file `model`, or empty.
std::string findCheckpointBeside(StringRef model);

} // namespace mlir::graft::tf

#endif // GRAFT_LIB_TENSORFLOW_IMPORT_CHECKPOINT_H
