#ifndef GRAFT_RUN_RUN_H
#define GRAFT_RUN_RUN_H

#include "Options.h"

namespace graft::run {

/// Loads the module and does what `options` ask.
void runModule(const Options &options);

} // namespace graft::run

#endif // GRAFT_RUN_RUN_H
