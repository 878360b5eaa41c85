#include "graft-c/compiler.h"

#include "Compile.h"

using namespace mlir::graft;

struct GraftCompilation : Compilation {};

GraftCompilation *graft_compile(const char *path, const char *const *flags,
                                size_t flag_count) {
  llvm::ArrayRef arguments(flags, flag_count);
  if (!path || llvm::is_contained(arguments, nullptr))
    return new GraftCompilation{refuse("the model's path or a flag is null")};
  return new GraftCompilation{compileWithFlags(readFile(path), arguments)};
}

const char *graft_compilation_error(const GraftCompilation *compilation) {
  return compilation->succeeded ? nullptr : compilation->messages.c_str();
}

const char *graft_compilation_warnings(const GraftCompilation *compilation) {
  return compilation->succeeded ? compilation->messages.c_str() : "";
}

const void *graft_compilation_output(const GraftCompilation *compilation,
                                     size_t *bytes) {
  *bytes = compilation->output.size();
  return compilation->output.data();
}

const char *graft_compilation_report(const GraftCompilation *compilation) {
  return compilation->report.c_str();
}

void graft_compilation_free(GraftCompilation *compilation) {
  delete compilation;
}
