// What the fuzzers of TensorFlow's formats share.

#ifndef GRAFT_TEST_FUZZ_MODELS_H
#define GRAFT_TEST_FUZZ_MODELS_H

#include <string>
#include <string_view>
#include <vector>

namespace graft::fuzz {

/// A model and its checkpoint, in a form that survives mutation: a protobuf
/// without offsets of blocks or checksums, which `write` works out.
struct ModelFiles {
  static ModelFiles parse(std::string_view input);

  /// Writes the checkpoint to a folder that lasts as long as the process, and
  /// returns that folder.
  std::string write() const;

  /// Fields 1 and 2, which are repeated: the index's keys and their values.
  std::vector<std::string> keys, values;
  /// Field 3.
  std::string shard;
  /// Field 4: more blocks for the index, each with its byte for compression.
  std::vector<std::string> blocks;
  /// Field 5: a whole index, which is written in place of all those.
  std::string index;
  /// Field 6: a SavedModel's main file.
  std::string model;
};

/// Imports `contents`, which must give valid IR or an error.
void importModel(std::string_view contents, const std::string &path);

/// Reads the tensors `keys`, and the names of all, from a checkpoint.
void readCheckpoint(const std::string &prefix,
                    const std::vector<std::string> &keys);

} // namespace graft::fuzz

#endif // GRAFT_TEST_FUZZ_MODELS_H
