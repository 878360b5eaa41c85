#include "ReadAhead.h"

namespace graft::records {

static constexpr size_t blocksAhead = 4;

ReadAhead::Stream *ReadAhead::open(size_t file) {
  std::scoped_lock lock(monitor.mutex);
  monitor.changed.notify_all();
  return &streams.emplace_back(file);
}

void ReadAhead::advance(Stream &stream, std::unique_lock<std::mutex> &lock) {
  stream.isBusy = true;
  lock.unlock();
  Stream::Item item;
  bool goesOn = false;
  try {
    const std::string &path = files[stream.file];
    if (!stream.reader)
      stream.reader = std::make_unique<Reader>(
          openFile(path, &monitor.stopping), path, options.maxRecordBytes);
    if (std::optional<Block> block = stream.reader->read())
      item.block = std::make_shared<Block>(std::move(*block));
    goesOn = item.block != nullptr;
  } catch (const Error &error) {
    item.error = std::current_exception();
    goesOn = options.skipDamaged && error.kind == Error::Damage;
  } catch (...) {
    item.error = std::current_exception();
  }
  if (!goesOn)
    stream.reader.reset();
  lock.lock();
  stream.items.push_back(std::move(item));
  stream.hasEnded = !goesOn;
  stream.isBusy = false;
  monitor.changed.notify_all();
}

bool ReadAhead::help(std::unique_lock<std::mutex> &lock) {
  Stream *neediest = nullptr;
  for (Stream &stream : streams)
    if (!stream.isBusy && !stream.hasEnded &&
        stream.items.size() < (neediest ? neediest->items.size() : blocksAhead))
      neediest = &stream;
  if (neediest)
    advance(*neediest, lock);
  return neediest != nullptr;
}

std::shared_ptr<const Block> ReadAhead::take(Stream *stream) {
  std::unique_lock lock(monitor.mutex);
  while (stream->items.empty() && !monitor.stopping) {
    if (stream->isBusy)
      monitor.changed.wait(lock);
    else
      advance(*stream, lock);
  }
  if (monitor.stopping)
    throw Stopped();
  Stream::Item item = std::move(stream->items.front());
  stream->items.pop_front();
  monitor.changed.notify_all();
  if (item.error)
    std::rethrow_exception(item.error);
  if (!item.block)
    streams.remove_if([&](const Stream &open) { return &open == stream; });
  return std::move(item.block);
}

} // namespace graft::records
