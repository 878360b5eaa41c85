// The main functions of graft-opt and graft-translate. They are in
// libgraft_compiler.so so that an installation holds MLIR once.
//
// This is internal. Each takes over LLVM's command line, so a process may call
// only one of them, once.

#ifndef GRAFT_COMPILER_TOOLS_H
#define GRAFT_COMPILER_TOOLS_H

extern "C" {

__attribute__((visibility("default"))) int graft_compiler_opt_main(int argc,
                                                                   char **argv);

__attribute__((visibility("default"))) int
graft_compiler_translate_main(int argc, char **argv);
}

#endif // GRAFT_COMPILER_TOOLS_H
