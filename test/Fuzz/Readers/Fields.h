#ifndef GRAFT_TEST_FUZZ_FIELDS_H
#define GRAFT_TEST_FUZZ_FIELDS_H

#include <google/protobuf/unknown_field_set.h>
#include <map>
#include <string_view>

namespace graft::fuzz {

/// An input that has several parts is a protobuf, which MessageMutator.cpp
/// changes well. This gives the strings of each field, by its number.
inline std::map<int, std::vector<std::string>>
splitFields(std::string_view input) {
  google::protobuf::UnknownFieldSet fields;
  fields.ParseFromString(std::string(input));
  std::map<int, std::vector<std::string>> byNumber;
  for (int index = 0; index < fields.field_count(); ++index)
    if (const auto &field = fields.field(index);
        field.type() == field.TYPE_LENGTH_DELIMITED)
      byNumber[field.number()].push_back(field.length_delimited());
  return byNumber;
}

} // namespace graft::fuzz

#endif // GRAFT_TEST_FUZZ_FIELDS_H
