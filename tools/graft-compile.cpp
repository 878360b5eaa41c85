#include "graft-c/compiler.h"

int main(int argc, char **argv) { return graft_compile_main(argc, argv); }
