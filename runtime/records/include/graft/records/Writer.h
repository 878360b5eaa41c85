#ifndef GRAFT_RECORDS_WRITER_H
#define GRAFT_RECORDS_WRITER_H

#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace graft {
class OutputFile;
} // namespace graft

namespace graft::records {

enum class Compression { None, Gzip, Zlib };

/// GZIP for a name that ends in ".gz", ZLIB for ".zlib" or ".zz", else none.
Compression chooseCompression(std::string_view path);

/// Writes a TFRecord file, which appears at `commit` or not at all.
class Writer {
public:
  Writer(std::string path, Compression compression);
  ~Writer();

  void write(std::string_view payload);
  void commit();

private:
  struct EndStream {
    void operator()(z_stream_s *stream) const;
  };

  void append(std::string_view bytes);
  void deflatePending(bool isLast);

  std::unique_ptr<OutputFile> file;
  std::unique_ptr<z_stream_s, EndStream> stream;
  /// What is yet to be compressed.
  std::string pending;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_WRITER_H
