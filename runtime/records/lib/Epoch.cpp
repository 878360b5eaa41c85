#include "Epoch.h"

#include <utility>

namespace graft::records {

/// Gives a record memory of its own, so that it does not keep a whole block.
static void detach(HeldRecord &record) {
  size_t size = record.payload.size();
  auto copy = std::make_shared_for_overwrite<char[]>(size + 1);
  record.payload = {copy.get(), record.payload.copy(copy.get(), size)};
  record.owner = std::move(copy);
}

static std::mt19937_64 makeGenerator(uint64_t seed, uint64_t epoch,
                                     uint64_t shard) {
  std::seed_seq words = {seed, seed >> 32, epoch, epoch >> 32, shard};
  return std::mt19937_64(words);
}

Epoch::Epoch(ReadAhead &readAhead, size_t fileCount,
             const LoaderOptions &options, uint64_t number, Tally &tally)
    : readAhead(readAhead), options(options), tally(tally),
      random(makeGenerator(options.seed, number, options.shardIndex)),
      sharesRecords(fileCount < options.shardCount) {
  for (size_t file = 0; file < fileCount; ++file)
    if (sharesRecords || file % options.shardCount == options.shardIndex)
      unopened.push_back(file);
  if (options.shuffle > 0)
    for (size_t count = unopened.size(); count > 1; --count)
      std::swap(unopened[count - 1], unopened[draw(count)]);
  lanes.resize(std::min(options.readers, unopened.size()));
  for (Lane &lane : lanes)
    lane.stream = takeStream();
}

/// The standard's distributions differ between libraries, and this does not.
size_t Epoch::draw(size_t bound) {
  return static_cast<__uint128_t>(random()) * bound >> 64;
}

ReadAhead::Stream *Epoch::takeStream() {
  size_t spareThreads =
      options.threads - std::min(options.threads, options.readers);
  for (; !unopened.empty() && upcoming.size() <= spareThreads;
       unopened.pop_front())
    upcoming.push_back(readAhead.open(unopened.front()));
  if (upcoming.empty())
    return nullptr;
  ReadAhead::Stream *stream = upcoming.front();
  upcoming.pop_front();
  return stream;
}

/// Goes on to the next file at the end of one. False if none is left.
bool Epoch::refill(Lane &lane) {
  while (lane.stream) {
    try {
      lane.block = readAhead.take(lane.stream);
    } catch (const Error &error) {
      if (!options.skipDamaged || error.kind != Error::Damage)
        throw;
      tally.skipped.add(error);
      continue;
    }
    if (lane.block) {
      lane.rest = lane.block->records;
      tally.fileBytes += lane.block->sourceBytes;
      return true;
    }
    lane.stream = takeStream();
  }
  return false;
}

bool Epoch::nextInterleaved(HeldRecord &record) {
  while (!lanes.empty()) {
    Lane &lane = lanes[turn];
    bool isLive = !lane.rest.empty() || refill(lane);
    if (!isLive)
      lanes.erase(lanes.begin() + turn);
    turn = turn + isLive < lanes.size() ? turn + isLive : 0;
    if (!isLive)
      continue;

    const Record &found = lane.rest.front();
    lane.rest = lane.rest.subspan(1);
    size_t file = lane.stream->file;
    if (sharesRecords &&
        (file + found.number) % options.shardCount != options.shardIndex)
      continue;
    record.payload = found.payload;
    record.key = {file, found.number, found.offset};
    if (sharesRecords || options.shuffle > 0)
      detach(record);
    else if (record.owner != lane.block)
      record.owner = lane.block;
    return true;
  }
  return false;
}

bool Epoch::nextShuffled(HeldRecord &record) {
  try {
    while (!fault && pool.size() < options.shuffle && nextInterleaved(record))
      pool.push_back(std::move(record));
  } catch (const Error &) {
    fault = std::current_exception();
  }
  if (pool.empty() && fault)
    std::rethrow_exception(fault);
  if (pool.empty())
    return false;
  std::swap(pool[draw(pool.size())], pool.back());
  record = std::move(pool.back());
  pool.pop_back();
  return true;
}

bool Epoch::next(HeldRecord &record) {
  return options.shuffle > 0 ? nextShuffled(record) : nextInterleaved(record);
}

bool Epoch::hasRecordAtHand() const {
  return lanes.empty() ? !pool.empty() : !lanes[turn].rest.empty();
}

} // namespace graft::records
