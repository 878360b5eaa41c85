#include "graft/records/Writer.h"

#include "Framing.h"
#include "OutputFile.h"
#include "graft/records/Error.h"

#include <array>
#include <system_error>
#include <zlib.h>

namespace graft::records {

static constexpr size_t deflateBytes = 32 << 10;

Compression chooseCompression(std::string_view path) {
  if (path.ends_with(".gz"))
    return Compression::Gzip;
  return path.ends_with(".zlib") || path.ends_with(".zz") ? Compression::Zlib
                                                          : Compression::None;
}

void Writer::EndStream::operator()(z_stream *stream) const {
  deflateEnd(stream);
  delete stream;
}

Writer::Writer(std::string path, Compression compression) try
    : file(std::make_unique<OutputFile>(std::move(path))) {
  if (compression == Compression::None)
    return;
  constexpr int gzipWrapper = 16;
  stream.reset(new z_stream{});
  if (deflateInit2(stream.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                   MAX_WBITS +
                       (compression == Compression::Gzip ? gzipWrapper : 0),
                   MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
} catch (const std::system_error &error) {
  throw Error(Error::System, error.what());
}

Writer::~Writer() = default;

void Writer::deflatePending(bool isLast) {
  std::array<char, deflateBytes> output;
  stream->next_in = reinterpret_cast<Bytef *>(pending.data());
  stream->avail_in = pending.size();
  do {
    stream->next_out = reinterpret_cast<Bytef *>(output.data());
    stream->avail_out = output.size();
    deflate(stream.get(), isLast ? Z_FINISH : Z_NO_FLUSH);
    file->append({output.data(), output.size() - stream->avail_out});
  } while (stream->avail_out == 0);
  pending.clear();
}

void Writer::append(std::string_view bytes) {
  if (!stream)
    return file->append(bytes);
  for (size_t start = 0; start < bytes.size(); start += deflateBytes) {
    pending += bytes.substr(start, deflateBytes);
    if (pending.size() >= deflateBytes)
      deflatePending(/*isLast=*/false);
  }
}

void Writer::write(std::string_view payload) try {
  uint64_t length = payload.size();
  for (std::string_view part :
       {std::string_view(reinterpret_cast<char *>(&length), lengthBytes),
        payload}) {
    uint32_t checksum = computeChecksum(part);
    append(part);
    append({reinterpret_cast<char *>(&checksum), checksumBytes});
  }
} catch (const std::system_error &error) {
  throw Error(Error::System, error.what());
}

void Writer::commit() try {
  if (stream)
    deflatePending(/*isLast=*/true);
  file->commit();
} catch (const std::system_error &error) {
  throw Error(Error::System, error.what());
}

} // namespace graft::records
