#include "cli/help/help.h"

#include <iomanip>
#include <sstream>
#include <utility>

#include "cli/help/manual.h"

namespace clsan::cli {
namespace {

constexpr int kIndent = 26;
constexpr std::size_t kWidth = 80;

void print_entry(std::ostream& out, const std::string& flag, const std::string& description) {
  out << std::left << std::setw(kIndent) << "  " + flag;
  std::size_t column = kIndent;
  std::istringstream words(description);
  for (std::string word; words >> word; column += 1 + word.size()) {
    if (column + 1 + word.size() > kWidth) {
      out << '\n' << std::string(kIndent, ' ');
      column = kIndent;
    }
    out << ' ' << word;
  }
  out << '\n';
}

}  // namespace

std::string usage(const config::Option& option) {
  const std::string value = '=' + std::string(option.placeholder);
  return "--" + std::string(option.key) + (option.is_switch ? '[' + value + ']' : value);
}

std::string help_text() {
  std::ostringstream out;
  for (const char* lead = "Usage: "; const std::string_view words : manual::kUsages) {
    out << std::exchange(lead, "       ") << "clsan " << words << '\n';
  }
  out << '\n' << manual::kPurpose << '\n';
  for (const auto& [title, entries] : manual::sections()) {
    out << '\n' << title << ":\n";
    for (const auto& [term, text] : entries) print_entry(out, term, text);
  }
  out << '\n' << manual::kSettings << '\n';
  return out.str();
}

std::string markdown_table() {
  std::ostringstream out;
  out << "| option | default | meaning |\n|---|---|---|\n";
  for (const config::Option& option : config::table()) {
    const std::string preset = option.write({});
    out << "| `" << usage(option) << "` | " << (preset.empty() ? "none" : '`' + preset + '`') << " | " << option.help
        << " |\n";
  }
  return out.str();
}

}  // namespace clsan::cli
