// Parses Examples and SequenceExamples straight into a batch's tensors.

#ifndef GRAFT_RECORDS_PARSER_H
#define GRAFT_RECORDS_PARSER_H

#include "graft/records/Buffer.h"
#include "graft/records/Example.h"
#include "graft/records/Reader.h"

#include <span>

namespace graft::records {

/// An element's type. Integers are read from int64 lists and must fit, floats
/// from float lists. A Bytes element is a std::string_view.
enum class Type {
  Bytes,
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float32,
  Float64,
};

/// NumPy's name for the type, or "bytes".
const char *getTypeName(Type type);
std::optional<Type> findType(std::string_view name);

/// Calls `visit` with a value of the C++ type that holds elements of `type`.
template <typename Visit>
auto visitType(Type type, Visit visit) {
  switch (type) {
  case Type::Bytes:
    break;
  case Type::Bool:
    return visit(bool());
  case Type::Int8:
    return visit(int8_t());
  case Type::Int16:
    return visit(int16_t());
  case Type::Int32:
    return visit(int32_t());
  case Type::Int64:
    return visit(int64_t());
  case Type::UInt8:
    return visit(uint8_t());
  case Type::UInt16:
    return visit(uint16_t());
  case Type::UInt32:
    return visit(uint32_t());
  case Type::UInt64:
    return visit(uint64_t());
  case Type::Float32:
    return visit(float());
  case Type::Float64:
    return visit(double());
  }
  return visit(std::string_view());
}

/// How a feature becomes tensors, and which.
enum class Layout {
  /// Values [records, shape...].
  Fixed,
  /// Values [records, steps, shape...], and lengths [records].
  Padded,
  /// Indices [count, 2], values [count], and the dense shape [2].
  Sparse,
  /// Values [count], and row splits [records + 1].
  Ragged,
  /// Values, segment numbers and positions, all [rows, length], and each
  /// record's row [records].
  Packed,
  /// Pixels [records, height, width, channels], and sizes [records, 2].
  Image,
  /// As Padded, from a SequenceExample's feature list.
  Sequence,
  /// Indices [count, 3], values [count], and the dense shape [3], from a
  /// SequenceExample's feature list.
  SparseSequence,
};

/// As in "sparse sequence".
const char *getLayoutName(Layout layout);
std::optional<Layout> findLayout(std::string_view name);

inline constexpr int64_t anySize = -1;

struct Feature {
  std::string key;
  Layout layout = Layout::Fixed;
  Type type = Type::Int64;
  /// Of a record's values or of a step's. An image's height and width may be
  /// `anySize`.
  std::vector<int64_t> shape = {};
  /// Fixed: the default, as one value or as all. Others: the padding.
  Values fill = {};
  /// The steps in a row. Only Packed needs it.
  int64_t length = anySize;
  /// Whether to drop the steps past `length`, rather than refuse the record.
  bool truncate = false;
  /// Padded, Packed and Sequence: whether an absent key has no steps, rather
  /// than being an error.
  bool allowMissing = false;
  /// Image: whether smaller images are padded, rather than refused.
  bool pad = false;
};

struct Tensor {
  template <typename T>
  std::span<const T> getElements() const {
    return {reinterpret_cast<const T *>(elements.data()),
            elements.size() / sizeof(T)};
  }

  Type type;
  std::vector<int64_t> sizes;
  Buffer elements;
};

/// The tensors that a feature's layout lists.
using Column = std::vector<Tensor>;

class Schema;

/// Many threads may use one parser at once.
class Parser {
public:
  /// Throws Error::Usage if a feature's description makes no sense.
  explicit Parser(std::vector<Feature> features,
                  uint64_t maxImageBytes = defaultMaxRecordBytes);

  /// A column for each feature. Bytes elements point into the payloads or the
  /// parser. An error's record number is a position in `payloads`.
  std::vector<Column> parse(std::span<const std::string_view> payloads) const;

  const Schema &getSchema() const { return *schema; }

private:
  std::shared_ptr<const Schema> schema;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_PARSER_H
