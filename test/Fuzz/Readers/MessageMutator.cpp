// Most changes to a protobuf's bytes spoil a length, and never pass the parser.
// This mutator changes one field at any depth, and writes the lengths again. It
// needs no schema: whatever parses as a message is taken for one.

#include <google/protobuf/unknown_field_set.h>

#include <algorithm>
#include <array>
#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;
using Random = std::minstd_rand;

static bool oneIn(unsigned chances, Random &random) {
  return random() % chances == 0;
}

static void mutateBytes(std::string &bytes) {
  size_t size = bytes.size();
  bytes.resize(2 * size + 16);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(bytes.data()), size,
                                bytes.size()));
}

static uint64_t mutateNumber(uint64_t number, Random &random) {
  uint64_t power = uint64_t{1} << random() % 64;
  std::array<uint64_t, 7> choices = {number + 1,     number - 1, random() % 32,
                                     random() % 160, power,      power - 1,
                                     -power};
  return choices[random() % choices.size()];
}

static void addField(UnknownFieldSet &fields, Random &random) {
  int number = static_cast<int>(1 + random() % 20);
  if (oneIn(2, random))
    fields.AddVarint(number, mutateNumber(0, random));
  else
    mutateBytes(*fields.AddLengthDelimited(number));
}

static void mutateMessage(std::string &bytes, Random &random) {
  UnknownFieldSet fields;
  if (oneIn(24, random) || !fields.ParseFromString(bytes))
    return mutateBytes(bytes);

  int index = static_cast<int>(random() % std::max(fields.field_count(), 1));
  if (fields.empty() || oneIn(24, random)) {
    addField(fields, random);
  } else if (oneIn(24, random)) {
    fields.DeleteSubrange(index, 1);
  } else {
    if (oneIn(24, random))
      fields.AddField(UnknownField(fields.field(index)));
    UnknownField &field = *fields.mutable_field(index);
    if (field.type() == UnknownField::TYPE_LENGTH_DELIMITED)
      mutateMessage(*field.mutable_length_delimited(), random);
    else if (field.type() == UnknownField::TYPE_VARINT)
      field.set_varint(mutateNumber(field.varint(), random));
    else
      return mutateBytes(bytes);
  }
  fields.SerializeToString(&bytes);
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  Random random(seed);
  std::string bytes(data, data + size);
  mutateMessage(bytes, random);
  if (bytes.size() > maxSize)
    return LLVMFuzzerMutate(data, size, maxSize);
  return std::ranges::copy(bytes, data).out - data;
}
