// Stands in for Records.cpp in a build without the library.

#include "Failure.h"
#include "Records.h"

namespace graft::run {

void runOnRecords(const GraftFunction *, const Options &) {
  fail("this graft-run cannot read records; build it with -DGRAFT_RECORDS=ON");
}

} // namespace graft::run
