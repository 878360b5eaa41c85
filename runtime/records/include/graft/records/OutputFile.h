#ifndef GRAFT_RECORDS_OUTPUTFILE_H
#define GRAFT_RECORDS_OUTPUTFILE_H

#include <cstdint>
#include <string>
#include <string_view>

namespace graft::records {

/// A file that appears whole, at `commit`, or not at all. Until then it has no
/// name where the file system allows that, so even a killed process leaves
/// nothing. A pipe, a device or /dev/stdout is written directly.
class OutputFile {
public:
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;

  void append(std::string_view bytes);
  /// Replaces the first bytes, which a pipe does not allow.
  void rewriteStart(std::string_view bytes);
  /// Puts all bytes on the disk. After this, `commit` can hardly fail.
  void flush();
  void commit();

private:
  void write(std::string_view bytes);
  void require(bool succeeded);

  std::string path, destination, draft;
  int descriptor = -1;
  bool isDirect = false, draftExists = false, hasFailed = false;
  std::string pending;
};

} // namespace graft::records

#endif // GRAFT_RECORDS_OUTPUTFILE_H
