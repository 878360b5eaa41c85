// A batch is parsed in two passes. The first finds each record's features, and
// the second makes one column at a time. So a tensor is allocated once, at its
// final size, and each loop handles one type and one layout.

#include "graft/records/Parser.h"

#include "Packer.h"
#include "Types.h"
#include "graft/records/Image.h"

#include <array>

namespace graft::records {
namespace {

/// Makes one feature's column.
class ColumnParser {
public:
  ColumnParser(const PreparedFeature &feature, std::span<const Slot> slots)
      : feature(feature), slots(slots), records(std::ssize(slots)) {
    column.reserve(4);
  }

  /// `packedRows` has each record's row, if any feature is Packed.
  Column parse(std::span<const int64_t> packedRows, uint64_t maxImageBytes) {
    blame(&feature, &row, [&] {
      if (feature.layout == Layout::Image)
        return parseImages(maxImageBytes);
      visitType(feature.type, [&]<typename T>(T) { parseAs<T>(packedRows); });
    });
    return std::move(column);
  }

private:
  template <typename T>
  void parseAs(std::span<const int64_t> packedRows) {
    switch (feature.layout) {
    case Layout::Padded:
      return parsePadded<T>();
    case Layout::Sparse:
      return parseSparse<T>();
    case Layout::Ragged:
      return parseRagged<T>();
    case Layout::Packed:
      return parsePacked<T>(packedRows);
    case Layout::Sequence:
      return parseSequence<T>();
    case Layout::SparseSequence:
      return parseSparseSequence<T>();
    default:
      return parseFixed<T>();
    }
  }

  template <typename Visit>
  [[gnu::always_inline]] void forEachRecord(Visit visit) {
    for (size_t index = 0; index < slots.size(); ++index) {
      row = index;
      visit(index, slots[index]);
    }
  }

  template <typename T>
  T *addValues(std::vector<int64_t> sizes) {
    sizes.insert(sizes.end(), feature.shape.begin(), feature.shape.end());
    return addTensor<T>(column, feature.type, std::move(sizes));
  }

  int64_t *addIndices(std::vector<int64_t> sizes) {
    return addTensor<int64_t>(column, Type::Int64, std::move(sizes));
  }

  void addCopy(std::span<const int64_t> values) {
    std::ranges::copy(values, addIndices({std::ssize(values)}));
  }

  [[noreturn]] static void failMissing() {
    fail(Error::Mismatch, "it is missing, and has no default");
  }

  [[noreturn]] void failCount(const std::string &subject, size_t count) const {
    fail(Error::Mismatch, subject, " has ", count,
         count == 1 ? " value" : " values", ", but the shape ",
         formatShape(feature.shape), " needs ",
         feature.layout == Layout::Padded ? "a multiple of " : "",
         feature.stride);
  }

  template <typename T>
  T getPadding() const {
    T padding = {};
    ValueList(feature.fillBytes).decode(&padding, 1);
    return padding;
  }

  template <typename T>
  void parseFixed() {
    T *values = addValues<T>({records});
    size_t stride = feature.stride;
    ValueList defaults(feature.fillBytes);
    forEachRecord([&](size_t index, Slot slot) {
      T *own = values + index * stride;
      ValueList list = feature.read<T>(slot.getDenseBytes());
      if (list.getKind() != NoKind) [[likely]] {
        if (size_t count = list.decode(own, stride); count != stride)
          failCount("it", count);
      } else if (defaults.getKind() == NoKind) {
        failMissing();
      } else if (defaults.decode(own, stride) < stride) {
        std::fill(own + 1, own + stride, *own);
      }
    });
  }

  /// Adds the padded values, which `decode` writes, and `lengths`.
  template <typename T, typename Decode>
  void addPadded(std::span<const int64_t> lengths, Decode decode) {
    int64_t steps = std::max(feature.length, getLargest(lengths));
    T *values = addValues<T>({records, steps});
    T padding = getPadding<T>();
    size_t rowValues = steps * feature.stride;
    forEachRecord([&](size_t index, Slot slot) {
      T *own = values + index * rowValues;
      size_t count = lengths[index] * feature.stride;
      decode(slot, own, count);
      std::fill(own + count, own + rowValues, padding);
    });
    addCopy(lengths);
  }

  template <typename T>
  void parsePadded() {
    std::vector<int64_t> lengths(records);
    forEachRecord([&](size_t index, Slot slot) {
      feature.requirePresent(slot);
      size_t count = feature.read<T>(slot.getDenseBytes()).count();
      if (count % feature.stride != 0)
        failCount("it", count);
      lengths[index] = feature.fit(count / feature.stride);
    });
    addPadded<T>(lengths, [](Slot slot, T *values, size_t count) {
      ValueList(slot.getDenseBytes()).decode(values, count);
    });
  }

  template <typename T>
  void parseSequence() {
    std::vector<int64_t> lengths(records);
    forEachRecord([&](size_t index, Slot slot) {
      feature.requirePresent(slot);
      size_t steps = 0;
      wire::forEach(slot.getBytes(), wire::itemTag, [&](auto) { ++steps; });
      lengths[index] = feature.fit(steps);
    });
    addPadded<T>(lengths, [&](Slot slot, T *values, size_t count) {
      size_t written = 0, stride = feature.stride;
      wire::forEach(slot.getBytes(), wire::itemTag, [&](std::string_view step) {
        if (written == count)
          return;
        size_t found = feature.read<T>(step).decode(values + written, stride);
        if (found != stride)
          failCount("step " + std::to_string(written / stride), found);
        written += stride;
      });
    });
  }

  /// Adds all records' values in one tensor, and returns the row splits.
  template <typename T>
  std::vector<int64_t> addJoined() {
    std::vector<int64_t> splits(records + 1);
    forEachRecord([&](size_t index, Slot slot) {
      splits[index + 1] =
          splits[index] + feature.read<T>(slot.getBytes()).count();
    });
    T *values = addValues<T>({splits.back()});
    forEachRecord([&](size_t index, Slot slot) {
      ValueList(slot.getBytes())
          .decode(values + splits[index], splits[index + 1] - splits[index]);
    });
    return splits;
  }

  template <typename T>
  void parseRagged() {
    addCopy(addJoined<T>());
  }

  template <typename T>
  void parseSparse() {
    std::vector<int64_t> splits = addJoined<T>();
    int64_t *indices = addIndices({splits.back(), 2});
    int64_t longest = 0;
    for (int64_t index = 0; index < records; ++index) {
      int64_t count = splits[index + 1] - splits[index];
      longest = std::max(longest, count);
      for (int64_t position = 0; position < count; ++position) {
        *indices++ = index;
        *indices++ = position;
      }
    }
    std::swap(column[0], column[1]);
    addCopy(std::array{records, longest});
  }

  template <typename T>
  void parseSparseSequence() {
    auto forEachStep = [&](auto visit) {
      forEachRecord([&](size_t index, Slot slot) {
        int64_t step = 0;
        wire::forEach(slot.getBytes(), wire::itemTag,
                      [&](std::string_view bytes) {
                        visit(index, step++, feature.read<T>(bytes));
                      });
      });
    };
    int64_t total = 0, steps = 0, longest = 0;
    forEachStep([&](int64_t, int64_t step, const ValueList &list) {
      auto count = static_cast<int64_t>(list.count());
      total += count;
      steps = std::max(steps, step + 1);
      longest = std::max(longest, count);
    });
    int64_t *indices = addIndices({total, 3});
    T *values = addValues<T>({total}), *end = values + total;
    forEachStep([&](int64_t index, int64_t step, const ValueList &list) {
      auto count = static_cast<int64_t>(list.decode(values, end - values));
      values += count;
      for (int64_t position = 0; position < count; ++position)
        indices =
            std::ranges::copy(std::array{index, step, position}, indices).out;
    });
    addCopy(std::array{records, steps, longest});
  }

  template <typename T>
  void parsePacked(std::span<const int64_t> packedRows) {
    int64_t rows = records ? getLargest(packedRows) + 1 : 0;
    int64_t length = feature.length;
    T *values = addValues<T>({rows, length});
    auto *segments = addTensor<int32_t>(column, Type::Int32, {rows, length});
    auto *positions = addTensor<int32_t>(column, Type::Int32, {rows, length});
    std::fill_n(values, rows * length, getPadding<T>());
    std::fill_n(segments, rows * length, 0);
    std::fill_n(positions, rows * length, 0);

    std::vector<int64_t> used(rows);
    std::vector<int32_t> members(rows);
    forEachRecord([&](size_t index, Slot slot) {
      int64_t own = packedRows[index], start = own * length + used[own];
      int64_t count =
          feature.fit(feature.read<T>(slot.getBytes())
                          .decode(values + start, length - used[own]));
      std::fill_n(segments + start, count, ++members[own]);
      for (int32_t position = 0; position < count; ++position)
        positions[start + position] = position;
      used[own] += count;
    });
    addCopy(packedRows);
  }

  std::string_view getEncodedImage(Slot slot) const {
    ValueList list = feature.read<std::string_view>(slot.getDenseBytes());
    if (list.getKind() == NoKind)
      failMissing();
    std::string_view encoded;
    if (size_t count = list.decode(&encoded, 1); count != 1)
      fail(Error::Mismatch, "it has ", count, " values, but an image is one");
    return encoded;
  }

  void parseImages(uint64_t maxImageBytes) {
    std::vector<int64_t> shape = feature.shape;
    int64_t channels = shape[2];
    std::vector<int64_t> sizes;
    forEachRecord([&](size_t index, Slot slot) {
      ImageShape own =
          measureImage(getEncodedImage(slot), channels, maxImageBytes);
      sizes.insert(sizes.end(), {own.height, own.width});
      for (size_t axis : {0, 1})
        if (feature.shape[axis] == anySize && (index == 0 || feature.pad))
          shape[axis] = std::max(shape[axis], sizes[2 * index + axis]);
      if (feature.pad ? own.height > shape[0] || own.width > shape[1]
                      : own.height != shape[0] || own.width != shape[1])
        fail(Error::Mismatch, "the image is ", own.height, " by ", own.width,
             " pixels, but the batch holds images of ", shape[0], " by ",
             shape[1]);
    });

    int64_t height = std::max<int64_t>(shape[0], 0);
    int64_t width = std::max<int64_t>(shape[1], 0);
    auto *pixels = addTensor<uint8_t>(column, Type::UInt8,
                                      {records, height, width, channels});
    if (feature.pad)
      std::fill_n(pixels, column.back().elements.size(), 0);
    forEachRecord([&](size_t index, Slot slot) {
      decodeImage(getEncodedImage(slot),
                  {sizes[2 * index], sizes[2 * index + 1], channels},
                  pixels + index * height * width * channels, width * channels);
    });
    std::ranges::copy(sizes, addIndices({records, 2}));
  }

  static int64_t getLargest(std::span<const int64_t> values) {
    return values.empty() ? 0 : std::ranges::max(values);
  }

  const PreparedFeature &feature;
  std::span<const Slot> slots;
  int64_t records;
  /// The record at hand, for errors.
  size_t row = 0;
  Column column;
};

} // namespace

static std::vector<int64_t> pack(const Schema &schema, const Slot *slots,
                                 size_t records) {
  Packer packer(schema);
  std::vector<int64_t> rows(records);
  for (size_t index = 0; index < records; ++index) {
    try {
      rows[index] = packer.findRow(slots + index, records);
    } catch (const Error &) {
      blame(packer.getFeature(), &index, [] { throw; });
    }
    packer.add(rows[index]);
  }
  return rows;
}

Parser::Parser(std::vector<Feature> features, uint64_t maxImageBytes)
    : schema(std::make_shared<Schema>(std::move(features), maxImageBytes)) {}

std::vector<Column>
Parser::parse(std::span<const std::string_view> payloads) const {
  size_t records = payloads.size(), row = 0;
  std::vector<Slot> slots(std::max<size_t>(schema->slotCount, 1) * records);
  blame(nullptr, &row, [&] {
    for (; row < records; ++row)
      schema->locate(payloads[row], &slots[row], records);
  });

  std::vector<int64_t> packedRows;
  if (schema->has(Layout::Packed))
    packedRows = pack(*schema, slots.data(), records);
  std::vector<Column> columns;
  columns.reserve(schema->features.size());
  for (const PreparedFeature &feature : schema->features)
    columns.push_back(
        ColumnParser(feature,
                     std::span(slots).subspan(feature.slot * records, records))
            .parse(packedRows, schema->maxImageBytes));
  return columns;
}

} // namespace graft::records
