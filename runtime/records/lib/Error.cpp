#include "graft/records/Error.h"

#include <cerrno>
#include <system_error>

namespace graft::records {

static std::string describe(const std::string &reason,
                            const std::optional<std::string> &feature,
                            const std::optional<Place> &place) {
  std::ostringstream text;
  if (place && place->file.empty())
    text << "record " << place->record << ": ";
  else if (place)
    text << "'" << place->file << "', record " << place->record << " at offset "
         << place->offset << ": ";
  if (feature)
    text << "feature '" << *feature << "': ";
  text << reason;
  return text.str();
}

Error::Error(Kind kind, std::string reason, std::optional<std::string> feature,
             std::optional<Place> place)
    : std::runtime_error(describe(reason, feature, place)), kind(kind),
      reason(std::move(reason)), feature(std::move(feature)),
      place(std::move(place)) {}

void failWithErrno(const char *action, const std::string &path) {
  fail(Error::System, "cannot ", action, " '", path,
       "': ", std::generic_category().message(errno));
}

} // namespace graft::records
