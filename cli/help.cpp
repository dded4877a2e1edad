#include "cli/help.h"

#include <iomanip>
#include <sstream>

#include "config/table.h"

namespace clsan::cli {
namespace {

constexpr int kIndent = 26;
constexpr std::size_t kWidth = 80;

std::string usage(const config::Option& option) {
  const std::string value = '=' + std::string(option.placeholder);
  return "--" + std::string(option.key) + (option.is_switch ? '[' + value + ']' : value);
}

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

std::string help_text() {
  std::ostringstream out;
  out << "Usage: clsan [options] [--] program [arguments...]\n"
         "       clsan [options] check kernel.cl... [-DNAME[=VALUE]] [-IDIR] [-cl-std=CL2.0]\n\n"
         "Runs an OpenCL program, and its child processes, under the sanitizer.\n"
         "'clsan check' looks for faults in kernel source files, and needs no device.\n\n"
         "Options:\n";
  for (const config::Option& option : config::table()) {
    const std::string preset = option.write({});
    print_entry(out, usage(option), std::string(option.help) + (preset.empty() ? "" : " Default: " + preset + '.'));
  }
  print_entry(out, "-h, --help", "Print this text.");
  print_entry(out, "--version", "Print the version.");
  out << "\nEvery option is also a key of CLSAN_OPTIONS, as in redzone=16K:leaks=0. The flag\n"
         "wins. Paths expand %p (process id), %h (host name), %q{VAR} and %%.\n";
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
