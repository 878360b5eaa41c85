// The input is a ModelFiles, whose model is a SavedModel or a MetaGraph.

#include "Models.h"

using namespace graft::fuzz;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  ModelFiles files = ModelFiles::parse({data, size});
  importModel(files.model, files.write() + "/saved_model.pb");
  return 0;
}
