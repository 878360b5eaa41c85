// The input is a .npy file. What is read must be written and read back alike.

#include "Npy.h"
#include "Require.h"

#include <stdexcept>

using namespace graft::run;

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  Array array;
  try {
    array = parseNpy({data, data + size});
  } catch (const std::runtime_error &) {
    return 0;
  }
  std::string file = makeNpyHeader(array.view());
  file.append(array.bytes.begin(), array.bytes.end());
  Array again = parseNpy({file.begin(), file.end()});
  graft::fuzz::require(again.dtype == array.dtype &&
                           again.sizes == array.sizes &&
                           again.bytes == array.bytes,
                       "an array is written as it was read");
  return 0;
}
