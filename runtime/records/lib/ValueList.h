// The values of one Feature, read from the wire into a tensor's elements.

#ifndef GRAFT_RECORDS_LIB_VALUELIST_H
#define GRAFT_RECORDS_LIB_VALUELIST_H

#include "Framing.h"
#include "Wire.h"

#include <limits>

namespace graft::records {

/// A Feature's field numbers.
enum Kind : uint8_t { NoKind, BytesKind, FloatKind, Int64Kind };

/// The kind of list that elements of this type are read from.
template <typename T>
constexpr Kind kindOf = std::is_integral_v<T>         ? Int64Kind
                        : std::is_floating_point_v<T> ? FloatKind
                                                      : BytesKind;

namespace detail {

inline constexpr uint64_t continuationBits = 0x8080808080808080;

template <typename T>
T narrow(uint64_t bits) {
  auto value = static_cast<int64_t>(bits);
  auto narrowed = static_cast<T>(value);
  if (static_cast<int64_t>(narrowed) == value &&
      (std::is_signed_v<T> || value >= 0)) [[likely]]
    return narrowed;
  fail(Error::Mismatch, "its value ", value, " does not fit in ",
       std::is_same_v<T, bool> ? "bool"
                               : (std::is_signed_v<T> ? "int" : "uint") +
                                     std::to_string(8 * sizeof(T)));
}

/// Closes the gaps between the groups of seven bits in a varint's bytes.
inline uint64_t compact(uint64_t word) {
  word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
  word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
  return (word & 0x000000000FFFFFFF) | (word & 0x0FFFFFFF00000000) >> 4;
}

inline size_t countVarints(std::string_view run) {
  if (!run.empty() && static_cast<uint8_t>(run.back()) >= 0x80)
    wire::failMalformed();
  size_t count = 0, index = 0;
  for (; index + 8 <= run.size(); index += 8) {
    uint64_t ends = ~load<uint64_t>(&run[index]) & continuationBits;
    count += (ends >> 7) * 0x0101010101010101 >> 56;
  }
  for (; index < run.size(); ++index)
    count += static_cast<uint8_t>(run[index]) < 0x80;
  return count;
}

/// Each `decodeRun` writes at most `room` values, and returns how many the run
/// has.
template <std::integral T>
size_t decodeRun(std::string_view run, T *values, size_t room) {
  const char *next = run.data(), *end = next + run.size();
  size_t count = 0;
  // Lengths vary at random, so this finds them without branching on them.
  while (end - next >= 8 && count < room) {
    auto word = load<uint64_t>(next);
    uint64_t ends = ~word & continuationBits;
    if (ends == continuationBits && room - count >= 8) {
      for (int byte = 0; byte < 8; ++byte)
        values[count++] = narrow<T>(word >> (8 * byte) & 0x7F);
      next += 8;
    } else if (ends != 0) {
      values[count++] = narrow<T>(compact(word & (ends ^ (ends - 1))));
      next += (std::countr_zero(ends) + 1) / 8;
    } else {
      values[count++] = narrow<T>(wire::readVarint(next, end));
    }
  }
  while (next != end && count < room)
    values[count++] = narrow<T>(wire::readVarint(next, end));
  return next == end ? count : count + countVarints({next, end});
}

inline size_t countFloats(std::string_view run) {
  if (run.size() % sizeof(float) != 0)
    wire::failMalformed();
  return run.size() / sizeof(float);
}

template <std::floating_point T>
size_t decodeRun(std::string_view run, T *values, size_t room) {
  size_t count = countFloats(run), taken = std::min(count, room);
  if (std::is_same_v<T, float> && taken > 1)
    std::memcpy(values, run.data(), taken * sizeof(T));
  else
    for (size_t index = 0; index < taken; ++index)
      values[index] = load<float>(&run[index * sizeof(float)]);
  return count;
}

inline size_t decodeRun(std::string_view run, std::string_view *values,
                        size_t room) {
  if (room > 0)
    *values = run;
  return 1;
}

} // namespace detail

/// A Feature is a series of runs, each of which is packed numbers, one unpacked
/// number or one string. Nearly all have a single run.
class ValueList {
public:
  ValueList() = default;

  [[gnu::always_inline]] explicit ValueList(std::string_view feature) {
    if (feature.empty())
      return;
    wire::Fields lists(feature);
    wire::Field list = lists.read();
    if (lists.atEnd() && !list.bytes.empty()) [[likely]] {
      wire::Fields runs(list.bytes);
      wire::Field run = runs.read();
      kind = getKind(list.tag);
      bytes = run.bytes;
      isOneRun = runs.atEnd() && run.tag == wire::itemTag;
    }
    if (!isOneRun)
      *this = findLastKind(feature);
  }

  Kind getKind() const { return kind; }

  size_t count() const {
    size_t total = 0;
    forEachRun([&](std::string_view run) {
      total += kind == Int64Kind   ? detail::countVarints(run)
               : kind == FloatKind ? detail::countFloats(run)
                                   : 1;
    });
    return total;
  }

  /// Writes at most `room` values, and returns how many there are. The list has
  /// the kind of `T`, or none.
  template <typename T>
  size_t decode(T *values, size_t room) const {
    size_t total = 0;
    forEachRun([&](std::string_view run) {
      size_t written = std::min(total, room);
      total += detail::decodeRun(run, values + written, room - written);
    });
    return total;
  }

private:
  static Kind getKind(uint64_t tag) {
    return (tag & 7) == wire::Delimited && tag >> 3 <= Int64Kind
               ? static_cast<Kind>(tag >> 3)
               : NoKind;
  }

  /// A list replaces those of other kinds, and extends those of its own.
  static ValueList findLastKind(std::string_view feature) {
    ValueList found;
    const char *start = feature.data(), *end = start + feature.size();
    for (wire::Fields lists(feature); !lists.atEnd();) {
      wire::Field list = lists.read();
      if (Kind kind = getKind(list.tag); kind != NoKind && kind != found.kind) {
        found.kind = kind;
        found.bytes = {start, end};
      }
      start = list.bytes.data() + list.bytes.size();
    }
    return found;
  }

  template <typename Visit>
  [[gnu::always_inline]] void forEachRun(Visit visit) const {
    if (kind == NoKind)
      return;
    if (isOneRun) [[likely]]
      return visit(bytes);
    uint64_t unpackedTag =
        wire::makeTag(1, kind == Int64Kind   ? wire::Varint
                         : kind == FloatKind ? wire::Fixed32
                                             : wire::Delimited);
    wire::forEach(bytes, wire::makeTag(kind), [&](std::string_view list) {
      for (wire::Fields runs(list); !runs.atEnd();) {
        wire::Field run = runs.read();
        if (run.tag == wire::itemTag || run.tag == unpackedTag)
          visit(run.bytes);
        else if (run.tag >> 3 == 1)
          wire::failMalformed();
      }
    });
  }

  /// The one run, or else the Feature's fields from the first that counts.
  std::string_view bytes;
  Kind kind = NoKind;
  bool isOneRun = false;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_LIB_VALUELIST_H
