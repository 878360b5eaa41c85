// graft-run --records.

#ifndef GRAFT_RUN_RECORDS_H
#define GRAFT_RUN_RECORDS_H

#include "Options.h"
#include "graft/runtime.h"

namespace graft::run {

/// Calls `function` on each batch of records, and prints or writes the results.
void runOnRecords(const GraftFunction *function, const Options &options);

} // namespace graft::run

#endif // GRAFT_RUN_RECORDS_H
