// What graft-run prints on standard output.

#ifndef GRAFT_RUN_PRINT_H
#define GRAFT_RUN_PRINT_H

#include "graft/runtime.h"

#include <string>

namespace graft::run {

/// As in "float32[?, 3]".
std::string formatType(const GraftTensorSpec &port);

/// Prints a large tensor's edges alone.
void printTensor(const char *name, const GraftTensor &tensor);
void printDescription(const GraftModule *module);
void printTime(double medianSeconds, size_t calls);
void printDevices();

} // namespace graft::run

#endif // GRAFT_RUN_PRINT_H
