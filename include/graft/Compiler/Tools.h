// The tools' main functions. They are in libgraft_compiler.so so that an
// installation holds MLIR once.
//
// This is internal. A process may call only one of them, once.

#ifndef GRAFT_COMPILER_TOOLS_H
#define GRAFT_COMPILER_TOOLS_H

#pragma GCC visibility push(default)
extern "C" {
int graft_compiler_compile_main(int argc, char **argv);
int graft_compiler_opt_main(int argc, char **argv);
int graft_compiler_translate_main(int argc, char **argv);
}
#pragma GCC visibility pop

#endif // GRAFT_COMPILER_TOOLS_H
