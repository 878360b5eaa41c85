// Reads and writes TFRecord files of Examples. Link with -lgraft_records.
//
// This is C++20, so unlike Graft's C headers it has no stable binary interface:
// compile against the release that you link. Failures are thrown as Error.

#ifndef GRAFT_RECORDS_H
#define GRAFT_RECORDS_H

#include "graft/records/Example.h"
#include "graft/records/Feed.h"
#include "graft/records/Files.h"
#include "graft/records/Image.h"
#include "graft/records/Loader.h"
#include "graft/records/Parser.h"
#include "graft/records/Reader.h"
#include "graft/records/Writer.h"

#endif // GRAFT_RECORDS_H
