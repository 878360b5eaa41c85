#include "Packer.h"

namespace graft::records {

/// Only the latest rows are tried, which keeps packing linear.
static constexpr size_t openRows = 128;

Packer::Packer(const Schema &schema) {
  for (const PreparedFeature &feature : schema.features)
    if (feature.layout == Layout::Packed)
      features.push_back(&feature);
}

size_t Packer::findRow(const Slot *slots, size_t stride) {
  lengths.clear();
  for (const PreparedFeature *feature : features) {
    current = feature;
    Slot slot = slots[stride * feature->slot];
    feature->requirePresent(slot);
    lengths.push_back(feature->fit(ValueList(slot.getBytes()).count()));
  }
  auto hasRoom = [&](size_t row) {
    for (size_t index = 0; index < features.size(); ++index)
      if (lengths[index] >
          features[index]->length - used[row * features.size() + index])
        return false;
    return true;
  };
  size_t rows = getRowCount(), row = rows - std::min(rows, openRows);
  while (row < rows && !hasRoom(row))
    ++row;
  return row;
}

void Packer::add(size_t row) {
  if (row == getRowCount())
    used.resize(used.size() + features.size());
  for (size_t index = 0; index < features.size(); ++index)
    used[row * features.size() + index] += lengths[index];
}

} // namespace graft::records
