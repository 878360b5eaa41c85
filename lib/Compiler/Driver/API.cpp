#include "graft-c/compiler.h"

#include "Compile.h"

using namespace mlir::graft;

struct GraftCompilation : Compilation {};

static Compilation refuse(const llvm::Twine &message) {
  Compilation compilation;
  compilation.messages = ("error: " + message).str();
  return compilation;
}

static Compilation compileWithFlags(const char *path,
                                    llvm::ArrayRef<const char *> arguments) {
  if (!path || llvm::is_contained(arguments, nullptr))
    return refuse("the model's path or a flag is null");
  llvm::Expected<Flags> flags = parseFlags(arguments);
  if (!flags)
    return refuse(llvm::toString(flags.takeError()));
  if (!flags->models.empty())
    return refuse("'" + flags->models.front() +
                  "' is not a flag; flags start with --");
  if (!flags->outputPath.empty() || flags->help || flags->version)
    return refuse("-o, --help and --version are for the command line alone");
  return compile(path, *flags);
}

GraftCompilation *graft_compile(const char *path, const char *const *flags,
                                size_t flag_count) {
  Compilation compilation = compileWithFlags(path, {flags, flag_count});
  if (compilation.messages.ends_with('\n'))
    compilation.messages.pop_back();
  return new GraftCompilation{std::move(compilation)};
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
