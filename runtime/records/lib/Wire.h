// Protocol Buffers' wire format, as far as Examples need it.

#ifndef GRAFT_RECORDS_LIB_WIRE_H
#define GRAFT_RECORDS_LIB_WIRE_H

#include "graft/records/Error.h"

#include <string_view>

namespace graft::records::wire {

enum Type { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

constexpr uint64_t makeTag(uint64_t number, Type type = Delimited) {
  return number << 3 | type;
}

/// The tags of an Example's features, and of a SequenceExample's lists.
inline constexpr uint64_t featuresTag = makeTag(1), listsTag = makeTag(2);
/// The tag of a map's entries, a list's values and a feature list's steps.
inline constexpr uint64_t itemTag = makeTag(1);
inline constexpr uint64_t keyTag = makeTag(1), valueTag = makeTag(2);

[[noreturn]] inline void failMalformed() {
  fail(Error::Damage, "it is not a well-formed Example");
}

inline uint64_t readLongVarint(const char *&next, const char *end) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && next != end; shift += 7) {
    auto byte = static_cast<uint8_t>(*next++);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80)
      return value;
  }
  failMalformed();
}

[[gnu::always_inline]] inline uint64_t readVarint(const char *&next,
                                                  const char *end) {
  if (next != end && static_cast<uint8_t>(*next) < 0x80) [[likely]]
    return static_cast<uint8_t>(*next++);
  // A copy, so that the caller's pointer can stay in a register.
  const char *after = next;
  uint64_t value = readLongVarint(after, end);
  next = after;
  return value;
}

struct Field {
  uint64_t tag;
  /// The value's own bytes, without any length.
  std::string_view bytes;
};

/// Reads the fields of a message in turn.
class Fields {
public:
  explicit Fields(std::string_view message)
      : next(message.data()), end(next + message.size()) {}

  bool atEnd() const { return next == end; }

  [[gnu::always_inline]] Field read() {
    uint64_t tag = readVarint(next, end);
    uint64_t size = (tag & 7) == Delimited ? readVarint(next, end)
                                           : measureScalar(tag, next, end);
    if (tag < makeTag(1, Varint) || size > static_cast<size_t>(end - next))
      failMalformed();
    next += size;
    return {tag, {next - size, size}};
  }

private:
  static size_t measureScalar(uint64_t tag, const char *start,
                              const char *end) {
    if ((tag & 7) == Fixed32 || (tag & 7) == Fixed64)
      return (tag & 7) == Fixed32 ? 4 : 8;
    if ((tag & 7) != Varint)
      failMalformed();
    const char *after = start;
    readLongVarint(after, end);
    return after - start;
  }

  const char *next, *end;
};

/// Visits the bytes of each field of `message` that has `tag`.
template <typename Visit>
[[gnu::always_inline]] inline void forEach(std::string_view message,
                                           uint64_t tag, Visit visit) {
  for (Fields fields(message); !fields.atEnd();)
    if (Field field = fields.read(); field.tag == tag)
      visit(field.bytes);
}

/// Visits the key and the value of each entry of a message that is one map.
template <typename Visit>
void forEachEntry(std::string_view map, Visit visit) {
  forEach(map, itemTag, [&](std::string_view entry) {
    std::string_view key = entry.substr(0, 0), value;
    for (Fields fields(entry); !fields.atEnd();) {
      Field field = fields.read();
      if (field.tag == keyTag)
        key = field.bytes;
      else if (field.tag == valueTag && !value.data())
        value = field.bytes;
      else if (field.tag == valueTag)
        failMalformed();
    }
    visit(key, value.data() ? value : entry.substr(0, 0));
  });
}

} // namespace graft::records::wire

#endif // GRAFT_RECORDS_LIB_WIRE_H
