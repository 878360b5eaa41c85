// graft._compiler: graft-c/compiler.h for Python. _compiler.pyi describes it.

#include "graft-c/compiler.h"
#include "Bridge.h"
#include "Text.h"
#include "Unlocked.h"

#include <memory>
#include <vector>

using namespace graft::python;

static nb::tuple compile(const nb::bytes &path, const nb::tuple &flags) {
  const char *pathText = path.c_str();
  std::vector<const char *> flagTexts;
  for (nb::handle flag : flags)
    flagTexts.push_back(nb::cast<nb::bytes>(flag).c_str());

  std::unique_ptr<GraftCompilation, decltype(&graft_compilation_free)>
      compilation(nullptr, graft_compilation_free);
  {
    Unlocked unlocked;
    compilation.reset(
        graft_compile(pathText, flagTexts.data(), flagTexts.size()));
  }
  if (const char *error = graft_compilation_error(compilation.get()))
    raiseError(error);
  size_t bytes = 0;
  const void *output = graft_compilation_output(compilation.get(), &bytes);
  return nb::make_tuple(nb::bytes(output, bytes),
                        decode(graft_compilation_report(compilation.get())),
                        decode(graft_compilation_warnings(compilation.get())));
}

NB_MODULE(_compiler, module) {
  module.def("compile", compile);
  addBridge(module);
  awaitUnlockedAtExit();
  // A graph that lives until the interpreter ends is no leak.
  nb::set_leak_warnings(false);
}
