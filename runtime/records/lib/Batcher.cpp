#include "Batcher.h"

#include "Packer.h"

#include <utility>

namespace graft::records {

/// Small batches go to a thread together, until they have this many records.
static constexpr size_t recordsWorthAThread = 256;

Batcher::Batcher(ReadAhead &readAhead, std::span<const std::string> files,
                 const Parser *parser, const LoaderOptions &options)
    : readAhead(readAhead), files(files), parser(parser), options(options),
      packs(parser && parser->getSchema().has(Layout::Packed)),
      screensEarly(parser && options.skipDamaged &&
                   (packs || options.dropRemainder)) {}

Error Batcher::locate(const Error &error, Key key) const {
  return error.at({files[key.file], key.record, key.offset});
}

/// Parses a record alone. If it is damaged, counts it and returns false.
bool Batcher::screen(std::string_view payload, Key key,
                     Skipped &skipped) const {
  try {
    parser->parse({&payload, 1});
  } catch (const Error &error) {
    if (error.kind != Error::Damage)
      return true;
    skipped.add(locate(error, key));
    return false;
  }
  return true;
}

Batcher::Fit Batcher::tryPacking(Packer &packer) const {
  std::vector<Slot> slots(parser->getSchema().slotCount);
  size_t row = 0;
  try {
    parser->getSchema().locate(record.payload, slots.data(), 1);
    row = packer.findRow(slots.data(), 1);
  } catch (const Error &) {
    // The parse will meet this too, and report it in its turn.
    return Fit::Faulty;
  }
  if (row == options.batchSize)
    return Fit::NoRoom;
  packer.add(row);
  return Fit::Fits;
}

/// Returns false if the epoch ended.
bool Batcher::fill(Parcel &parcel) {
  Batch &batch = parcel.batch;
  constexpr size_t mostReserved = 1 << 16;
  batch.payloads.reserve(std::min(options.batchSize, mostReserved));
  batch.keys.reserve(batch.payloads.capacity());
  std::optional<Packer> packer;
  if (packs)
    packer.emplace(parser->getSchema());

  while (packs || batch.keys.size() < options.batchSize) {
    if (!std::exchange(isHeldOver, false)) {
      if (!epoch->next(record))
        return false;
      if (screensEarly && !screen(record.payload, record.key, tally.skipped))
        continue;
    }
    Fit fit = packs ? tryPacking(*packer) : Fit::Fits;
    if (fit == Fit::NoRoom) {
      isHeldOver = true;
      break;
    }
    batch.payloads.push_back(record.payload);
    batch.keys.push_back(record.key);
    if (batch.owners.empty() || batch.owners.back() != record.owner)
      batch.owners.push_back(record.owner);
    parcel.payloadBytes += record.payload.size();
    if (fit == Fit::Faulty || (parcel.payloadBytes >= options.maxBatchBytes &&
                               !options.dropRemainder))
      break;
  }
  return true;
}

bool Batcher::gather(std::deque<Parcel> &parcels) {
  bool isHeavy = parser && parser->getSchema().has(Layout::Image);
  size_t records = 0;
  do {
    Parcel &parcel = parcels.emplace_back();
    bool epochGoesOn = false;
    try {
      if (!epoch)
        epoch.emplace(readAhead, files.size(), options, epochNumber, tally);
      epochGoesOn = fill(parcel);
    } catch (...) {
      parcel.fault = std::current_exception();
    }
    parcel.batch.epoch = epochNumber;
    parcel.batch.fileBytes = tally.fileBytes;
    parcel.skipped = std::exchange(tally.skipped, {});
    records += parcel.batch.keys.size();

    if (!epochGoesOn) {
      epoch.reset();
      return !parcel.fault && ++epochNumber != options.epochs;
    }
  } while (!isHeavy && records < recordsWorthAThread &&
           epoch->hasRecordAtHand());
  return true;
}

static void truncate(Batch &batch, size_t records) {
  batch.payloads.resize(records);
  batch.keys.resize(records);
}

void Batcher::dropDamaged(Parcel &parcel) const {
  Batch &batch = parcel.batch;
  size_t kept = 0;
  for (size_t index = 0; index < batch.keys.size(); ++index) {
    if (!screen(batch.payloads[index], batch.keys[index], parcel.skipped))
      continue;
    batch.payloads[kept] = batch.payloads[index];
    batch.keys[kept++] = batch.keys[index];
  }
  truncate(batch, kept);
}

void Batcher::parse(Parcel &parcel) const {
  Batch &batch = parcel.batch;
  bool maySkip = options.skipDamaged;
  // Each failure leaves fewer records, until all before the first are parsed.
  while (parser && !batch.keys.empty()) {
    try {
      batch.columns = parser->parse(batch.payloads);
      break;
    } catch (const Error &error) {
      if (!error.place)
        throw;
      if (std::exchange(maySkip, false)) {
        dropDamaged(parcel);
        continue;
      }
      size_t index = error.place->record;
      parcel.fault = std::make_exception_ptr(locate(error, batch.keys[index]));
      truncate(batch, index);
    }
  }

  size_t rows = batch.keys.size();
  for (size_t index = 0; index < batch.columns.size(); ++index)
    if (parser->getSchema().features[index].layout == Layout::Packed)
      rows = batch.columns[index].front().sizes.front();
  if (options.dropRemainder && rows < options.batchSize)
    truncate(batch, 0);
}

} // namespace graft::records
