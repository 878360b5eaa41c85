// The input is a ModelFiles without a model.

#include "Models.h"

using namespace graft::fuzz;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  ModelFiles files = ModelFiles::parse({data, size});
  readCheckpoint(files.write() + "/variables/variables", files.keys);
  return 0;
}
