#ifndef GRAFT_FILES_OUTPUTFILE_H
#define GRAFT_FILES_OUTPUTFILE_H

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>

namespace graft {

/// A file that appears whole, at `commit`, or not at all. Until then it has no
/// name where the file system allows that, so even a killed process leaves
/// nothing. A pipe, a device or /dev/stdout is written directly. Failures are
/// thrown as std::system_error, whose message names the file.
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
  bool isDirect = false, draftExists = false;
  std::error_code failure;
  std::string pending;
};

/// Writes an OutputFile at once.
void replaceFile(std::string path, std::string_view bytes);

} // namespace graft

#endif // GRAFT_FILES_OUTPUTFILE_H
