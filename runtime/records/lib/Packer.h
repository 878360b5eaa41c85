// Chooses the rows that short sequences share.

#ifndef GRAFT_RECORDS_LIB_PACKER_H
#define GRAFT_RECORDS_LIB_PACKER_H

#include "Schema.h"

namespace graft::records {

/// Puts each record in the first row that has room for all its Packed features.
/// The choice depends only on the records before, so a prefix packs alike.
class Packer {
public:
  explicit Packer(const Schema &schema);

  /// Measures a record, whose slots are as Schema::locate leaves them, and
  /// returns its row. That is `getRowCount()` if it needs a new one.
  size_t findRow(const Slot *slots, size_t stride);
  /// Puts the record that was last measured in `row`.
  void add(size_t row);

  size_t getRowCount() const { return used.size() / features.size(); }
  /// The feature that was being measured.
  const Feature *getFeature() const { return current; }

private:
  std::vector<const PreparedFeature *> features;
  const PreparedFeature *current = nullptr;
  std::vector<int64_t> lengths;
  /// For each row, the values of each feature.
  std::vector<int64_t> used;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_PACKER_H
