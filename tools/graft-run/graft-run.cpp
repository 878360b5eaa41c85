// Runs a compiled module on .npy files or literals.

#include "Failure.h"
#include "Print.h"
#include "Run.h"

#include <iostream>

using namespace graft::run;

int main(int argc, char **argv) {
  try {
    Options options = parseOptions({argv + 1, argv + argc});
    if (options.help)
      std::cout << usage;
    else if (options.listDevices)
      printDevices();
    else
      runModule(options);
    if (!std::cout.flush())
      fail("cannot write to standard output");
    return 0;
  } catch (const std::bad_alloc &) {
    std::cerr << "graft-run: error: out of memory\n";
  } catch (const std::exception &error) {
    std::cerr << "graft-run: error: " << error.what() << '\n';
  }
  return 1;
}
