#ifndef GRAFT_RUN_SCANNER_H
#define GRAFT_RUN_SCANNER_H

#include <algorithm>
#include <string>
#include <string_view>

namespace graft::run {

/// Reads text from left to right, skipping the space before each token.
class Scanner {
public:
  explicit Scanner(std::string_view text) : rest(text) {}

  bool atEnd() {
    skipSpace();
    return rest.empty();
  }

  /// Passes `token` if it comes next.
  bool consume(std::string_view token) {
    skipSpace();
    bool found = rest.starts_with(token);
    rest.remove_prefix(found ? token.size() : 0);
    return found;
  }

  std::string_view takeUntil(std::string_view delimiters) {
    skipSpace();
    std::string_view word = rest.substr(0, rest.find_first_of(delimiters));
    rest.remove_prefix(word.size());
    return word;
  }

  std::string_view getRest() const { return rest; }

  std::string describePlace() const {
    return rest.empty() ? "at the end"
                        : "at '" + std::string(rest.substr(0, 20)) + "'";
  }

private:
  void skipSpace() {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  }

  std::string_view rest;
};

} // namespace graft::run

#endif // GRAFT_RUN_SCANNER_H
