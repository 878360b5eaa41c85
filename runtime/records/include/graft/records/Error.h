// The one exception that the library throws, apart from std::bad_alloc.

#ifndef GRAFT_RECORDS_ERROR_H
#define GRAFT_RECORDS_ERROR_H

#include <cstdint>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>

namespace graft::records {

/// Where a record is. One that was given in memory has only a number.
struct Place {
  std::string file;
  /// Counts from 0 in each file.
  uint64_t record = 0;
  /// Of the record's first byte, after decompression.
  uint64_t offset = 0;
};

class Error : public std::runtime_error {
public:
  enum Kind {
    /// An option, a pattern or a feature's description is wrong.
    Usage,
    /// A file cannot be opened, read or written.
    System,
    /// The bytes are not what a writer wrote. Only this kind can be skipped.
    Damage,
    /// A sound record does not have the features that were asked for.
    Mismatch,
  };

  Error(Kind kind, std::string reason,
        std::optional<std::string> feature = std::nullopt,
        std::optional<Place> place = std::nullopt);

  Error at(Place where) const { return {kind, reason, feature, where}; }

  Kind kind;
  /// The message without the feature and the place.
  std::string reason;
  std::optional<std::string> feature;
  std::optional<Place> place;
};

/// Throws an error whose reason is `parts` joined.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Error::Kind kind,
                                                 const Parts &...parts) {
  std::ostringstream reason;
  (reason << ... << parts);
  throw Error(kind, reason.str());
}

/// Throws `errno`, as in "cannot `action` '`path`': No such file".
[[noreturn]] void failWithErrno(const char *action, const std::string &path);

} // namespace graft::records

#endif // GRAFT_RECORDS_ERROR_H
