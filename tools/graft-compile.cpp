#include "graft/Compiler/Tools.h"

int main(int argc, char **argv) {
  return graft_compiler_compile_main(argc, argv);
}
