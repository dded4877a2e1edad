#include "cli/report/log_file.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "cli/failure.h"
#include "support/text.h"

namespace clsan::cli::merge {
namespace {

struct BadLine {
  std::uint64_t number = 0;
  std::string reason;
};

std::string_view trimmed(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  // A file system may leave zeros in place of the last bytes before a crash.
  return line.substr(0, line.find_last_not_of(std::string_view(" \t\r\0", 4)) + 1);
}

}  // namespace

Skipped read_log(const std::string& path, const std::function<void(Record, std::uint64_t line)>& consume,
                 std::string_view noun) {
  const std::string name = printable(path);
  const auto cannot_read = [&](std::string_view reason) {
    return Failure(fmt::format("cannot read the {} '{}': {}", noun, name, reason));
  };
  std::ifstream file;
  if (path != "-") file.open(path);
  std::istream& input = path == "-" ? std::cin : file;
  if (!input) throw cannot_read(std::strerror(errno));

  BadLine first_bad;
  std::uint64_t bad = 0;
  std::uint64_t cut_off_line = 0;
  bool any_record = false;
  std::string text;
  for (std::uint64_t number = 1; std::getline(input, text); ++number) {
    if (number == 1 && (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))) {
      throw cannot_read("it is in UTF-16; save it as UTF-8");
    }
    const std::string_view line = trimmed(text);
    if (line.empty()) continue;
    try {
      consume(parse_record(line), number);
      any_record = true;
      cut_off_line = 0;
    } catch (const BadRecord& error) {
      if (bad++ == 0) first_bad = {number, printable(error.what())};
      cut_off_line = error.cut_off ? number : 0;
    }
  }
  if (input.bad()) throw cannot_read(std::strerror(errno));

  if (cut_off_line != 0) --bad;
  if (bad > 0 && !any_record) {
    throw Failure(fmt::format("{}:{}: {}; expected a log from 'clsan --json', with one record on each line", name,
                              first_bad.number, first_bad.reason));
  }
  Skipped skipped{.damaged = bad > 0};
  if (bad > 0) {
    skipped.messages.push_back(fmt::format("{}:{}: {}; skipped {} in this {}", name, first_bad.number, first_bad.reason,
                                           counted(bad, "damaged line"), noun));
  }
  if (cut_off_line != 0) {
    skipped.messages.push_back(fmt::format("{}:{}: skipped the last line, which is cut off", name, cut_off_line));
  }
  return skipped;
}

}  // namespace clsan::cli::merge
