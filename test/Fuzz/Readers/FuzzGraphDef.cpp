// The input is a GraphDef, in binary or as text.

#include "Models.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  graft::fuzz::importModel({data, size}, "");
  return 0;
}
